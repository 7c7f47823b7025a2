"""Between protobuf messages and the structs inside.

`reading` and `writing` pair fields by name. The other modules say only what does not pair up.
"""
