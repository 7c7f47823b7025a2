import subprocess
import sys
from pathlib import Path

from scripts.generate import client, protos, schema, service_config, sync

_PACKAGE = protos.ROOT / "src" / "tocsin"
_NOTICE = "# Written by `make stubs`. Change {}, not this file.\n"


def _module(path: Path, source: str, origin: str) -> str:
    """Ruff drops the imports that this module turned out not to need, and lays it out."""
    for command in (["check", "--fix-only"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--quiet", f"--stdin-filename={path}"]
        source = subprocess.check_output(ruff, input=source, encoding="utf-8")
    return _NOTICE.format(origin) + source


modules = {_PACKAGE / "client" / name: source for name, source in client.modules().items()}
files = {path: _module(path, source, "the protos") for path, source in modules.items()}
for name, source in sync.modules().items():
    path = _PACKAGE / "client" / "sync" / name
    files[path] = _module(path, source, f"client/{name}")
files[_PACKAGE / "v1" / "comments.py"] = _NOTICE.format("the protos") + protos.comments_module()
files[schema.PATH] = schema.render()
files[service_config.PATH] = service_config.render()
for path, text in files.items():
    if sys.argv[1:] != ["--check"]:
        path.write_text(text, encoding="utf-8")
    elif path.read_text(encoding="utf-8") != text:
        sys.exit(f"{path.relative_to(protos.ROOT)} is out of date: run `make stubs`.")
