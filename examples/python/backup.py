"""An executor that registers itself, with a long run that outlives a restart of Tocsin.

python examples/python/backup.py [HOST:PORT]
"""

import sys
from datetime import timedelta

from tocsin.client import Backoff, Executor, RetryPolicy, Run

executor = Executor()


@executor.behavior(
    "backup",
    timeout=timedelta(hours=6),
    retry_policy=RetryPolicy(backoff=Backoff.EXPONENTIAL, retry_delay=timedelta(minutes=1)),
)
def backup(run: Run) -> dict[str, int] | None:
    tables = run.arguments.get("tables", 60)
    print(f"copying {tables!r} tables", flush=True)
    for table in range(1, tables + 1):
        if run.wait_cancelled(1):  # Stands for a second of copying.
            print(f"cancelled at table {table}", flush=True)
            return None
    return {"tables": tables}


if __name__ == "__main__":
    executor.run(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:7501")
