"""Tocsin, a scheduler service. Programs use `tocsin.client`."""
