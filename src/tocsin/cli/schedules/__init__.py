"""`tocsin schedule`. `commands` lists its commands."""
