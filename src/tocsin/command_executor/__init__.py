"""An executor that runs the commands that its own file names."""
