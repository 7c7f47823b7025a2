"""`tocsin demo`: a real server, database and executor, and a short story told by their events."""
