"""The migrations that this version of Tocsin knows."""

from importlib.resources import files

MIGRATIONS = {
    file.name.removesuffix(".sql"): file.read_text(encoding="utf-8")
    for file in sorted((files("tocsin.store") / "migrations").iterdir(), key=lambda f: f.name)
    if file.name.endswith(".sql")
}

# Every transaction begins with these two statements. The first lets a later migration's triggers
# tell which version is writing. The second holds a lock that a migration must wait for, so the
# schema that a transaction has seen is still the schema when it commits.
DECLARE_VERSION = f"SET LOCAL tocsin.migrations = {len(MIGRATIONS)}"
NEWER_MIGRATIONS = f"SELECT FROM schema_migrations OFFSET {len(MIGRATIONS)}"

OUTDATED = (
    "a newer Tocsin has migrated the database, so this replica only finishes the attempts that "
    "it has: replace it with the newer version"
)
