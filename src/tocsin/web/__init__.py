"""The dashboard and the metrics endpoint."""
