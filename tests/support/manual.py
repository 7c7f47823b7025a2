"""Running the manual's examples as they are written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.server import clean_environment

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def block_with(page, words):
    """The one shell block that has these words."""
    (block,) = (block for block in blocks(page, "sh") if words in block)
    return block


def shell(command, cwd=None, **variables):
    environment = clean_environment(TZ="UTC", **variables)
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", command], env=environment, cwd=cwd, capture_output=True, text=True, timeout=90
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def launcher(block, cwd):
    """For a `Server`: runs a block that ends in `tocsin serve`, with the server's flags added."""
    tocsin = 'serve=("$@"); tocsin() { exec "${serve[@]}" "${@:2}"; }'
    return ["bash", "-ec", f"cd {shlex.quote(str(cwd))}; {tocsin}\n{block}", "bash"]
