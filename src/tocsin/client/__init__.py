"""Tocsin's Python client and executor kit."""
