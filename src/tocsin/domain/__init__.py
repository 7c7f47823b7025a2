"""The rules, as pure functions of values and `now`: no I/O, clock or protobuf."""
