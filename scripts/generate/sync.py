"""The sync client, which is the async one with its awaits taken out."""

import re

from scripts.generate.protos import ROOT

_CLIENT = ROOT / "src" / "tocsin" / "client"
_WORDS = {
    r"\b(async|await) ": "",
    r"\bAsync(?=Iterator|Iterable|Generator|ExitStack)": "",
    r"\bStopAsyncIteration\b": "StopIteration",
    r"\bAwaitable\[(\w+)\]": r"\1",
    r"\b(__)?a(enter|exit|iter|next|close|closing)(?=__|\b)": r"\1\2",
    r"\basync(?=contextmanager)": "",
    r"from tocsin\.client import transport": "from tocsin.client.sync import transport",
}


def modules() -> dict[str, str]:
    """The twin of each module that awaits. Its public classes that await get the prefix `Sync`."""
    sources = {path.stem: path.read_text(encoding="utf-8") for path in _CLIENT.glob("*.py")}
    twinned = {name: text for name, text in sources.items() if "async def" in text}
    del twinned["transport"]
    classes = re.findall(
        r"^class ([A-Z]\w+).*\n(?:(?: .*)?\n)*? +async def", "".join(twinned.values()), re.M
    )
    words = _WORDS | {
        rf"tocsin\.client\.(?=({'|'.join(twinned)})\b)": "tocsin.client.sync.",
        rf"\b(?=({'|'.join(classes)})\b)": "Sync",
    }
    return {f"{name}.py": _twin(name, text, words) for name, text in twinned.items()}


def _twin(name: str, text: str, words: dict[str, str]) -> str:
    if "import asyncio" in text:
        raise SystemExit(f"client/{name}.py is also made sync: wait through client/transport.py.")
    for pattern, replacement in words.items():
        text = re.sub(pattern, replacement, text)
    return "# ruff: noqa: C416, E501, UP028\n" + text
