"""A private PostgreSQL, for a server that was given no database."""

from tocsin.store.embedded.lifecycle import default_data_dir, embedded_postgres
from tocsin.store.embedded.upgrade import upgrade_postgres

__all__ = ["default_data_dir", "embedded_postgres", "upgrade_postgres"]
