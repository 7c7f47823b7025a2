"""The operations and the background loops."""
