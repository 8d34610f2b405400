"""Finds and applies the format of each line that stands under no header."""

from collections.abc import Sequence

import polars as pl

from streamer.formats.envelopes.syslog import open_envelopes
from streamer.formats.kinds import CONTENT, IS_OBJECT, TEXT, JsonFormat, LineFormat
from streamer.formats.objects import Path, decode
from streamer.formats.parsed import Reason, refuse
from streamer.formats.patterns import begins, choose, has, holds
from streamer.frames import divide, overlay, take, values_of

_HOLDS_OBJECT = begins(CONTENT, "{")
_FROM_ENVELOPE = {
    "stamp": "stamp",
    "host": "observer.name",
    "severity": "log.syslog.severity.code",
    "repeats": "streamer.repeats",
}
_WHY_UNKNOWN = choose(
    (has(TEXT, "^(?:\ufffd\ufffd)?[^\\x00]\\x00[^\\x00]\\x00"), "it looks like UTF-16; save the file as UTF-8"),
    (holds(TEXT, "\0"), "it holds binary data, not text"),
    (IS_OBJECT, "no format has the keys of this JSON object; map them in reading.custom"),
    (has(TEXT, r"^\[ *(?:\{|$)"), "it looks like a JSON array; write one object a line"),
    (has(TEXT, r"^[^,;\t]*(?:[,;\t][^,;\t]*){3}"), "if it is a table's row, no header above it names known columns"),
    otherwise="it has no syslog header, and matches no format",
)


class Lines:
    def __init__(self, formats: Sequence[LineFormat | JsonFormat], extra: Sequence[str]) -> None:
        self._json = [each for each in formats if isinstance(each, JsonFormat)]
        self._text = [each for each in formats if isinstance(each, LineFormat)]
        self._extra = extra

    def read(self, lines: pl.DataFrame, misfits: pl.DataFrame | None) -> tuple[list[pl.DataFrame], list[pl.DataFrame]]:
        """Parts of events and parts of rejects. A line of no format that is among `misfits` is rejected as they say."""
        events: list[pl.DataFrame] = []
        rejects: list[pl.DataFrame] = []
        if lines.is_empty():
            return events, rejects
        lines = _with_shippers_fields(open_envelopes(lines))
        objects, lines = divide(lines, values_of(lines, _HOLDS_OBJECT))
        for json_format in self._json:
            if objects.is_empty():
                break
            chosen, objects = divide(objects, _recognised(json_format, objects))
            if chosen.height:
                events.append(self._read_json(json_format, chosen, rejects))
        if objects.height:
            cut_short, objects = divide(objects, values_of(objects, IS_OBJECT & ~TEXT.str.ends_with("}")))
            rejects.append(refuse(cut_short, Reason.BAD_JSON, "it is cut short, or spread over several lines"))
            lines = lines.vstack(objects)
        for line_format in self._text:
            if lines.is_empty():
                break
            chosen, lines = divide(lines, _recognised(line_format, lines))
            if chosen.height:
                events.append(self._read_text(line_format, chosen))
        if lines.height and misfits is not None:
            rejects.append(misfits.join(lines, on="row", how="semi"))
            lines = lines.join(misfits, on="row", how="anti")
        if lines.height:
            rejects.append(refuse(lines, Reason.UNKNOWN_FORMAT, _WHY_UNKNOWN))
        return events, rejects

    def _read_text(self, kind: LineFormat, lines: pl.DataFrame) -> pl.DataFrame:
        fields = kind.read(lines)
        if kind.vendor_field and self._extra:
            fields = fields.hstack(
                lines.select_seq(kind.vendor_field(name).alias(f"vendor.{name}") for name in self._extra)
            )
        return _event(kind, lines, fields)

    def _read_json(self, kind: JsonFormat, lines: pl.DataFrame, rejects: list[pl.DataFrame]) -> pl.DataFrame:
        known = sorted(kind.fields.inputs)
        paths: list[Path] = [tuple(name.split(".")) for name in known]
        if kind.keys == "either" and values_of(lines, _DOTTED_KEY).any():
            paths += [(name,) for name in known]
        paths += [path for name in self._extra for path in ((name,), tuple(name.split(".")))]
        lines, values, broken = decode(lines, paths)
        rejects += broken
        filled = [column for column in values if column.null_count() < values.height]
        vendor = values.select_seq(
            _joined(pl.col(name)).alias(f"vendor.{name}") for name in self._extra if name in values
        )
        return _event(kind, lines, kind.fields(lines.select_seq("row").hstack(filled)).hstack(vendor.get_columns()))


_DOTTED_KEY = has(CONTENT, r'\.[\w-]+" ?:')


def _recognised(kind: LineFormat | JsonFormat, lines: pl.DataFrame) -> pl.Series:
    if not kind.hint or (hinted := lines["text"].str.contains(kind.hint, literal=True)).all():
        return values_of(lines, kind.recognise)
    if not hinted.any():
        return hinted
    rows = hinted.arg_true()
    needed = pl.DataFrame([lines[name] for name in set(kind.recognise.meta.root_names())])
    return hinted.scatter(rows, values_of(take(needed, rows), kind.recognise))


def _joined(value: pl.Expr) -> pl.Expr:
    """An array's items with commas between them, as in Zeek's tables."""
    items = value.str.strip_chars('[]"').str.replace_all('"?, "?', ",")
    return choose((value == "[]", None), (has(value, r"^\[.*\]$"), items), otherwise=value)


def _with_shippers_fields(lines: pl.DataFrame) -> pl.DataFrame:
    if "shipped_host" not in lines:
        return lines
    return lines.with_columns_seq(pl.coalesce(name, f"shipped_{name}") for name in ("host", "program"))


def _event(kind: LineFormat | JsonFormat, lines: pl.DataFrame, fields: pl.DataFrame) -> pl.DataFrame:
    """The format's fields, over those of the envelope."""
    envelope = lines.select_seq(
        "row",
        *(pl.col(name).alias(field) for name, field in _FROM_ENVELOPE.items() if name in lines),
        pl.lit(kind.name).alias("streamer.format"),
        pl.lit(kind.source).alias("streamer.source"),
    )
    return overlay(envelope, fields)
