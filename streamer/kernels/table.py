"""The one container of learned state: a hash table of fixed-size rows with a cap and an eviction order.

A key belongs to one set of eight slots. When that set is full, the row of lowest rank makes way. Rows are handed
out densely, so a table takes memory, and room in a snapshot, only for the rows that it has used.
"""

import contextlib
import mmap
from typing import Any, NamedTuple

import numpy as np

from streamer.kernels import Array, Record, at, helper, inlined, kernel
from streamer.kernels.prefetch import prefetch

WAYS = 8
# From the top, a slot holds its row's rank, ten bits of its key, and its number plus one. So a set is one cache line,
# and choosing the row that makes way reads no row.
_ROW, _TAG, _RANK_SHIFT = (1 << 26) - 1, 1023 << 26, 36
_RANK_STEP, _HIGHEST_RANK = 64, (1 << 27) - 1  # seconds; steps
_KEY = 0
_USED, _EVICTED = 0, 1
AHEAD = 8
_RETURN_BONUS = 6 * 3600  # a key that came back outranks hours of keys that were seen once


class Index(NamedTuple):
    slots: Array
    words: Array  # the rows, as 64-bit words
    counts: Array


class Table(NamedTuple):
    keys: Index
    rows: Array


def layout(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def sparse_zeros(size: int, kind: np.dtype[Any], scattered: bool = False) -> Array:
    """An array that takes memory page by page. One that is used all over gets huge pages, for fewer faults."""
    memory = mmap.mmap(-1, size * kind.itemsize, access=mmap.ACCESS_COPY)
    if scattered:
        with contextlib.suppress(AttributeError, OSError):  # not every system has them
            memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, kind)


def new_table(capacity: float, **fields: Any) -> Table:
    size = 1 << max(3, round(np.log2(capacity)))
    rows, slots = sparse_zeros(size, layout(key="i8", **fields)), sparse_zeros(size, np.dtype("i8"), scattered=True)
    return Table(Index(slots, rows.view(np.int64).reshape(size, -1), np.zeros(2, np.int64)), rows)


def used(table: Table) -> Array:
    return table.rows[: table.keys.counts[_USED]]


def evictions(table: Table) -> int:
    return int(table.keys.counts[_EVICTED])


def save(table: Table) -> dict[str, Any]:
    ranks = np.zeros(len(used(table)), np.int32)
    _read_ranks(table.keys, ranks)
    return {"rows": used(table).copy(), "ranks": ranks, "evictions": evictions(table)}


def load(table: Table, saved: dict[str, Any]) -> None:
    """Replace the rows by saved ones, which may come from a table of another capacity or with other fields."""
    rows = np.zeros(len(saved["rows"]), table.rows.dtype)
    if saved["rows"].dtype == rows.dtype:
        rows[:] = saved["rows"]
    else:
        for name in set(rows.dtype.names or ()) & set(saved["rows"].dtype.names):
            rows[name] = saved["rows"][name]
    if table.keys.counts[_USED]:
        table.keys.slots[:] = 0
    table.keys.counts[:] = 0, saved["evictions"]
    _insert(table.keys, rows.view(np.int64).reshape(len(rows), table.keys.words.shape[1]), saved["ranks"])


def lookup(table: Table, key: int) -> Record | None:
    """The key's row, for Python to read or change."""
    found = _position(table.keys, key)
    return None if found < 0 else table.rows[found]


@inlined
def row(table: Table, key: int, rank: int) -> Record:
    """The key's row: all zeros if the key is new. Its rank is, by and large, the time of use."""
    return table.rows[at(claim(table.keys, key, rank))]


@inlined
def warm(table: Table, key: int) -> None:
    """Start to fetch the key's set from memory, so that it is at hand when the loop comes to it."""
    prefetch(table.keys.slots, key & (len(table.keys.slots) - WAYS))


@inlined
def warm_victim(table: Table, key: int) -> None:
    """For a full table of mostly new keys: start to fetch the row that would make way. The set should be warm."""
    slots, words, _ = table.keys
    prefetch(words, _number(table.keys, _lowest(slots, key)) * words.shape[1])


@inlined
def ahead(inputs: Array, i: int) -> Record:
    """The input whose keys it is time to `warm`."""
    return inputs[at(min(i + AHEAD, len(inputs) - 1))]


@inlined
def find(index: Index, key: int) -> int:
    """The number of the key's row, or -1."""
    place = _place(index, key)
    return -1 if place < 0 else _number(index, place)


@inlined
def claim(index: Index, key: int, rank: int) -> int:
    place = _place(index, key)
    if place < 0:
        return _add(index, key, min(rank // _RANK_STEP, _HIGHEST_RANK))
    slot, raised = index.slots[at(place)], min((rank + _RETURN_BONUS) // _RANK_STEP, _HIGHEST_RANK)
    if raised > slot >> _RANK_SHIFT:
        index.slots[at(place)] = raised << _RANK_SHIFT | slot & (_TAG | _ROW)
    return (slot & _ROW) - 1  # type: ignore[no-any-return]


@inlined
def _number(index: Index, place: int) -> int:
    return (index.slots[at(place)] & _ROW) - 1  # type: ignore[no-any-return]


@inlined
def _place(index: Index, key: int) -> int:
    first = key & (len(index.slots) - WAYS)
    for way in range(WAYS):
        place = first + way
        slot = index.slots[at(place)]
        if slot == 0:
            break
        if (slot ^ key) & _TAG == 0 and index.words[at((slot & _ROW) - 1), _KEY] == key:
            return place
    return -1


@inlined
def _lowest(slots: Array, key: int) -> int:
    first = key & (len(slots) - WAYS)
    chosen, lowest = first, slots[at(first)]
    for way in range(1, WAYS):
        slot = slots[at(first + way)]
        chosen, lowest = first + way if slot < lowest else chosen, min(slot, lowest)
    return chosen


@helper
def _add(index: Index, key: int, rank: int) -> int:
    slots, words, counts = index
    chosen = _lowest(slots, key)
    if slots[at(chosen)] == 0:
        number: int = counts[_USED]
        counts[_USED] += 1
    else:
        number = _number(index, chosen)
        counts[_EVICTED] += 1
    slots[at(chosen)] = rank << _RANK_SHIFT | key & _TAG | (number + 1)
    for word in range(words.shape[1]):
        words[at(number), word] = 0
    words[at(number), _KEY] = key
    return number


@kernel
def _read_ranks(index: Index, ranks: Array) -> None:
    for place in range(len(index.slots) if len(ranks) else 0):
        if index.slots[at(place)]:
            ranks[_number(index, place)] = index.slots[at(place)] >> _RANK_SHIFT


@kernel
def _insert(index: Index, saved: Array, ranks: Array) -> None:
    for old in range(len(saved)):
        new = _add(index, saved[old, _KEY], np.int64(ranks[old]))  # type: ignore[arg-type]
        for word in range(saved.shape[1]):
            index.words[new, word] = saved[old, word]


@kernel
def _position(index: Index, key: int) -> int:
    return find(index, key)
