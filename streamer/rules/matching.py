"""Running many rules of one log source over a batch, at little more than the cost of one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from streamer.events import column
from streamer.frames import keep, values_of
from streamer.rules.addresses import numbers
from streamer.rules.conditions import Test, View, contains_any, merged
from streamer.rules.taxonomy import LogSource

Rows = NDArray[np.int64]
_ROW = "row:"
_FEW_RULES = 8  # running so few costs less than finding out which of them have a clue in the batch


@dataclass(frozen=True, eq=False)
class Detection:
    """The part of a Sigma rule that looks at single events."""

    source: LogSource
    test: Test
    views: dict[str, View]


class Matcher:
    """Narrows a batch to the log source's rows, then to those with a clue, and runs the rules whose clues are there."""

    def __init__(self, source: LogSource, detections: Sequence[Detection]) -> None:
        self._source = source
        self._source_columns = source.rows.meta.root_names()
        self._detections = detections
        self._views = {name: view for detection in detections for name, view in detection.views.items()}
        self._values = {name: view.value for name, view in self._views.items()}
        self._columns = sorted({name for view in self._views.values() for name in view.field.columns})
        self._holds = [detection.test.holds.alias(str(number)) for number, detection in enumerate(detections)]
        self._without_clues = {number for number, detection in enumerate(detections) if detection.test.clues is None}
        self._by_clue: defaultdict[str, defaultdict[str | int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for number, detection in enumerate(detections):
            for view, clues in (detection.test.clues or {}).items():
                for clue in clues:
                    self._by_clue[view][clue].add(number)
        all_clues = merged(detection.test.clues or {} for detection in detections)
        self._screens = {view: _screen(pl.col(view), clues) for view, clues in all_clues.items()}
        self._finders = {view: _finder(pl.col(view), clues).implode().alias(view) for view, clues in all_clues.items()}

    def match(self, events: pl.DataFrame) -> Iterator[tuple[Detection, Rows]]:
        present = set(events.columns)
        screened = [view for view in self._screens if not self._views[view].field.columns.isdisjoint(present)]
        if present.isdisjoint(self._source_columns) or not (screened or self._without_clues):
            return
        own = completed(events, self._source_columns).select_seq(self._source.rows).to_series()
        if not own.any():
            return
        frame = completed(events, self._columns)[self._columns].with_row_index(_ROW)
        frame = frame if own.all(ignore_nulls=False) else keep(frame, own)
        frame = frame.with_columns_seq(self._values[view] for view in screened)
        if not self._without_clues:
            frame = keep(frame, values_of(frame, pl.any_horizontal(self._screens[view] for view in screened)))
            if frame.is_empty():
                return
        running = self._worth_running(frame, screened)
        if not running:
            return
        views = {view for number in running for view in self._detections[number].views}
        frame = frame.with_columns_seq(self._values[view] for view in views.difference(screened))
        if addresses := [view for view in views if self._views[view].form == "address"]:
            frame = frame.with_columns_seq(numbers(frame[view]) for view in addresses)
        rows = frame[_ROW].to_numpy().astype(np.int64)
        # The row numbers give a constant result the length of the frame.
        for number, holds in zip(running, frame.select_seq(*(self._holds[n] for n in running), _ROW), strict=False):
            if holds.any():
                yield self._detections[number], rows[holds.arg_true().to_numpy()]

    def _worth_running(self, frame: pl.DataFrame, screened: list[str]) -> list[int]:
        if len(self._detections) <= _FEW_RULES:
            return list(range(len(self._detections)))
        running = set(self._without_clues)
        found = frame.select_seq(self._finders[view] for view in screened).row(0) if screened else ()
        for view, clues in zip(screened, found, strict=True):
            for clue in ["", *clues]:
                running.update(self._by_clue[view].get(clue, ()))
        return sorted(running)


def completed(events: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """The batch, with nulls for those of these columns that it lacks."""
    missing = sorted(set(names).difference(events.columns))
    return events.with_columns_seq(column(events, name) for name in missing) if missing else events


def _screen(view: pl.Expr, clues: frozenset[str | int]) -> pl.Expr:
    if texts := {clue for clue in clues if isinstance(clue, str)}:
        return contains_any(view, texts)
    return view.cast(pl.Int64).is_in(list(clues))


def _finder(view: pl.Expr, clues: frozenset[str | int]) -> pl.Expr:
    """The clues that occur in the view."""
    if texts := [clue for clue in clues if isinstance(clue, str) and clue]:
        return view.unique().str.extract_many(texts, overlapping=True).explode().unique()
    if wanted := [clue for clue in clues if isinstance(clue, int)]:
        return view.filter(view.cast(pl.Int64).is_in(wanted)).unique()
    return pl.lit("")
