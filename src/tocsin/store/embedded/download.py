"""Installs a program from conda-forge into a folder, once."""

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import structlog

TRIES = 3
SECONDS_PER_TRY = 900


class DownloadError(Exception):
    """Every try failed."""


def download(package: str, prefix: Path) -> Path:
    """Returns the package's `bin` folder. Any number of processes may ask at once."""
    marker = prefix / ".complete"
    if not marker.exists():
        _make_folder(prefix.parent)
        with prefix.with_name(f"{prefix.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not marker.exists():
                structlog.get_logger().info("downloading", package=package, into=str(prefix))
                _install_with_retries(package, prefix)
                marker.touch()
    return prefix / "bin"


def _make_folder(folder: Path) -> None:
    """Creates a folder that other users can enter, whatever the umask."""
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)


def _install_with_retries(package: str, prefix: Path) -> None:
    # py-rattler now and then crashes the interpreter, so it gets one of its own.
    for _ in range(TRIES):
        shutil.rmtree(prefix, ignore_errors=True)
        try:
            installer = subprocess.run(
                [sys.executable, "-P", __file__, package, prefix],
                capture_output=True,
                text=True,
                errors="replace",
                umask=0o022,
                timeout=SECONDS_PER_TRY,
            )
        except subprocess.TimeoutExpired:
            cause = f"it took over {SECONDS_PER_TRY} s"
            continue
        if installer.returncode == 0:
            return
        cause = " ".join(installer.stderr.split()) or f"exit status {installer.returncode}"
    raise DownloadError(f"{package} could not be fetched from conda-forge: {cause}")


async def _install(package: str, prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
    )
    # The files are hard links into this cache, so it must be made under the same umask.
    cache = prefix.parent / "packages"
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:
        sys.exit(str(error))
    # The crashes come as the interpreter shuts down around py-rattler's threads.
    os._exit(0)
