"""Labels as they are typed and shown: `team=ops`."""

from collections.abc import Iterable, Mapping

from tocsin.domain.errors import Invalid


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise Invalid(f"{pair!r} is not a label: write it like team=ops")
        if labels.setdefault(key, value) != value:
            raise Invalid(f"the label {key!r} is given two values")
    return labels


def format_labels(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(labels.items()))
