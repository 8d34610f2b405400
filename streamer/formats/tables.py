"""Reads rows by the header above them: CSV, Zeek's logs and others of the kind."""

import csv
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from streamer.formats.delimited import NOTHING, split
from streamer.formats.kinds import IS_OBJECT, TEXT, TableFormat
from streamer.formats.parsed import Reason, refuse
from streamer.formats.patterns import begins, choose, grab, has, only, unless
from streamer.frames import divide, in_order, overlay, stack, values_of

HEADER_FIELD = "@header"
"""As a vendor's field: the context, in JSON, with which another parser can read the row alone."""

_NAME = r'"?[A-Za-z@_][\w@.()/#%-]*"?'
_NO_NUMBER = only(TEXT, ~begins(TEXT, "0", "9"))
_MAYBE_HEADER = has(
    _NO_NUMBER, rf'^(?:#|sep=.$|[,;\t|" ]+$|(?:""|[,;\t| ])*{_NAME}(?:(?:""|[,;\t| ])+{_NAME})+[,;\t|" ]*$)'
)
_NOT_DATA = has(TEXT, r'^(?:#|sep=.$|[,;\t|" ]+$)')
_FIELDS_LINE = re.compile(r"#fields:?[\t ]|# ?", re.IGNORECASE)
_SENTENCE = has(TEXT, r"^[{<%]|: |=")  # a line of another format, which may have just as many words as a row
_MOST_COLUMNS = 1000
_CELLS = pl.col(pl.String)
_DECIMAL_COMMA = r"^([0-9]+),([0-9]{1,2}|[0-9]{4,})$"  # with three digits it may as well be a thousands separator
_END = "\x1e"


@dataclass(frozen=True)
class Header:
    format: TableFormat
    separator: str
    names: list[str]
    width: int  # with any empty names at the end
    tidy: bool  # its format is, and nobody has padded the header


@dataclass(frozen=True)
class TableRows:
    read: list[pl.DataFrame]
    others: pl.DataFrame  # lines that are no row of a table
    misfits: pl.DataFrame | None  # those of `others` that stand under a header, as rejects
    skipped: int


class Tables:
    """Follows the headers of one file or partition. `state` holds the latest."""

    def __init__(self, formats: Sequence[TableFormat], extra: Sequence[str], state: dict[str, Any]) -> None:
        self._formats, self._extra, self._state = formats, extra, state

    def read(self, lines: pl.DataFrame) -> TableRows:
        count = lines.height
        rows = values_of(lines, _MAYBE_HEADER).arg_true()
        sections = self._sections(lines, rows) if len(rows) else [(self._state["header"], self._state["table"], lines)]
        read, others, misfits = [], [lines.clear()], []
        for text, table, section in sections:
            count -= section.height
            header = self._header(text) if text and section.height else None
            if header is None:
                others.append(section)
                continue
            events, unfit = self._rows(header, table, section)
            if HEADER_FIELD in self._extra:
                context = json.dumps({"header": text, "table": table})
                events = events.with_columns_seq(pl.lit(context).alias(f"vendor.{HEADER_FIELD}"))
            read.append(events)
            if unfit.height:
                unread = section.filter(pl.col("row").is_in(unfit["row"].implode()))
                if header.format.footer:
                    footers, unread = divide(unread, values_of(unread, has(TEXT, header.format.footer)))
                    count += footers.height
                misfits.append(unfit)
                others.append(unread)
        return TableRows(read, in_order(others), stack(misfits) if misfits else None, count)

    def _sections(self, lines: pl.DataFrame, rows: pl.Series) -> list[tuple[str | None, str | None, pl.DataFrame]]:
        """The lines of data, grouped by the header and Zeek's name for the table that they stand under."""
        headers = [text for text in lines["text"].gather(rows).unique() if self._header(text)]
        is_header = TEXT.is_in(pl.Series(headers, dtype=pl.String).implode())
        latest = {"header": pl.when(is_header).then(TEXT), "table": grab(TEXT, r"^#path\t(\w{1,64})$")}
        marked = lines.with_columns_seq(
            *(
                value.forward_fill().fill_null(pl.lit(self._state[name], pl.String)).alias(name)
                for name, value in latest.items()
            ),
            data=~is_header & ~_NOT_DATA,
        )
        self._state.update(header=marked["header"][-1], table=marked["table"][-1])
        sections = marked.filter("data").drop("data").partition_by("header", "table", as_dict=True, include_key=False)
        return [(header, table, section) for (header, table), section in sections.items()]

    def _header(self, text: str) -> Header | None:
        if len(text) > 64 * _MOST_COLUMNS or "\r" in text or "\n" in text:
            return None
        if prefix := _FIELDS_LINE.match(text):
            text = text[prefix.end() :]
        separator = max(",;\t|", key=text.count)
        separator = separator if separator in text else " "
        names = [name.strip().lower() for name in next(csv.reader([text], delimiter=separator), [])]
        width = len(names)
        while names and not names[-1]:
            names.pop()
        known = next((known for known in self._formats if known.recognise(set(names))), None)
        if not known or width > _MOST_COLUMNS:
            return None
        return Header(known, separator, names, width, known.tidy and " " not in text)

    def _rows(self, header: Header, table: str | None, lines: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The events among these lines, and the others as rejects."""
        names, fields = header.names, header.format.fields
        wanted = {name: names.index(name) for name in names if name in fields.inputs}
        vendor = {f"vendor.{name}": names.index(name.lower()) for name in self._extra if name.lower() in names}
        # A row fits if the mark that is added to it lands after the last column, or after empty ones.
        spare = {f" spare {place}": place for place in range(len(names), header.width + 2)}
        is_zeek = header.separator == "\t" and names[0] == "ts"  # which does not quote
        foreign = values_of(lines, _SENTENCE if header.separator == " " else IS_OBJECT)
        nothing, text = () if header.tidy else NOTHING, lines["text"]
        cells, quoted = split(text, header.separator, wanted | vendor | spare, nothing, quotes=not is_zeek, last=_END)
        fits = cells[f" spare {len(names)}"].eq_missing(_END)
        if not fits.all():
            fits = values_of(cells, pl.coalesce(*spare).eq_missing(_END))
        cells = pl.DataFrame([*(each for each in cells if each.name not in spare), lines["row"].alias(" row")])
        cells, misfits = divide(cells, fits & ~foreign)
        if not header.tidy:
            cells = cells.with_columns_seq(
                unless(pl.nth(place).str.strip_chars(" "), "", *nothing)
                for place, column in enumerate(cells.get_columns()[:-1])
                if _is_padded(column)
            )
        spoilt = _grouped_digits(cells[:, : len(wanted)], header.separator, quoted)
        if header.separator == ";":
            cells = cells.with_columns_seq(_CELLS.str.replace(_DECIMAL_COMMA, "$1.$2"))
        if table and "_path" in fields.inputs and "_path" not in cells:
            cells = cells.with_columns_seq(_path=pl.lit(table))
        known = {"streamer.format": pl.lit(header.format.name), "streamer.source": pl.lit(header.format.source)}
        events = overlay(cells.select_seq(*vendor, row=" row", **known), fields(cells))
        events = overlay(events, spoilt)
        if misfits.is_empty():
            return events, misfits
        detail = f"the header above it has {len(names)} columns, and this row has another number or an open quote"
        return events, refuse(misfits[" row"].to_frame("row"), Reason.MALFORMED, detail)


def _grouped_digits(cells: pl.DataFrame, separator: str, quoted: bool) -> pl.DataFrame:
    """Marks as malformed the rows in which a spreadsheet has written 1500 as 1,500, or with semicolons as 1.500."""
    if separator != ";" and not (separator == "," and quoted):
        return pl.DataFrame()
    marks = ",. \u00a0\u202f" if separator == ";" else ","
    grouped = pl.any_horizontal(has(pl.all(), rf"^[1-9]\d{{0,2}}(?:[{marks}]\d{{3}}){{1,2}}$"))
    return cells.select_seq(
        malformed=choose((grouped, "a number seems to have a thousands separator; save it without"))
    )


def _is_padded(cells: pl.Series) -> bool:
    return cells.str.starts_with(" ").any() or cells.str.ends_with(" ").any()
