"""The way of a batch of lines: envelopes come off, each line finds its format, and times and addresses are settled."""

import copy
import fnmatch
import time
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from streamer.config import Settings
from streamer.events import TIME
from streamer.formats import registry
from streamer.formats.cleaning import clean
from streamer.formats.envelopes import shippers
from streamer.formats.kinds import JsonFormat, LineFormat, TableFormat
from streamer.formats.lines import Lines
from streamer.formats.parsed import MAX_LINE_BYTES, NO_EVENTS, NO_REJECTS, Parsed, Reason, refuse
from streamer.formats.tables import HEADER_FIELD, Tables
from streamer.formats.times import Calendar
from streamer.frames import divide, dropped, in_order, on_distinct, take, values_of
from streamer.masking import masked

_ORIGINAL = pl.col("event.original")
_TEXT = _ORIGINAL.str.strip_chars("\ufeff\0\r\n ").fill_null("")
_IS_LONG, _IS_BLANK = _ORIGINAL.str.len_bytes() > MAX_LINE_BYTES, pl.col("text") == ""
_PLACE = ["log.file.path", "streamer.line", "event.original"]
_KEPT_OF_A_LONG_LINE = 4096


class Parser:
    """Reads the lines of one file or partition, in their order. Where batches are cut makes no difference.

    `extra` names vendors' own fields, which become the text columns `vendor.<name>`.
    """

    def __init__(
        self, settings: Settings, *, extra: Sequence[str] = (), context: Mapping[str, Any] | None = None
    ) -> None:
        reading = settings.reading
        self._settings = settings
        self._state: dict[str, Any] = {
            **dict.fromkeys(("header", "table", "last_time", "month", "repeated_hour")),
            "year": reading.year,
            "zone": settings.timezone,
            **copy.deepcopy(dict(context or {})),
        }
        formats, extra = registry.chosen(reading), list(dict.fromkeys(extra))
        self._tables = Tables([each for each in formats if isinstance(each, TableFormat)], extra, self._state)
        self._lines = Lines(
            [each for each in formats if isinstance(each, LineFormat | JsonFormat)],
            [name for name in extra if name != HEADER_FIELD],
        )
        own = [each.recognise for each in registry.custom(reading) if isinstance(each, JsonFormat)]
        self._users_json = pl.any_horizontal(own) if own else pl.lit(False)
        self._calendar = Calendar(self._state, reading.date_order)

    @property
    def context(self) -> dict[str, Any]:
        """What earlier lines told, as JSON values. A parser that is given it carries on alike."""
        return copy.deepcopy(self._state)

    def parse(self, lines: pl.DataFrame) -> Parsed:
        """`lines` has `event.original`, `log.file.path`, `streamer.line` and, if known, `streamer.received`."""
        texts = lines.select_seq(text=_TEXT).with_row_index("row")
        long, texts = divide(texts, values_of(lines, _IS_LONG))
        texts, refused = shippers.unwrap(texts, self._users_json)
        if long.height:
            refused.append(refuse(long, Reason.TOO_LONG, f"a line may have {MAX_LINE_BYTES:,} bytes"))
        blank, texts = divide(texts, values_of(texts, _IS_BLANK))
        rows = self._tables.read(texts)
        read, unread = self._lines.read(rows.others, rows.misfits)
        events, invalid = self._finish([*rows.read, *read], lines, texts)
        return Parsed(events, self._rejects([*refused, *unread, *invalid], lines), blank.height + rows.skipped)

    def _finish(
        self, parts: list[pl.DataFrame], lines: pl.DataFrame, texts: pl.DataFrame
    ) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
        if not any(part.height for part in parts):
            return NO_EVENTS, []
        events, refused = in_order(parts), []
        if "malformed" in events:
            malformed, events = divide(events, events["malformed"].is_not_null())
            refused += [refuse(malformed, Reason.MALFORMED, pl.col("malformed"))] if malformed.height else []
            events = dropped(events, "malformed")
        if events.is_empty():
            return NO_EVENTS, refused
        lines = lines if events.height == lines.height else take(lines, events["row"])
        path, line, original = map(lines.get_column, _PLACE)
        events = events.hstack([path, line.cast(pl.Int64), original])
        if "stamp" not in events:
            events = events.with_columns_seq(stamp=pl.lit(None, pl.String))
        received = self._received(events, lines, texts)
        stamps = [events["stamp"], *self._zones(events), *([] if received is None else [received])]
        times = self._calendar.read(pl.DataFrame(stamps))
        if times.has_nulls():
            unreadable = times.is_null() & events["stamp"].is_not_null()
            times = times if received is None else times.fill_null(received)
            times = times.filter(~unreadable)
            untimed, events = divide(events, unreadable)
            refused += [self._refuse_times(untimed)] if untimed.height else []
            times = times.forward_fill().fill_null(self._time_before())
        if events.is_empty():
            return NO_EVENTS, refused
        self._state["last_time"] = times.to_physical()[-1]
        kind = pl.col("event.kind").fill_null("event") if "event.kind" in events else pl.lit("event")
        events = dropped(events, "row", "stamp").with_columns_seq(times.alias("@timestamp"), kind.alias("event.kind"))
        return clean(events), refused

    def _time_before(self) -> pl.Series:
        last = self._state["last_time"]
        return pl.Series([time.time_ns() // 1000 if last is None else last]).cast(TIME)

    def _received(self, events: pl.DataFrame, lines: pl.DataFrame, texts: pl.DataFrame) -> pl.Series | None:
        """When a shipper, or else Kafka, got each line."""
        received = lines["streamer.received"].cast(TIME) if "streamer.received" in lines else None
        if "shipped_stamp" in texts:
            stamps = texts["shipped_stamp"].gather(texts["row"].search_sorted(events["row"]))
            calendar = Calendar(self.context | {"year": None}, self._settings.reading.date_order)
            shipped = calendar.read(stamps.to_frame("stamp"))
            received = shipped if received is None else shipped.fill_null(received)
        return None if received is None else received.alias("received")

    def _zones(self, events: pl.DataFrame) -> list[pl.Series]:
        """The zone that the settings give each line's device, or else its topic or file; no column if none."""
        zones = self._settings.reading.timezones
        if not zones:
            return []

        def zone_of(name: str | None) -> str | None:
            names = [name.lower(), *name.lower().split("/")] if name else []
            return next((zone for pattern, zone in zones.items() if fnmatch.filter(names, pattern.lower())), None)

        def look_up(names: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame({"zone": [zone_of(name) for name in names.to_series()]}, {"zone": pl.String})

        found = [on_distinct(events[name], look_up)["zone"] for name in ("observer.name", _PLACE[0]) if name in events]
        return [found[0].fill_null(found[-1])]

    def _refuse_times(self, events: pl.DataFrame) -> pl.DataFrame:
        stamps = values_of(events, pl.col("stamp").str.head(40))
        return refuse(events, Reason.BAD_TIME, pl.lit("'" + stamps + "' " + self._calendar.explain(stamps)))

    def _rejects(self, parts: list[pl.DataFrame], lines: pl.DataFrame) -> pl.DataFrame:
        if not any(part.height for part in parts):
            return NO_REJECTS
        refused = in_order(parts)
        rejects = lines[refused["row"]].select_seq(_PLACE).hstack(refused.select_seq("reason", "detail"))
        long = pl.col("reason") == Reason.TOO_LONG.value
        text = pl.when(long).then(_ORIGINAL.str.head(_KEPT_OF_A_LONG_LINE)).otherwise(_ORIGINAL)
        rejects = rejects.with_columns_seq(text, pl.col("streamer.line").cast(pl.Int64))
        return rejects.with_columns_seq(masked(_ORIGINAL)) if self._settings.mask_secrets else rejects
