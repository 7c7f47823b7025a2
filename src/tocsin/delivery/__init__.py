"""Calling executors, and knowing beforehand whether they can be reached."""
