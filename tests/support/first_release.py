"""The code of the first release, from this repository's history."""

import subprocess
from pathlib import Path

COMMIT = "c0b0727"


def unpack(folder):
    """Returns the variables with which a `Server` runs that code."""
    repository = Path(__file__).parents[2]
    git = ["git", "-c", f"safe.directory={repository}", "-C", repository]
    archive = subprocess.check_output([*git, "archive", COMMIT, "src"])
    subprocess.run(["tar", "--extract", "--directory", folder], input=archive, check=True)
    return {"PYTHONPATH": str(folder / "src")}
