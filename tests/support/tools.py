"""Programs that some tests need."""

import os
import shutil
from pathlib import Path

import pytest

from tocsin.store.embedded.download import DownloadError, download

FOLDER = Path(__file__).parents[2] / ".tools"

CONDA_PACKAGES = {
    "docker-compose": "docker-compose",
    "go": "go-nocgo",
    "grpcurl": "grpcurl",
    "node": "nodejs",
    "npm": "nodejs",
}


def require(program):
    """The path of a program, from the PATH or else installed from conda-forge into `.tools/`.

    That folder then joins the PATH, since `npm` looks for `node` there. If the program cannot be
    had the test is skipped, but under CI=true it fails, so that no check is dropped unseen.
    """
    # Debian puts daemons such as pgbouncer where only root's PATH looks.
    if found := shutil.which(program) or shutil.which(program, path="/usr/sbin"):
        return found
    reason = f"{program} is not installed"
    if package := CONDA_PACKAGES.get(program):
        try:
            folder = download(package, FOLDER / package)
        except DownloadError as error:
            reason += f", and {error}"
        else:
            os.environ["PATH"] += f"{os.pathsep}{folder}"
            return str(folder / program)
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
