"""Converts what other schedulers keep into files for `tocsin apply`."""
