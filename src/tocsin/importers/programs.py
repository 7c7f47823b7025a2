"""Finds a word to know a job by."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

_PRELUDES = {".", "[", "cd", "command", "export", "fi", "if", "sleep", "source", "test", "umask"}
WRAPPER = re.compile(
    r"(ba|da|z)?sh|(python|php)[0-9.]*|perl|ruby|node|bundle"
    r"|chronic|env|exec|flock|ionice|nice|nohup|sudo|then|timeout"
)
_WRAPPERS_ARGUMENT = re.compile(r"-.*|[0-9.]+[smhd]?|\w+=.*|.*\.lock", re.DOTALL)
_INLINE_CODE = {"-c", "-e", "-r", "<", ">", ">>", "|"}
_SUBSTITUTION = re.compile(r"\$\([^)]*\)+|\$\[[^]]*\]|`[^`]*`")


def main_program(run: str) -> str:
    """Only a program's name is taken, since ids are seen by many and arguments may be passwords."""
    for words in _commands(run):
        for word in words if words and words[0] not in _PRELUDES else ():
            path = PurePosixPath(word)
            if word in _INLINE_CODE:
                break
            if not (WRAPPER.fullmatch(path.name) or _WRAPPERS_ARGUMENT.fullmatch(word)):
                return "-".join(re.findall(r"[^\W_]+", path.stem.lower()))[:40] or "job"
    return "job"


def _commands(run: str) -> Iterator[list[str]]:
    # What a substitution runs is not the job, as in `sleep $(shuf -i 0-9 -n 1)`.
    lexer = shlex.shlex(_SUBSTITUTION.sub("0", run), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    with suppress(ValueError):  # An open quote is for the shell to complain of.
        for word in lexer:
            if word in ("&&", "||", ";", "(", ")", "{", "}"):
                yield words
                words = []
            else:
                words.append(word)
    yield words
