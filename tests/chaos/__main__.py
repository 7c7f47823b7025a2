"""Breaks replicas, executors and PostgreSQL under load, then checks the promises."""

import argparse
import random
import signal
import sys
import tempfile
import traceback

import msgspec

from tests.chaos.checks import check
from tests.chaos.figures import Figures
from tests.chaos.plan import draw_faults
from tests.chaos.run import run

_SHOWN_OF_A_KIND = 10


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument(
        "--seed",
        type=int,
        nargs="+",
        default=[random.randrange(10**6)],
        help="one run is made with each; default: a random one",
    )
    parser.add_argument(
        "--faults", type=int, default=200, help="how many in each run; default: %(default)s"
    )
    options = parser.parse_args()
    if options.faults < 1:
        parser.error("--faults must be 1 or more")
    # So that the processes are cleared away, as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    figures = Figures()
    try:
        kept = [_run_and_check(seed, options.faults, figures) for seed in options.seed]
    finally:
        print(figures.table())
    return 0 if all(kept) else 1


def _run_and_check(seed, faults, figures):
    """Returns whether the promises were kept."""
    _say(f"Injecting {faults} faults with seed {seed}.")
    try:
        evidence = run(seed, draw_faults(seed, faults))
    except (AssertionError, ExceptionGroup):
        _say(f"Seed {seed} did not get to its end.\n{traceback.format_exc()}")
        return False
    violations = check(evidence)
    figures.add(seed, evidence, violations)
    if not violations:
        _say(f"Seed {seed} broke no promise.")
        return True
    for kind, found in violations.items():
        for violation in found[:_SHOWN_OF_A_KIND]:
            _say(f"{kind}: {violation}")
    with tempfile.NamedTemporaryFile(prefix="tocsin-chaos-", suffix=".json", delete=False) as file:
        file.write(msgspec.json.encode(evidence))
    _say(f"The evidence, with every process's output, is in {file.name}")
    return False


def _say(text):
    print(text, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
