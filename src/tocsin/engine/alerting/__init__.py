"""The follower that turns events into findings, and findings into notifications."""
