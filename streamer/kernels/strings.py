"""Text columns as keys. Polars' own hash may change between versions, and keys are saved in snapshots."""

import numpy as np
import polars as pl

from streamer.frames import is_constant, values_of
from streamer.kernels import Array, inlined, kernel
from streamer.kernels.maths import mix

_FEW = 1000
_JOINED, _LENGTHS = pl.col("text").str.join("").cast(pl.Binary), pl.col("text").str.len_bytes().fill_null(0)


def flatten(column: pl.Series) -> tuple[Array, Array]:
    """All the column's bytes in one array, and each row's length; a null is empty."""
    frame = column.to_frame("text")
    return np.frombuffer(values_of(frame, _JOINED).item(), np.uint8), values_of(frame, _LENGTHS).to_numpy(writable=True)


def keys(column: pl.Series) -> Array:
    """A 64-bit key for each row; 0 for null or empty text."""
    if len(column) > _FEW and is_constant(column):
        return keys(column[:1]).repeat(len(column))
    found = np.zeros(len(column), np.int64)
    if column.null_count() > _FEW:
        found[column.is_not_null().to_numpy()] = keys(column.drop_nulls())
        return found
    _keys(*flatten(column), found)
    return found


@inlined
def text_key(text: Array, start: int, end: int) -> int:
    if start == end:
        return 0
    key = 0x4BF29CE484222325
    for char in text[start:end]:
        key = (key ^ char) * 0x100000001B3
    return mix(key, end - start)


@kernel
def _keys(text: Array, lengths: Array, found: Array) -> None:
    start = 0
    for i in range(len(lengths)):
        found[i] = text_key(text, start, start + lengths[i])
        start += lengths[i]
