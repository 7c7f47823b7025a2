"""A worker for the behavior "hello". It opens no port.

python examples/python/worker.py [ENTITY…]
"""

import sys

from tocsin.client import Run, Worker

worker = Worker(entity_ids=sys.argv[1:])


@worker.behavior("hello")
def hello(run: Run) -> dict[str, str]:
    greeting = f"Hello, {run.arguments.get('name', 'world')}!"
    print(repr(greeting), flush=True)
    return {"greeting": greeting}


if __name__ == "__main__":
    worker.run()
