"""Prints pip constraints that hold each of Tocsin's dependencies at its lowest declared version."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["tracing"]:
    if not (floor := re.fullmatch(r"([\w.-]+)(?:\[\w+\])?>=([\d.]+)(?:,<[\d.]+)?", requirement)):
        sys.exit(f"{requirement} in pyproject.toml needs a floor, as in name>=1.2")
    print(f"{floor[1]}=={floor[2]}")
