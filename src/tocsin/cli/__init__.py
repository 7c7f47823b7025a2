"""The `tocsin` command. `main` lists the commands, and loads only the one that is run."""
