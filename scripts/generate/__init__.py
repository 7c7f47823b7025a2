"""Writes what follows from the protos, besides the stubs: `python -m scripts.generate`."""
