"""An executor with two behaviors, which you register yourself.

python examples/python/executor.py [HOST:PORT]
"""

import sys

from tocsin.client import Executor, Failure, Run

executor = Executor(register=False)


@executor.behavior("hello")
def hello(run: Run) -> dict[str, str]:
    greeting = f"Hello, {run.arguments.get('name', 'world')}!"
    print(f"due {run.due_time:%H:%M:%S}: {greeting!r}", flush=True)
    return {"greeting": greeting}


@executor.behavior("flaky")
async def flaky(run: Run) -> dict[str, int]:
    if run.attempt <= 2:
        raise Failure(f"attempt {run.attempt} fails on purpose")
    return {"attempts": run.attempt}


if __name__ == "__main__":
    executor.run(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:7500")
