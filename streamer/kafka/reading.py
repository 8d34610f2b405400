"""From the records of log partitions to events."""

import base64
import functools
import json
import time
import zlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import polars as pl
import structlog
from kafka import TopicPartition
from pydantic import BaseModel, ValidationError

from streamer.config import Settings
from streamer.errors import SettingsError
from streamer.events import TIME
from streamer.files.batches import as_utf8, split_lines
from streamer.formats import Parsed, Parser, Reason
from streamer.formats.parsed import NO_EVENTS, REJECT
from streamer.kafka import batches, topics
from streamer.kafka.context import CONTEXT_HEADER, RecordContext
from streamer.kafka.messages import NOTHING, ORDER, RECEIVED
from streamer.kafka.ordering import Progress, stamp
from streamer.kafka.rejects import Reject
from streamer.kernels import Array

log = structlog.get_logger()
MAX_RECORD_BYTES = 8 << 20
MAX_LINE_BYTES = 256 << 10  # its event, where the text may stand in several fields, must fit into one record
MAX_BOOKMARK = 4096  # the broker's default limit for what is committed with an offset
_MOST_PARSERS = 64
_DAY_MICROSECONDS = 86_400_000_000
_LINE, _PATH, _TEXT = "streamer.line", "log.file.path", "event.original"
Header = bytes | None  # the value of a record's `CONTEXT_HEADER`


class Bookmark(BaseModel):
    """What is committed with a partition's offset."""

    version: Literal[1] = 1
    reached: int = NOTHING
    racing: bool = True
    context: dict[str, Any] = {}

    def encode(self) -> str:
        text = base64.b85encode(zlib.compress(self.model_dump_json().encode())).decode()
        return text if len(text) <= MAX_BOOKMARK else self.model_copy(update={"context": {}}).encode()

    @classmethod
    def decode(cls, text: str | None) -> Self:
        try:
            return cls.model_validate_json(zlib.decompress(base64.b85decode(text or "")))
        except (ValueError, zlib.error):
            return cls()  # an offset that an operator has set comes with no bookmark


class _Place:
    """What is known of one partition. `memories` holds, for each header, what earlier lines told the parser."""

    def __init__(self, settings: Settings, bookmark: Bookmark) -> None:
        self.progress = Progress(bookmark.reached, bookmark.racing)
        # The settings, which may have changed, outrank what was stored of them.
        outranked = ["zone"] if settings.reading.year and bookmark.context.get("year") else ["zone", "year"]
        context = {name: value for name, value in bookmark.context.items() if name not in outranked}
        self.memories: dict[Header, str] = {None: json.dumps(context, sort_keys=True)}

    def remember(self, header: Header, memory: str) -> None:
        if len(self.memories) > _MOST_PARSERS:
            self.memories = {None: self.memories[None]}
        self.memories[header] = memory


class LogReader:
    """Reads a worker's log partitions, each as if it were a file of its own.

    A parser's fixed cost is that of thousands of lines, so partitions whose earlier lines told the same are parsed in
    one call. If their lines then tell something new, such as a table's header, each is parsed again by itself.
    """

    def __init__(self, settings: Settings, bookmarks: Mapping[TopicPartition, Bookmark]) -> None:
        self._settings = settings
        self._places = {partition: _Place(settings, bookmark) for partition, bookmark in bookmarks.items()}
        self.progress = {partition: place.progress for partition, place in self._places.items()}
        self._parser = functools.lru_cache(_MOST_PARSERS)(self._new_parser)

    def bookmark(self, partition: TopicPartition) -> Bookmark:
        progress, memory = self.progress[partition], self._places[partition].memories[None]
        return Bookmark(reached=progress.reached, racing=progress.racing, context=json.loads(memory))

    def read(
        self, records: Mapping[TopicPartition, list[batches.Batch]], extra: tuple[str, ...]
    ) -> tuple[pl.DataFrame | None, list[Reject]]:
        """The events in order, with the columns `RECEIVED` and `ORDER`, and the lines that are none."""
        now, partitions = time.time_ns() // 1000, list(records)
        # Of a record that is too large, just enough is kept to be refused as one long line.
        read = batches.lines(records.values(), CONTEXT_HEADER.encode(), most=MAX_RECORD_BYTES, kept=2 * MAX_LINE_BYTES)
        stamps = read.timestamps
        received = pl.Series(RECEIVED, np.where((stamps > 0) & (stamps <= now // 1000), stamps * 1000, now)).cast(TIME)
        paths = pl.Series(_PATH, map(topics.label, partitions), pl.String).gather(read.sources)
        lines = pl.DataFrame([split_lines(as_utf8(read.text)).alias(_TEXT), paths, received]).with_row_index(_LINE)

        alike: dict[tuple[Header, str], list[tuple[_Place, Array]]] = defaultdict(list)
        for (source, header), rows in read.groups.items():
            place = self._places[partitions[source]]
            alike[header, place.memories.get(header, "{}")].append((place, rows))
        parts = [part for key, shares in alike.items() for part in self._read_alike(*key, extra, lines, shares)]
        parsed = Parsed.concat(parts)
        rejects = [
            Reject(reason, detail, text, partitions[read.sources[row]], int(read.offsets[row]))
            for reason, detail, text, row in parsed.rejects.select("reason", "detail", _TEXT, _LINE).sort(_LINE).rows()
        ]
        for partition in {reject.partition for reject in rejects}:
            if topics.label(partition) not in parsed.events[_PATH]:
                self.progress[partition].abstain()
        if parsed.events.is_empty():
            return None, rejects

        # Only what orders the events is sorted, and their many other columns move once.
        places = parsed.events.select(_LINE, "@timestamp").with_row_index().sort(_LINE, maintain_order=True)
        rows = places[_LINE].to_numpy()
        places = places.with_columns(received.gather(rows), pl.Series(_LINE, read.offsets[rows]))
        order = stamp(places, read.sources[rows], [self.progress[partition] for partition in partitions], now)
        places = places.with_columns(order).sort(ORDER, maintain_order=True)
        return parsed.events[places["index"]].with_columns(places[_LINE, RECEIVED, ORDER]), rejects

    def _read_alike(
        self,
        header: Header,
        memory: str,
        extra: tuple[str, ...],
        lines: pl.DataFrame,
        shares: list[tuple[_Place, Array]],
    ) -> list[Parsed]:
        rows = np.concatenate([rows for _, rows in shares])
        own = lines if np.array_equal(rows, np.arange(len(lines))) else lines[rows]
        try:
            parser = self._parser(header, memory, extra)
        except (ValidationError, SettingsError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            return [_refuse(own, Reason.MALFORMED, f"the record's header {CONTEXT_HEADER}: {cause}")]
        parts = []
        if (long := own[_TEXT].str.len_bytes() > MAX_LINE_BYTES).any():
            limits = f"on Kafka a line may have {MAX_LINE_BYTES:,} bytes, and a record {MAX_RECORD_BYTES:,}"
            parts, own = [_refuse(own.filter(long), Reason.TOO_LONG, limits)], own.filter(~long)
        before = _memory(parser)
        parts.append(_parse(parser, own))
        after = _memory(parser)
        if after != before:
            self._parser.cache_clear()
        # Among skipped lines there may be a header that a later one undid.
        if len(shares) > 1 and (after != before or parts[-1].skipped):
            return [part for share in shares for part in self._read_alike(header, memory, extra, lines, [share])]
        if after != before:
            shares[0][0].remember(header, after)
        return parts

    def _new_parser(self, header: Header, memory: str, extra: tuple[str, ...]) -> Parser:
        stated = RecordContext.model_validate_json(header or "{}")
        return stated.parser(self._settings, extra, json.loads(memory))


def _memory(parser: Parser) -> str:
    """Its context, without what no later line depends on: one with no time takes that of its record."""
    context = parser.context
    last = context.pop("last_time") or 0
    if context["repeated_hour"] and last - context["repeated_hour"][0] > _DAY_MICROSECONDS:
        context["repeated_hour"] = None
    return json.dumps(context, sort_keys=True)


def _parse(parser: Parser, lines: pl.DataFrame) -> Parsed:
    """A fault of ours on one line must not stop its partition for good, so the line is singled out and rejected."""
    try:
        return parser.parse(lines) if len(lines) else Parsed.concat([])
    except (Exception, pl.exceptions.PanicException) as error:
        if len(lines) > 1:
            half = len(lines) // 2
            return Parsed.concat([_parse(parser, lines[:half]), _parse(parser, lines[half:])])
        log.error("the parser failed on a line", cause=type(error).__name__, partition=lines[_PATH][0])
        return _refuse(lines, "parser failed", f"{type(error).__name__}: {error}")


def _refuse(lines: pl.DataFrame, reason: str, detail: str) -> Parsed:
    rejects = lines.with_columns(reason=pl.lit(str(reason)), detail=pl.lit(detail))
    return Parsed(NO_EVENTS, rejects.select(*REJECT).cast({_LINE: pl.Int64}), 0)
