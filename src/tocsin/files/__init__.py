"""Behaviors and schedules kept in files: reads and writes them, and makes a server match."""
