"""The gRPC API: servicers, conversion, errors and authentication."""
