"""Sign-ins to the dashboard."""

from datetime import timedelta

from tocsin.store.transaction import Transaction

_LIFETIME = timedelta(hours=12)
_MOST_PER_PRINCIPAL = 100


async def add(transaction: Transaction, session_id: bytes, principal: str, sealed: bytes) -> None:
    """Also removes those that have expired, and the principal's oldest beyond its limit."""
    await transaction.execute(
        """WITH removed AS (
            DELETE FROM sessions WHERE expire_time <= now() OR session_id = ANY(ARRAY(
                SELECT session_id FROM sessions WHERE principal = $2
                ORDER BY expire_time DESC OFFSET $5 - 1
            ))
        ) INSERT INTO sessions (session_id, principal, sealed, expire_time)
        VALUES ($1, $2, $3, now() + $4::interval)""",
        session_id,
        principal,
        sealed,
        _LIFETIME,
        _MOST_PER_PRINCIPAL,
    )


async def sealed_by_id(transaction: Transaction, session_ids: list[bytes]) -> dict[bytes, bytes]:
    """One that began while the clock was far ahead must not last until that false time."""
    return await transaction.fetch_dict(
        """SELECT session_id, sealed FROM sessions
        WHERE session_id = ANY($1) AND expire_time BETWEEN now() AND now() + 2 * $2::interval""",
        session_ids,
        _LIFETIME,
    )


async def delete(transaction: Transaction, session_id: bytes) -> None:
    await transaction.execute("DELETE FROM sessions WHERE session_id = $1", session_id)
