"""The flags that define a resource or a run. Most are made from the protos."""
