"""Measures Tocsin against other schedulers, and at scale. See docs/performance.md."""
