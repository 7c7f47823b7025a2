"""Small pieces of sentences."""

import shlex

from tocsin.cli.terminal import say, screen_width, width_of


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def hint(purpose: str, *arguments: str) -> None:
    """Suggests a command. It is safe to paste, whatever is in the ids."""
    lead, command = (f"{purpose}: ", "dim"), (shlex.join(["tocsin", *arguments]), "cyan")
    if width_of(lead) + width_of(command) <= screen_width():
        say(lead, command)
    else:
        say(lead)
        say("  ", command)
