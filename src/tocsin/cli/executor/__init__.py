"""`tocsin executor`: runs the commands that its own file names."""
