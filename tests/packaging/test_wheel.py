import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        shipped = {Path(name) for name in archive.namelist()}

    sources = {
        path.relative_to(ROOT / "src")
        for path in (ROOT / "src/tocsin").rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert sources <= shipped
    # Migrations, templates and static files: what a build is apt to leave out.
    assert {".sql", ".html", ".css", ".js", ".typed"} <= {path.suffix for path in shipped}
