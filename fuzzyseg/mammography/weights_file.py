"""Files of weights: NumPy archives of plain arrays, with a row for each network that is averaged."""

import io
import os
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.mammography.network import Arrays, Design, Network
from fuzzyseg.settings.errors import FuzzysegError

SHIPPED = Path(__file__).with_name("weights")
SCHEMA = 1
_MAX_BYTES = 100_000_000


def read_networks(design: Design, path: str | os.PathLike[str] | None = None) -> tuple[Network, ...]:
    """The networks in a file, or else the shipped ones. A file is read again only when it has changed."""
    path = os.path.abspath(SHIPPED / design.file_name if path is None else path)
    status = os.stat(path)
    return _read(design, path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))


@lru_cache(8)
def _read(design: Design, path: str, state: object) -> tuple[Network, ...]:
    wrong = FuzzysegError(f"{os.path.basename(path)} is no density model; make one with `fuzzyseg train`")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise wrong
        with np.load(path, allow_pickle=False) as stored:
            schema = int(stored["schema"])
            arrays = {name: _restored(stored, name) for name in design.shapes() if schema == SCHEMA}
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise wrong from error
    if schema != SCHEMA:
        raise FuzzysegError(f"{os.path.basename(path)} is from a later version of fuzzyseg; upgrade it")
    count = len(np.atleast_1d(arrays["maps"]))
    for name, shape in design.shapes().items():
        if not count or arrays[name].shape != (count, *shape) or not np.isfinite(arrays[name]).all():
            raise wrong
    return tuple(Network(design, {name: array[index] for name, array in arrays.items()}) for index in range(count))


def _restored(stored: Mapping[str, NDArray], name: str) -> NDArray[np.float32]:
    array = stored[name]
    return array * stored[f"{name}_step"].astype(np.float32) if array.dtype == np.int8 else array.astype(np.float32)


def weights_bytes(members: list[Arrays], is_coarse: bool = False) -> bytes:
    """The file for some networks of one design. Half precision halves it, and moves no result noticeably.

    One that ``is_coarse`` halves it again: each filter's weights are bytes, which count steps of its own size.
    """
    arrays: dict[str, Any] = {}
    for name in members[0]:
        array = np.stack([member[name] for member in members])
        arrays[name] = array.astype(np.float16)
        if is_coarse and array[0].ndim == 4:
            step = (np.abs(array).max(axis=(2, 3, 4), keepdims=True) / 127).clip(np.finfo(np.float32).tiny)
            arrays[name], arrays[f"{name}_step"] = np.rint(array / step).astype(np.int8), step
    file = io.BytesIO()
    np.savez(file, schema=np.array(SCHEMA), **arrays)
    return file.getvalue()
