"""`tocsin completion`."""

from typing import Literal

from tocsin.cli.main import app


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a script that makes Tab complete commands and flags.

    For bash: `tocsin completion bash > ~/.local/share/bash-completion/completions/tocsin`.
    For zsh, save it as `_tocsin` in a folder of `$fpath`. For fish, save it as
    `~/.config/fish/completions/tocsin.fish`.
    """
    print(app.generate_completion(shell=shell))
