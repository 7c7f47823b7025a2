"""What the API can do. Each operation is one transaction, and is held to its permit."""
