"""Node.js, and the peer that runs on it."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

from tests.support import tools
from tocsin.store.embedded.download import download

FOLDER = Path(__file__).parent / "workers"
GRAPHILE_VERSION = json.loads((FOLDER / "package.json").read_text())["dependencies"][
    "graphile-worker"
]


@cache
def install_node() -> Path:
    """From conda-forge, since Graphile Worker needs a newer one than many systems have."""
    programs = download("nodejs", tools.FOLDER / "nodejs")
    subprocess.run(
        [programs / "npm", "install", "--loglevel=error", "--no-audit", "--no-package-lock"],
        cwd=FOLDER,
        env=os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return programs / "node"


def node_version() -> str:
    return subprocess.check_output([install_node(), "--version"], text=True).strip().lstrip("v")
