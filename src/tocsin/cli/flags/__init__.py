"""Sets of flags that several commands share. Each writes itself into an API message."""
