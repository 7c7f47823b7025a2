"""The commands for files, and the JSON Schema that an editor checks the files with."""
