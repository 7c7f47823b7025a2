"""The client's own wheel, in an environment that has only what it asks for."""

import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support import clean_environment
from tests.support.manual import ROOT

LIGHT, WHOLE = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT / "client", ROOT)
)

APP = """
import os, signal
from datetime import timedelta
from tocsin.client import SyncClient, Worker

worker, client = Worker(), SyncClient()

@worker.behavior("light", schedule={"every": timedelta(seconds=1)})
def light(run):
    print(client.get_execution(run.execution_id).state)
    client.deactivate_schedule("light")
    os.kill(os.getpid(), signal.SIGTERM)

worker.run()
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT / "client", check=True)
    with zipfile.ZipFile(folder / f"tocsin_client-{WHOLE['version']}-py3-none-any.whl") as archive:
        yield archive


@pytest.fixture
def python(wheel, tmp_path):
    """Its dependencies are links to those that are installed here, so that nothing is fetched."""
    venv.create(tmp_path, symlinks=True)
    wheel.extractall(site_packages(tmp_path))
    for file in {
        file for name in needed(LIGHT["dependencies"]) for file in distribution(name).files
    }:
        link = site_packages(tmp_path) / file
        if ".." not in file.parts and not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file.locate())
    return tmp_path / "bin/python"


def site_packages(prefix):
    return Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))


def needed(requirements):
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield requirement.name
            yield from needed(distribution(requirement.name).requires or ())


def test_an_app_works_with_nothing_else(python, shared_server):
    env = clean_environment(TOCSIN_SERVER=shared_server.address)
    assert subprocess.check_output([python, "-I", "-c", APP], env=env).startswith(b"RUNNING")


def test_the_whole_product_can_be_installed_beside_it(wheel, python, tmp_path):
    assert set(LIGHT["dependencies"]) < set(WHOLE["dependencies"])
    assert all(name.startswith("tocsin_client") for name in wheel.namelist())
    whole = site_packages(tmp_path) / "tocsin"
    whole.symlink_to(ROOT / "src/tocsin")
    where = [python, "-I", "-c", "import tocsin.client; print(tocsin.client.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(f"{whole}/")
