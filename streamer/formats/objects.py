"""Reads chosen values, as text, from lines that each hold a JSON object."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from streamer.formats.parsed import Reason, refuse
from streamer.frames import divide, stack

MAX_DEPTH = 100
_AT_ONCE = 1000  # lines; the reader holds a tree of them all

Path = tuple[str, ...]


def decode(lines: pl.DataFrame, paths: Iterable[Path]) -> tuple[pl.DataFrame, pl.DataFrame, list[pl.DataFrame]]:
    """The lines whose `content` is sound, a column for each path in them, and the other lines as rejects.

    A column is named by its path, joined with dots; of two paths with one name, the first with a value counts.
    """
    paths = list(dict.fromkeys(paths))
    schema = _schema(paths)
    deep, lines = divide(lines, _too_deep(lines["content"]))
    rejects = [refuse(deep, Reason.TOO_DEEP, f"JSON may nest {MAX_DEPTH} levels deep")] if deep.height else []
    values = _read(lines["content"], schema)
    if values is None:
        sound, values = _read_sound(lines["content"], schema)
        lines, broken = divide(lines, sound)
        rejects.append(refuse(broken, Reason.BAD_JSON, "it is cut short, or is not one JSON object"))
    found = dict(_leaves(values))
    columns: dict[str, pl.Series] = {}
    for path in paths:
        name, value = ".".join(path), found.get(path)
        if value is not None and value.null_count() < len(value) and name in columns:
            value = columns[name].zip_with(columns[name].is_not_null(), value)
        if value is not None and (name not in columns or value.null_count() < len(value)):
            columns[name] = value.alias(name)
    return lines, pl.DataFrame(list(columns.values())), rejects


def _schema(paths: list[Path]) -> dict[str, Any]:
    branches: dict[str, list[Path]] = {}
    for first, *rest in paths:
        branches.setdefault(first, []).extend([tuple(rest)] if rest else [])
    return {key: pl.Struct(_schema(below)) if below else pl.String for key, below in branches.items()}


def _leaves(frame: pl.DataFrame, above: Path = ()) -> Iterable[tuple[Path, pl.Series]]:
    for column in frame:
        if column.dtype == pl.String:
            yield (*above, column.name), column
        else:
            yield from _leaves(column.struct.unnest(), (*above, column.name))


def _read(text: pl.Series, schema: dict[str, Any]) -> pl.DataFrame | None:
    if text.is_empty():
        return pl.DataFrame(schema=schema)
    # The first reader is the faster, but it gives up on an array or object where it expects text, or the reverse.
    for read in (_read_strictly, _read_leniently):
        with suppress(pl.exceptions.PolarsError):
            values = read(text, schema)
            if values.height == len(text):
                return values
    return None


def _read_strictly(text: pl.Series, schema: dict[str, Any]) -> pl.DataFrame:
    parts = [
        text[start : start + _AT_ONCE].str.json_decode(pl.Struct(schema)) for start in range(0, len(text), _AT_ONCE)
    ]
    return pl.concat(parts).rechunk().struct.unnest()


def _read_leniently(text: pl.Series, schema: dict[str, Any]) -> pl.DataFrame:
    joined = text.str.replace_all("\n", " ", literal=True).str.join("\n").cast(pl.Binary).item()
    return pl.read_ndjson(joined, schema=schema, ignore_errors=True)


def _read_sound(text: pl.Series, schema: dict[str, Any]) -> tuple[pl.Series, pl.DataFrame]:
    """One bad line fails the fast reader. A slower one finds nearly all such lines, and halving finds the rest."""
    sound = text.str.json_path_match("$").is_not_null()
    parts, pending = [pl.DataFrame(schema=schema)], [sound.arg_true()]
    while pending:
        rows = pending.pop()
        if (values := _read(text.gather(rows), schema)) is not None:
            parts.append(values)
        elif len(rows) == 1:
            sound = sound.scatter(rows, False)
        else:
            pending += [rows[len(rows) // 2 :], rows[: len(rows) // 2]]
    return sound, stack(parts)


def _too_deep(text: pl.Series) -> pl.Series:
    deep = text.str.count_matches("{", literal=True) + text.str.count_matches("[", literal=True) > MAX_DEPTH
    if not deep.any():
        return deep
    rows = deep.arg_true()
    unquoted = text.gather(rows).str.replace_all(r'"(?:[^"\\]|\\.)*"', "").cast(pl.Binary)
    steps = np.zeros(256, np.int32)
    steps[list(b"[{")], steps[list(b"]}")] = 1, -1
    return deep.scatter(
        rows, [bool(steps[np.frombuffer(line, np.uint8)].cumsum().max() > MAX_DEPTH) for line in unquoted]
    )
