"""A private PostgreSQL, for a server that was given no database."""

from tocsin.store.embedded.lifecycle import default_data_dir, embedded_postgres

__all__ = ["default_data_dir", "embedded_postgres"]
