"""Turns time stamps into UTC, supplying the year and zone that many leave out."""

import time
from datetime import datetime, timedelta, timezone
from functools import lru_cache, reduce
from operator import or_
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from streamer.events import TIME
from streamer.formats.dates import Hour, read_hour
from streamer.formats.patterns import choose
from streamer.formats.stamps import SECOND, split_at_hour
from streamer.frames import factorise, keep, take

_HOUR = 3600 * SECOND
_SAMPLE = 200
_YEARS = range(1970, 2262)
_NEW_YEAR_MONTHS = 10  # a step back by this many months is a step into the next year
_CLOCKS_BACK = 15 * 60 * SECOND  # in the hour that comes twice, a step back by this much starts its second pass
_AHEAD = 24 * _HOUR  # a device's zone may be unknown, so a line is not from the future until it is this far ahead

_EPOCH = pl.col("epoch")
_SINCE_1970 = choose(
    (_EPOCH.is_between(0, 9e9), _EPOCH * 1e6),
    (_EPOCH.is_between(1e11, 9e12), _EPOCH * 1e3),
    (_EPOCH.is_between(1e14, 9e15), _EPOCH),
    (_EPOCH.is_between(1e17, 9e18), _EPOCH / 1e3),
)


class Calendar:
    """Reads the stamps of one file or partition, in their order. `state` is what it remembers of earlier ones."""

    def __init__(self, state: dict[str, Any], date_order: str | None) -> None:
        self.state = state
        self._date_order = date_order

    def read(self, stamps: pl.DataFrame) -> pl.Series:
        """The time of each `stamp`, or null. Optional columns: its `zone`, and when it was `received`."""
        if "received" in stamps:
            stamps = stamps.with_columns_seq(pl.col("received").dt.epoch("us") // _HOUR * _HOUR)
        sample = stamps["stamp"].head(_SAMPLE).to_list()
        if len(set(sample)) > 0.5 * len(sample):
            return self._read(stamps).cast(TIME)
        changes = _changes(stamps)  # a busy log repeats its stamps
        return self._read(keep(stamps, changes)).gather(changes.cum_sum() - 1).cast(TIME)

    def explain(self, stamps: pl.Series) -> pl.Series:
        """Why each of these cannot be read."""
        hours = (
            read_hour(start or "", suffix or "", self._date_order) for start, suffix, _ in split_at_hour(stamps).rows()
        )
        return pl.Series([hour if isinstance(hour, str) else "is no time from 1970 to 2261" for hour in hours])

    def _read(self, stamps: pl.DataFrame) -> pl.Series:
        epoch = stamps["stamp"].cast(pl.Float64, strict=False).alias("epoch")
        if epoch.null_count() == len(epoch):
            return self._read_written(stamps)
        micros = epoch.to_frame().select_seq(_SINCE_1970.round().cast(pl.Int64)).to_series()
        if micros.null_count() > stamps["stamp"].null_count():
            rows = micros.is_null().arg_true()
            micros = micros.scatter(rows, self._read_written(take(stamps, rows)))
        return micros

    def _read_written(self, stamps: pl.DataFrame) -> pl.Series:
        start, suffix, within = split_at_hour(stamps["stamp"])
        keys, places = factorise(pl.DataFrame([start, suffix, *(each for each in stamps if each.name != "stamp")]))
        first, repeat = self._hours(keys.to_dicts(), places.to_numpy())
        micros = first + within
        return micros if repeat is None else self._second_pass(micros, repeat)

    def _hours(self, keys: list[dict[str, Any]], places: np.ndarray) -> tuple[pl.Series, pl.Series | None]:
        """When each stamp's hour began, and how much later it began again if the clocks were then set back."""
        hours = [read_hour(key["start"] or "", key["suffix"] or "", self._date_order) for key in keys]
        months = np.array([hour.month if isinstance(hour, Hour) and hour.year is None else 0 for hour in hours])
        cases, years = list(range(len(keys))), [0] * len(keys)
        if self.state["year"] and months.any():
            both, inverse = factorise(pl.DataFrame({"case": places, "year": self._years(months[places])}))
            cases, years, places = both["case"].to_list(), both["year"].to_list(), inverse.to_numpy()
        starts = [self._start(hours[case], year, keys[case]) for case, year in zip(cases, years, strict=True)]
        first, repeat = (pl.Series(column, dtype=pl.Int64) for column in zip(*starts, strict=True))
        return first.gather(places), repeat.gather(places) if repeat.max() else None

    def _years(self, months: np.ndarray) -> np.ndarray:
        """The year of each stamp that has a month here, counted on from the user's; otherwise 0."""
        years = np.zeros(len(months), np.int64)
        stated = months[months > 0]
        steps = np.diff(stated, prepend=self.state["month"] or stated[0])
        counted = self.state["year"] - np.cumsum(np.sign(steps) * (np.abs(steps) >= _NEW_YEAR_MONTHS))
        years[months > 0] = counted
        self.state.update(year=int(counted[-1]), month=int(stated[-1]))
        return years

    def _start(self, hour: Hour | str, counted_year: int, key: dict[str, Any]) -> tuple[int | None, int]:
        if isinstance(hour, str):
            return None, 0
        zone = key.get("zone") or self.state["zone"]
        if hour.year is not None or counted_year:
            return _hour_start(hour, counted_year or hour.year or 0, zone)
        limit = int(key.get("received") or time.time_ns() // 1000) + _AHEAD
        latest = time.gmtime(limit // SECOND).tm_year + 1
        starts = (_hour_start(hour, year, zone) for year in range(latest, latest - 6, -1))
        return next((start for start in starts if start[0] is not None and start[0] <= limit), (None, 0))

    def _second_pass(self, micros: pl.Series, repeat: pl.Series) -> pl.Series:
        """Move the times that come after the clocks were set back."""
        rows = ((repeat > 0) & micros.is_not_null()).arg_true()
        times, shifts = micros.gather(rows).to_numpy(), repeat.gather(rows).to_numpy()
        moved = times.copy()
        for night in np.split(np.arange(len(times)), np.flatnonzero(np.abs(np.diff(times)) > 2 * _HOUR) + 1):
            if not len(night):
                continue
            latest, set_back = self.state["repeated_hour"] or (0, False)
            if abs(times[night[0]] - latest) > 2 * _HOUR:
                latest, set_back = 0, False
            highest = np.maximum.accumulate(np.maximum(times[night], latest))
            again = np.logical_or.accumulate(times[night] < highest - _CLOCKS_BACK) | set_back
            moved[night] += shifts[night] * again
            self.state["repeated_hour"] = [int(highest[-1]), bool(again[-1])]
        return micros.scatter(rows, moved)


def _changes(frame: pl.DataFrame) -> pl.Series:
    """Whether each row differs from the one before."""
    differs = reduce(or_, (column[1:].ne_missing(column[:-1]) for column in frame))
    return pl.concat([pl.Series([True]), differs])


@lru_cache(maxsize=4096)
def _hour_start(hour: Hour, year: int, zone: str) -> tuple[int | None, int]:
    place = ZoneInfo(zone) if hour.offset is None else timezone(timedelta(minutes=hour.offset))
    try:
        local = datetime(year, hour.month, hour.day, hour.hour, tzinfo=place)
    except ValueError:
        return None, 0
    if year not in _YEARS:
        return None, 0
    first, second = int(local.timestamp()), int(local.replace(fold=1).timestamp())
    return first * SECOND, max(second - first, 0) * SECOND


def better_stamp(own: pl.Expr) -> pl.Expr:
    """A message's own stamp, unless only that of its envelope states a zone."""
    zoned = r"(?:Z|[+-][0-9]{2}:?[0-9]{2}| [A-Z]{3,4})$"
    envelope = pl.col("stamp")
    return choose((own.is_null() | (envelope.str.contains(zoned) & ~own.str.contains(zoned)), envelope), otherwise=own)
