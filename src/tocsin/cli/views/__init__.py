"""How times and resources are put into words."""
