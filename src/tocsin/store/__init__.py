"""All SQL, the migrations and the embedded PostgreSQL."""
