"""Tocsin's Python client and executor kit."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tocsin.client.exports import *  # noqa: F403
else:

    def __getattr__(name):
        """Loads the classes on first use, so that importing one module here stays cheap."""
        if name[0].isupper() or name == "__all__":
            exports = import_module("tocsin.client.exports")
            if hasattr(exports, name):
                return getattr(exports, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
