"""What people type and read, the same in the CLI, in files and on the dashboard."""
