"""The client for threads. `make stubs` writes all but `transport` from the async modules."""
