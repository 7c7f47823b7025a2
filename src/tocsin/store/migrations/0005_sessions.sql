-- Sign-ins to the dashboard. Only the browser's cookie can open `sealed`, so a backup gives no token.
CREATE TABLE sessions (
    session_id bytea PRIMARY KEY,
    principal text NOT NULL,
    expire_time timestamptz NOT NULL,
    sealed bytea NOT NULL
);

CREATE INDEX sessions_by_principal ON sessions (principal, expire_time);
CREATE INDEX sessions_by_expiry ON sessions (expire_time);
