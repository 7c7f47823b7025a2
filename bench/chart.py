"""The comparison as bar charts in one SVG picture."""

from collections.abc import Iterator
from statistics import median

from bench.figures import CALL_RATE, MEMORY, P99_LATENESS, RATE, number
from bench.results import Results
from bench.systems import SYSTEMS, TOCSIN
from bench.workloads.calls import ADD_JOB, CREATE

_PANELS = {
    "Burst: starts a second (higher is better)": [
        (TOCSIN, "burst", TOCSIN, RATE),
        (f"{TOCSIN}, from a backlog", "backlog", TOCSIN, RATE),
        (f"{TOCSIN}, varied expressions", "varied", TOCSIN, RATE),
        (f"{TOCSIN}, no batches", "plain", TOCSIN, RATE),
        *((peer, "burst", peer, RATE) for peer in SYSTEMS.values() if peer != TOCSIN),
    ],
    "Steady: p99 lateness, ms (lower is better)": [
        (name, "steady", name, P99_LATENESS) for name in SYSTEMS.values()
    ],
    "Single calls a second (higher is better)": [
        (f"{TOCSIN}, create", "calls", CREATE, CALL_RATE),
        (ADD_JOB.replace("`", ""), "calls", ADD_JOB, CALL_RATE),
    ],
    "Burst: the scheduler's peak memory, MiB (lower is better)": [
        (name, "burst", name, MEMORY) for name in SYSTEMS.values()
    ],
}
"""For each bar: its label, and the workload, row and figure that it shows."""

_WIDTH, _LEFT, _LONGEST_BAR, _LINE = 720, 210, 430, 26


def chart(results: Results) -> str:
    """Bars are medians, and whiskers span the rounds. A panel shows only one run's figures."""
    shapes: list[str] = []
    y = 0
    for title, sources in _PANELS.items():
        _, first, *_ = sources[0]
        together = {
            n for n in results if first in results and results[n].source == results[first].source
        }
        bars = {
            label: results[workload].rows[row][figure]
            for label, workload, row, figure in sources
            if workload in together and row in results[workload].rows
        }
        if bars:
            shapes += _panel(f"{title}, at {results[first].source.commit}", bars, y + _LINE)
            y += _LINE * (len(bars) + 2)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" viewBox="0 0 {_WIDTH} {y}"'
            ' font-family="sans-serif" font-size="13" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _panel(title: str, bars: dict[str, list[float]], y: int) -> Iterator[str]:
    scale = _LONGEST_BAR / max(map(max, bars.values()))
    yield f'<text x="16" y="{y}" font-weight="bold">{title}</text>'
    for label, values in bars.items():
        y += _LINE
        colour = "#c2410c" if label.startswith(TOCSIN) else "#9aa4b0"
        length = scale * median(values)
        low, high = (_LEFT + scale * value for value in (min(values), max(values)))
        yield f'<text x="{_LEFT - 8}" y="{y}" text-anchor="end">{label}</text>'
        yield f'<rect x="{_LEFT}" y="{y - 13}" width="{length:.1f}" height="18" fill="{colour}"/>'
        yield f'<path d="M{low:.1f} {y - 4}H{high:.1f}" stroke="#1f2328"/>'
        yield f'<text x="{high + 6:.1f}" y="{y}">{number(median(values))}</text>'
