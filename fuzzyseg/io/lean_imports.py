"""Importing pydicom without the modules that it would import too.

They serve its example files and its own decoders, and fuzzyseg uses neither. Only the command does this:
in a user's own program, pydicom must stay as they installed it.
"""

import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType

_OPTIONAL = ("requests", "tqdm", "gdcm", "jpeg_ls", "pylibjpeg", "libjpeg", "openjpeg", "rle")
_UNUSED = ("pydicom.examples", "urllib.request")  # it insists on these, but touches them only to fetch its examples
_is_allowed = False


def allow_lean_imports() -> None:
    """Say that this process is fuzzyseg's own."""
    global _is_allowed
    _is_allowed = True


def import_pydicom() -> None:
    """Import it without those modules, if that is allowed. They can still be imported afterwards."""
    if not _is_allowed:
        return
    # None is Python's documented way to make an import fail, as if the package were not installed.
    stand_ins = dict.fromkeys(_OPTIONAL) | {name: ModuleType(name) for name in _UNUSED}
    hidden = {name: module for name, module in stand_ins.items() if name not in sys.modules}
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        with suppress(ImportError, AttributeError):  # should a later pydicom need one of them, the usual import follows
            import_module("pydicom")
    finally:
        for name in hidden:
            del sys.modules[name]
