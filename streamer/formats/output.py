"""Writes events and rejects as nested JSON."""

from typing import Any

import polars as pl

_FIRST = ("@timestamp", "message", "event", "source", "destination", "network")


def json_lines(rows: pl.DataFrame) -> bytes:
    """One object a line, with dotted column names as nested keys and no nulls."""
    if rows.is_empty():
        return b""
    text: bytes = json_objects(rows).str.join("\n").cast(pl.Binary).item()
    return text + b"\n"


def json_objects(rows: pl.DataFrame) -> pl.Series:
    """Each row as the text of a JSON object."""
    tree: dict[str, Any] = {}
    for column in sorted(rows, key=lambda column: _rank(column.name)):
        if column.null_count() < rows.height:
            *parents, last = column.name.split(".", 1 if column.name.startswith("vendor.") else -1)
            branch = tree
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[last] = pl.col(column.name)
    if "@timestamp" in tree:
        tree["@timestamp"] = tree["@timestamp"].dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    encoded = rows.select_seq(_struct(tree).struct.json_encode()).to_series()
    if not any(0 < column.null_count() < rows.height for column in rows):
        return encoded
    # Inside a string every quote has a backslash before it, so these patterns see only keys.
    without_later = encoded.str.replace_all(r',"[^"\\]+":null', "")
    return without_later.str.replace_all(r'\{"[^"\\]+":null,', "{")


def _rank(name: str) -> tuple[int, str]:
    top = name.partition(".")[0]
    return _FIRST.index(top) if top in _FIRST else len(_FIRST), name


def _struct(tree: dict[str, Any]) -> pl.Expr:
    return pl.struct((_optional(value) if isinstance(value, dict) else value).alias(key) for key, value in tree.items())


def _optional(tree: dict[str, Any]) -> pl.Expr:
    whole = _struct(tree)
    return pl.when(pl.any_horizontal(pl.col(list(dict.fromkeys(whole.meta.root_names()))).is_not_null())).then(whole)
