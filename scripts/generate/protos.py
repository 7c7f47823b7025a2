"""The API's descriptors, and the comments that the stubs leave out of them."""

import json
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import NamedTemporaryFile

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tocsin.descriptors import comment_places

ROOT = Path(__file__).parents[2]
_PATHS = sorted(path for path in (ROOT / "protos").rglob("*.proto") if path.stem != "options")


def files() -> dict[str, FileDescriptor]:
    return {path.stem: import_module(f"tocsin.v1.{path.stem}_pb2").DESCRIPTOR for path in _PATHS}


@cache
def comments() -> dict[str, str]:
    """Each on one line, by the full name of what it is on."""
    with NamedTemporaryFile() as output:
        options = [f"-I{ROOT / 'protos'}", "--include_source_info", f"-o{output.name}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *_PATHS], check=True)
        compiled = FileDescriptorSet.FromString(output.read())
    found = {}
    for file in compiled.file:
        names = dict(comment_places(file, file.package))
        for location in file.source_code_info.location:
            if name := names.get(tuple(location.path)):
                found[name] = " ".join(location.leading_comments.split())
    return dict(sorted(found.items()))


def comments_module() -> str:
    table = json.dumps(comments(), indent=4, ensure_ascii=False)
    return f'"""The comments in the protos, by full name."""\n\nCOMMENTS = {table}\n'
