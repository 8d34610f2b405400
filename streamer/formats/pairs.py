"""Finds values in text made of `key=value` pairs, each with a space before it."""

import re

import polars as pl

from streamer.formats.patterns import after, piece

PAIRS = pl.col("pairs")
_HIDDEN_SPACE = "\x1f"
_STRING = re.compile(r'="(?:[^"\\]|\\.)*"')


def with_pairs(lines: pl.DataFrame, text: pl.Expr) -> pl.DataFrame:
    """Add the column `pairs`, in which nothing inside quotes can pass for a key.

    Strangers choose some values, and a user name such as `x srcip=192.0.2.1` must not name the source.
    """
    pairs = lines.select_seq(pairs=text).to_series()
    rows = pairs.str.contains(r'="(?:[^"\\]|\\.)* [^ "=]+=').arg_true()
    if len(rows):
        hidden = [_STRING.sub(lambda value: value[0].replace(" ", _HIDDEN_SPACE), line) for line in pairs.gather(rows)]
        pairs = pairs.scatter(rows, hidden)
    return lines.with_columns_seq(pairs)


def word(*keys: str, text: pl.Expr = PAIRS) -> pl.Expr:
    """The value of the first of these keys that is present. It holds no space, and may be in quotes."""
    return pl.coalesce(piece(after(text, f" {key}="), " ") for key in keys).str.strip_chars('"').replace("", None)


def enclosed(key: str, text: pl.Expr = PAIRS) -> pl.Expr:
    """A value that is always in quotes, and holds none."""
    return piece(after(text, f' {key}="'), '"')


def phrase(*keys: str, text: pl.Expr = PAIRS) -> pl.Expr:
    """Like `word`, for a value that is in quotes if it holds spaces."""
    found = [
        text.str.extract(rf' {pl.escape_regex(key)}=(?:"(?:[^"\\]|\\.)*|[^ ]*)', 0).str.slice(len(key) + 2)
        for key in keys
    ]
    return pl.coalesce(found).str.strip_prefix('"').str.replace_all(_HIDDEN_SPACE, " ", literal=True)
