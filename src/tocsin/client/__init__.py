"""Tocsin's Python client and executor kit."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tocsin.client.enums import *  # noqa: F403
    from tocsin.client.exports import *  # noqa: F403
    from tocsin.client.keywords import *  # noqa: F403
    from tocsin.client.records import *  # noqa: F403
else:

    def __getattr__(name):
        """Loads the classes on first use, so that importing one module here stays cheap."""
        if name[0].isupper() or name == "__all__":
            parts = ("enums", "exports", "keywords", "records")
            modules = [import_module(f"{__name__}.{part}") for part in parts]
            offered = {key: getattr(module, key) for module in modules for key in module.__all__}
            globals().update(offered, __all__=sorted(offered))
            if name in globals():
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
