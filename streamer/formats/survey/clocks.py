"""Compares devices' clocks."""

from collections import defaultdict
from collections.abc import Mapping

import polars as pl

from streamer.frames import stack

TOLERANCE = 120.0  # seconds; queues and flow timeouts explain less
_KEPT = 50_000
_LEAST_PAIRS = 10
_BRIEF = 5 * 10**9  # nanoseconds; some logs stamp a connection's start and some its end
_CONNECTION = ("source.ip", "source.port", "destination.ip", "destination.port")
_DEVICE, _TIME = pl.col("device"), pl.col("time")


class Clocks:
    """Compares clocks on lines that are neighbours in one file, and on connections that both saw."""

    def __init__(self) -> None:
        self._neighbours = pl.DataFrame(schema={"device": pl.String, "other": pl.String, "lead": pl.Float64})
        self._sightings = pl.DataFrame(schema={"device": pl.String, "time": pl.Float64, "connection": pl.UInt64})

    def add(self, events: pl.DataFrame) -> None:
        """`events` are of one file, in its order, with the column `device`."""
        events = events.with_columns(time=pl.col("@timestamp").to_physical() / 1e6)
        if self._neighbours.height < _KEPT:
            self._neighbours = stack([self._neighbours, _steps(events, pl.lit(True)).head(_KEPT // 10)])
        if all(name in events for name in _CONNECTION):
            seen = events.drop_nulls(_CONNECTION)
            if "event.duration" in seen:
                seen = seen.filter(pl.col("event.duration").fill_null(0) < _BRIEF)
            seen = seen.select(_DEVICE, _TIME, connection=pl.struct(_CONNECTION).hash())
            # The lowest hashes are the same sample of connections for every device.
            self._sightings = stack([self._sightings, seen]).bottom_k(_KEPT, by="connection")

    def offsets(self, sizes: Mapping[str, int]) -> dict[str, float]:
        """By how many seconds each device is ahead of the clock that most share, if that can be told."""
        once = self._sightings.filter(~pl.struct("connection", "device").is_duplicated()).sort("connection", "time")
        shared = _steps(once, pl.col("connection") == pl.col("connection").shift())
        leads: dict[str, dict[str, float]] = defaultdict(dict)
        for device, other, lead in [*_agreed(self._neighbours).iter_rows(), *_agreed(shared).iter_rows()]:
            leads[device][other], leads[other][device] = lead, -lead
        offsets: dict[str, float] = {}
        for start in leads:
            if start not in offsets:
                offsets |= _against_majority(_reach(start, leads), sizes)
        return offsets


def _steps(rows: pl.DataFrame, comparable: pl.Expr) -> pl.DataFrame:
    """How far `device` is ahead of `other`, wherever a row of one follows a row of the other."""
    before, step = _DEVICE.shift(), _TIME.diff()
    return rows.select(
        device=pl.min_horizontal(_DEVICE, before),
        other=pl.when(comparable & (before != _DEVICE)).then(pl.max_horizontal(_DEVICE, before)),
        lead=pl.when(before > _DEVICE).then(step).otherwise(-step),
    ).drop_nulls()


def _agreed(steps: pl.DataFrame) -> pl.DataFrame:
    """The lead for each pair of devices whose comparisons are many and alike."""
    lead = pl.col("lead")
    spread = lead.quantile(0.75) - lead.quantile(0.25)
    pairs = steps.group_by("device", "other").agg(lead.median(), spread=spread, count=pl.len())
    alike = pl.col("spread") < pl.max_horizontal(lead.abs() / 4, TOLERANCE)
    return pairs.filter(alike, pl.col("count") >= _LEAST_PAIRS).select("device", "other", "lead").sort(pl.all())


def _reach(start: str, leads: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    ahead, order = {start: 0.0}, [start]
    for device in order:
        for other, lead in leads[device].items():
            if other not in ahead:
                ahead[other] = ahead[device] - lead
                order.append(other)
    return ahead


def _against_majority(ahead: Mapping[str, float], sizes: Mapping[str, int]) -> dict[str, float]:
    def support(device: str) -> tuple[int, int]:
        return sum(abs(offset - ahead[device]) < TOLERANCE for offset in ahead.values()), sizes.get(device, 0)

    right = ahead[max(ahead, key=support)]
    return {device: offset - right for device, offset in ahead.items()}
