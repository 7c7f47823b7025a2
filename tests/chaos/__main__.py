"""Breaks replicas, executors and PostgreSQL under load, then checks the promises."""

import argparse
import random
import signal
import sys
import tempfile

import msgspec

from tests.chaos.checks import check
from tests.chaos.figures import table
from tests.chaos.plan import draw_faults
from tests.chaos.run import run

_SHOWN_OF_A_KIND = 10


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: random")
    parser.add_argument("--faults", type=int, default=200, help="how many; default: %(default)s")
    options = parser.parse_args()
    if options.faults < 1:
        parser.error("--faults must be 1 or more")
    # So that the processes are cleared away, as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Injecting {options.faults} faults with seed {options.seed}.", file=sys.stderr)
    evidence = run(options.seed, draw_faults(options.seed, options.faults))
    violations = check(evidence)
    print(table(options.seed, evidence, violations))
    if not violations:
        return 0
    for kind, found in violations.items():
        for violation in found[:_SHOWN_OF_A_KIND]:
            print(f"{kind}: {violation}")
    with tempfile.NamedTemporaryFile(prefix="tocsin-chaos-", suffix=".json", delete=False) as file:
        file.write(msgspec.json.encode(evidence))
    print(f"The evidence, with every process's output, is in {file.name}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
