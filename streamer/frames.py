"""Operations on whole frames that stay on the calling thread.

Polars hands work on several columns to its pool, which costs a batch more in cold caches and wake-ups than it gains.
So code on the way of every line uses these, `select_seq` and `with_columns_seq`.
"""

import secrets
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

Read = Callable[[pl.DataFrame], pl.DataFrame]
"""Gives a row of results for each row that it is given, in the same order."""

_MANY = 1000  # rows
_SEED = secrets.randbits(64) | 1  # secret, so that nobody can make two values collide
_AS_WRITTEN = pl.QueryOptFlags.none()  # planning would cost a small batch more than it saves


def run(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory", optimizations=_AS_WRITTEN)


def values_of(frame: pl.DataFrame, value: pl.Expr) -> pl.Series:
    return frame.select_seq(value).to_series()


def dropped(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    return frame[[name for name in frame.columns if name not in names]]


def take(frame: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    return frame.select_seq(pl.all().gather(rows))


def keep(frame: pl.DataFrame, chosen: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([column.filter(chosen) for column in frame.get_columns()])


def divide(frame: pl.DataFrame, chosen: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The chosen rows and the others. Most batches are all of one kind, and then nothing is copied."""
    count = chosen.sum()
    if not count:
        return frame.clear(), frame
    if count == frame.height:
        return frame, frame.clear()
    return keep(frame, chosen), keep(frame, ~chosen.fill_null(False))


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The frames one under the other, with nulls for the columns that some lack."""
    filled = [frame for frame in frames if frame.height] or frames[:1]
    return filled[0] if len(filled) == 1 else pl.concat(filled, how="diagonal")


def in_order(frames: Sequence[pl.DataFrame], by: str = "row") -> pl.DataFrame:
    frame = stack(frames)
    return frame if frame[by].is_sorted() else frame.rechunk()[frame[by].arg_sort()]


def overlay(under: pl.DataFrame, over: pl.DataFrame) -> pl.DataFrame:
    """The columns of both frames; where both have a value, that of `over`."""
    result, places = under.clone(), {name: place for place, name in enumerate(under.columns)}
    new = []
    for name, column in zip(over.columns, over.get_columns(), strict=True):
        if name not in places:
            new.append(column)
        elif not column.has_nulls():
            result.replace_column(places[name], column)
        elif column.null_count() < len(column):
            result.replace_column(places[name], column.zip_with(column.is_not_null(), under[name]))
    return result.hstack(new)


def is_constant(column: pl.Series) -> bool:
    """Most columns that are not show it in a few rows."""
    first = column[0]
    return all(column[len(column) * part // 8] == first for part in range(1, 8)) and column.eq_missing(first).all()


def on_distinct(values: pl.Series | pl.DataFrame, read: Read) -> pl.DataFrame:
    """What `read` makes of each value or row, worked out once for each distinct one."""
    distinct, places = factorise(values.to_frame() if isinstance(values, pl.Series) else values)
    return take(read(distinct), places)


def factorise(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct rows, and the place of each row among them. This is five times as fast as `unique` and a join."""
    if rows.height > _MANY and all(map(is_constant, rows.get_columns())):
        return rows.head(1), pl.Series(np.zeros(rows.height, np.uint32))
    hashes = np.zeros(rows.height, np.uint64)
    for column in rows.select_seq(pl.all().hash(_SEED)).get_columns():
        hashes *= np.uint64(_SEED)
        hashes += column.to_numpy()
    numbers = np.arange(rows.height, dtype=np.uint32)
    bits = max(rows.height.bit_length(), 16)
    table, spokesmen, waiting, keys = np.empty(1 << bits, np.uint32), numbers.copy(), numbers, hashes
    while len(waiting):
        # Of the rows that share a slot, the last one speaks for its equals, and the others try another slot.
        slots = (keys >> 64 - bits).view(np.int64)
        table[slots] = waiting
        spokesmen[waiting] = chosen = table[slots]
        lost = np.flatnonzero(hashes[chosen] != hashes[waiting])
        waiting, keys = waiting[lost], keys[lost] * _SEED
    distinct = np.flatnonzero(spokesmen == numbers)
    places = np.empty(rows.height, np.uint32)
    places[distinct] = numbers[: len(distinct)]
    return take(rows, pl.Series(numbers[distinct])), pl.Series(places[spokesmen])
