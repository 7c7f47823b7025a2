"""Measures Tocsin against other schedulers, and at scale. See docs/reference/performance.md."""
