"""Behaviors and schedules kept in files: `apply`, `diff` and `export`."""
