"""Writes the reference pages from the code: `python -m scripts.reference`."""

from pathlib import Path

from scripts.reference.api import api_page
from scripts.reference.cli import cli_page, settings_page

ROOT = Path(__file__).parents[2]
NOTICE = "<!-- Written by `python -m scripts.reference`. Change the code, not this page. -->"


def pages() -> dict[Path, str]:
    contents = {"cli": cli_page(), "settings": settings_page(), "api": api_page()}
    return {
        ROOT / "docs/reference" / f"{name}.md": "\n\n".join([NOTICE, *filter(None, blocks)]) + "\n"
        for name, blocks in contents.items()
    }
