"""A local gateway for coding agents: the model sees placeholders, the tools get the real secrets.

Only the names in `__all__` are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from coatcheck.model.errors import CoatcheckError

if TYPE_CHECKING:
    from coatcheck.project.library import Coatcheck, Finding

__all__ = ["Coatcheck", "CoatcheckError", "Finding"]


def __getattr__(name: str) -> object:
    # Imported on first use, since every command passes through here and most need none of it.
    if name in __all__:
        return getattr(import_module("coatcheck.project.library"), name)
    raise AttributeError(f"module 'coatcheck' has no attribute {name!r}")
