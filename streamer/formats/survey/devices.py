"""Counts, for each device, how much of its log is understood."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from streamer.config import Settings
from streamer.events import column
from streamer.formats.envelopes.syslog import open_envelopes
from streamer.formats.parsed import Parsed
from streamer.formats.survey.clocks import Clocks
from streamer.formats.survey.networks import SAMPLE, undeclared_networks
from streamer.frames import stack

_MOST_DEVICES = 1000
_OTHERS = "(other devices)"
_ENDS = ("source.ip", "destination.ip", "host.ip")
_PATH = pl.col("log.file.path")


@dataclass
class Device:
    name: str  # as its lines give it, or else the file's
    formats: Counter[str] = field(default_factory=Counter)
    understood: int = 0
    generic: int = 0  # read only as syslog
    rejected: int = 0
    first: datetime | None = None
    last: datetime | None = None
    ahead: float | None = None  # seconds by which its clock leads the others', if that can be told

    @property
    def lines(self) -> int:
        return self.understood + self.generic + self.rejected


class Survey:
    """Takes the batches of each file in their order, in bounded memory."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._devices: dict[str, Device] = {}
        self._clocks = Clocks()
        self._sample = pl.DataFrame(schema={**dict.fromkeys(_ENDS, pl.String), "draw": pl.UInt64})
        self.skipped = 0
        self.reasons: Counter[str] = Counter()
        self.examples: dict[str, tuple[str, int, str, str]] = {}  # by reason: file, line, text and detail

    def add(self, batch: Parsed) -> None:
        self.skipped += batch.skipped
        if batch.events.height:
            self._add_events(
                batch.events.with_columns(device=pl.coalesce(column(batch.events, "observer.name"), _PATH))
            )
        if batch.rejects.height:
            self._add_rejects(batch.rejects)

    def devices(self) -> list[Device]:
        """The busiest first."""
        offsets = self._clocks.offsets({name: device.lines for name, device in self._devices.items()})
        for name, device in self._devices.items():
            device.ahead = offsets.get(name)
        return sorted(self._devices.values(), key=lambda device: (-device.lines, device.name))

    def undeclared_networks(self) -> list[str]:
        return undeclared_networks(self._sample, self._settings)

    def _device(self, name: str) -> Device:
        name = name if name in self._devices or len(self._devices) < _MOST_DEVICES else _OTHERS
        return self._devices.setdefault(name, Device(name))

    def _add_events(self, events: pl.DataFrame) -> None:
        time = pl.col("@timestamp")
        generic = (pl.col("streamer.format") == "syslog") & (column(events, "event.category") == "host")
        groups = events.group_by("device", "streamer.format", maintain_order=True)
        counts = groups.agg(pl.len(), generic=generic.sum(), first=time.min(), last=time.max())
        for name, format_name, count, generic_count, first, last in counts.iter_rows():
            device = self._device(name)
            device.formats[format_name] += count
            device.understood += count - generic_count
            device.generic += generic_count
            device.first, device.last = min(first, device.first or first), max(last, device.last or last)
        self._clocks.add(events.filter(pl.col("device").is_in(list(self._devices))))
        drawn = events.select(*(column(events, name) for name in _ENDS), draw=pl.struct(_PATH, "streamer.line").hash())
        self._sample = stack([self._sample, drawn]).bottom_k(SAMPLE - 1, by="draw")

    def _add_rejects(self, rejects: pl.DataFrame) -> None:
        opened = open_envelopes(rejects.with_columns(text=pl.col("event.original")).with_row_index("row"))
        known = pl.col("host").is_in(list(self._devices)) | pl.col("program").is_not_null()
        names = opened.select(pl.coalesce(pl.when(known).then("host"), _PATH)).to_series()
        for name, count in names.value_counts(sort=True).iter_rows():
            self._device(name).rejected += count
        self.reasons.update(dict(rejects["reason"].value_counts().iter_rows()))
        for path, line, text, reason, detail in rejects.unique("reason", keep="first", maintain_order=True).iter_rows():
            self.examples.setdefault(reason, (path, line, text, detail))
