"""Splits text into fields, with the quoting of RFC 4180."""

import io
from collections.abc import Mapping, Sequence

import polars as pl

from streamer.formats.fields import Fields
from streamer.frames import Read, values_of

NOTHING = ("", "-", "(empty)")
_AT_ONCE = 8192  # rows; joining copies them four times over
_FROM_ENVELOPE = ("content", "stamp")


def positional(text: pl.Expr, separator: str, columns: Sequence[str] | Mapping[str, int], fields: Fields) -> Read:
    """Reads text whose fields have fixed places. `fields` sees them by name, and the line's `content` and `stamp`."""
    places = columns if isinstance(columns, Mapping) else {name: place for place, name in enumerate(columns)}

    def read(lines: pl.DataFrame) -> pl.DataFrame:
        wanted = {name: place for name, place in places.items() if name in fields.inputs}
        cells, _ = split(values_of(lines, text), separator, wanted, NOTHING, quotes=separator == ",")
        return fields(cells.hstack([lines[name] for name in _FROM_ENVELOPE]))

    return read


def split(
    text: pl.Series, separator: str, columns: Mapping[str, int], nothing: Sequence[str], *, quotes: bool, last: str = ""
) -> tuple[pl.DataFrame, bool]:
    """The fields at these places, counted from 0, and whether any has quotes.

    A field is null where a row has `nothing`. Each row gains the field `last`.
    """
    header = pl.Series([separator.join(map(str, range(max(columns.values()) + 1)))])

    def joined(rows: pl.Series) -> bytes:
        parts = [header, *(rows.slice(start, _AT_ONCE) for start in range(0, len(rows), _AT_ONCE))]
        end, content = f"{separator}{last}\n", io.BytesIO()
        for part in parts:
            content.writelines((part.str.join(end).cast(pl.Binary).item(), end.encode()))
        return content.getvalue()

    def read(content: bytes, quote: str | None) -> pl.DataFrame:
        return pl.read_csv(
            content,
            separator=separator,
            quote_char=quote,
            infer_schema=False,
            columns=sorted(set(columns.values())),
            null_values=list(nothing) or None,
            truncate_ragged_lines=True,
        )

    content = joined(text)
    quoted = quotes and b'"' in content
    table = None if quoted else read(content, None)
    if table is None or table.height != len(text):
        table = read(joined(_well_formed(text, separator, quotes)), '"' if quotes else None)
    whole = {place: table.drop_in_place(place).rechunk() for place in table.columns}
    return pl.DataFrame([whole[str(place)].alias(name) for name, place in columns.items()]), quoted


def _well_formed(text: pl.Series, separator: str, quotes: bool) -> pl.Series:
    """Only the well-formed start of each row, so that an open quote cannot swallow the next."""
    unusual = text.str.contains('["\n]').arg_true()
    field = rf'(?:"(?:[^"]|"")*"|[^"{separator}]*)' if quotes else f"[^{separator}]*"
    rows = text.gather(unusual).str.replace_all("\n", " ", literal=True) + separator
    return text.clone().scatter(
        unusual, rows.str.extract(rf"^(?:{field}[{separator}])*", 0).str.strip_suffix(separator)
    )
