"""Between protobuf messages and the values inside."""
