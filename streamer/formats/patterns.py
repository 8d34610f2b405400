"""Regular expressions and splitting over columns of text.

A pattern is fast if it begins with `^` or a literal, and if its match is short: groups cost time for each
byte matched. Splitting is faster still.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

_MOST_CUTS, _WORTH_A_CUT = 4, 2000  # rows
ADDRESS = r"(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-fA-F]{0,4}(?::[\da-fA-F]{0,4}){2,7}(?:(?:\.\d{1,3}){3})?)"
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
IPV4 = rf"^(?:{_OCTET}\.){{3}}{_OCTET}$"  # in its canonical spelling
_ASCII = {r"\d": "[0-9]", r"\w": "[0-9A-Za-z_]", r"\S": "[^ ]", r"\b": r"(?-u:\b)"}


def ascii_only(pattern: str) -> str:
    """The pattern with ASCII classes, which compile and run many times faster than Unicode's."""
    for short, spelt_out in _ASCII.items():
        pattern = pattern.replace(short, spelt_out)
    return pattern


def has(text: pl.Expr, pattern: str) -> pl.Expr:
    return text.str.contains(ascii_only(pattern))


def holds(text: pl.Expr, literal: str) -> pl.Expr:
    return text.str.contains(literal, literal=True)


def begins(text: pl.Expr, lowest: str, highest: str = "") -> pl.Expr:
    """Whether the first character is this one, or in this range. That takes a tenth of the time of any pattern."""
    return (text >= lowest) & (text < chr(ord(highest or lowest) + 1))


def only(text: pl.Expr, condition: pl.Expr) -> pl.Expr:
    """The text where the condition holds. The nulls in other rows cost a pattern nothing."""
    return pl.when(condition).then(text)


def grab(text: pl.Expr, *patterns: str) -> pl.Expr:
    """The first group of the first pattern that matches."""
    found = [text.str.extract(ascii_only(pattern)) for pattern in patterns]
    return pl.coalesce(found) if len(found) > 1 else found[0]


def match(text: pl.Expr, pattern: str) -> pl.Expr:
    """The whole match."""
    return text.str.extract(ascii_only(pattern), 0)


def groups(text: pl.Expr, pattern: str) -> pl.Expr:
    """A struct of the named groups."""
    return text.str.extract_groups(ascii_only(pattern))


def cut(text: pl.Expr, separator: str, *names: str) -> pl.Expr:
    """A struct of the first pieces under these names; the last holds all the rest."""
    return text.str.splitn(separator, len(names)).struct.rename_fields(list(names))


def pieces(text: pl.Expr, separator: str, *names: str) -> pl.Expr:
    """Like `cut`, but what follows the last piece is dropped, which saves copying it."""
    return text.str.split_exact(separator, len(names) - 1).struct.rename_fields(list(names))


def piece(text: pl.Expr, separator: str, place: int = 0) -> pl.Expr:
    return text.str.split_exact(separator, place).struct[place]


def after(text: pl.Expr, literal: str) -> pl.Expr:
    """What follows the literal's first occurrence."""
    return text.str.slice(text.str.find(literal, literal=True) + len(literal))


def before(text: pl.Expr, literal: str) -> pl.Expr:
    """What precedes the literal's first occurrence."""
    return text.str.head(text.str.find(literal, literal=True))


def without(text: pl.Expr, start: pl.Expr) -> pl.Expr:
    """The text less its start, which may be null."""
    return text.str.slice(start.str.len_chars().fill_null(0))


def past(text: pl.Series, start: pl.Series) -> pl.Series:
    """`without` for long text. Polars copies nothing if it cuts all rows at one place, so common places go first."""
    lengths = start.str.len_chars().fill_null(0)
    if lengths.min() == lengths.max():
        return text.str.slice(lengths[0]) if lengths.max() else text
    counts = np.bincount(lengths.to_numpy())
    common = np.flatnonzero(counts >= max(len(text) / _MOST_CUTS, _WORTH_A_CUT)).tolist()
    whole, length = pl.col("text"), pl.col("length")
    others = only(whole, pl.all_horizontal(True, *(length != place for place in common))).str.slice(length)
    cuts = choose(*((length == place, whole.str.slice(place)) for place in common), otherwise=others)
    return pl.DataFrame({"text": text, "length": lengths}).select_seq(cuts.alias(text.name)).to_series()


def unless(text: pl.Expr, *placeholders: str) -> pl.Expr:
    """Null in place of what a vendor writes for "nothing"."""
    return text.replace(dict.fromkeys(placeholders))


def lookup(key: pl.Expr, table: Mapping[str, object]) -> pl.Expr:
    return key.replace_strict(table, default=None)


def choose(*cases: tuple[pl.Expr, object], otherwise: object = None) -> pl.Expr:
    """The value of the first case whose condition holds. A string is a value here, not a column's name."""
    result = _expression(otherwise)
    for condition, value in reversed(cases):
        result = pl.when(condition).then(_expression(value)).otherwise(result)
    return result


def _expression(value: object) -> pl.Expr:
    return value if isinstance(value, pl.Expr) else pl.lit(value)


def number(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.Float64, strict=False)


def nanoseconds(seconds: pl.Expr) -> pl.Expr:
    return (number(seconds) * 1e6).round() * 1e3
