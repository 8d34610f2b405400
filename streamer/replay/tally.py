"""Counts of what was read."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from streamer.formats import Parsed
from streamer.frames import is_constant


@dataclass
class Tally:
    formats: Counter[str] = field(default_factory=Counter)
    rejects: Counter[str] = field(default_factory=Counter)
    skipped: int = 0
    first: datetime | None = None
    last: datetime | None = None

    @property
    def events(self) -> int:
        return self.formats.total()

    @property
    def lines(self) -> int:
        return self.events + self.rejects.total() + self.skipped

    def add(self, parsed: Parsed) -> None:
        self.skipped += parsed.skipped
        if len(parsed.rejects):
            self.rejects += _counts(parsed.rejects["reason"])
        if len(parsed.events):
            self.formats += _counts(parsed.events["streamer.format"])
            time = pl.col("@timestamp")
            first, last = parsed.events.select_seq(first=time.min(), last=time.max()).row(0)
            self.first, self.last = min(self.first or first, first), max(self.last or last, last)


def _counts(values: pl.Series) -> Counter[str]:
    if is_constant(values):  # the usual case, and ten times quicker than counting
        return Counter({values[0]: len(values)})
    return Counter(dict(values.value_counts().iter_rows()))
