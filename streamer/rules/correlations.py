"""Sigma correlations. Each matching event is judged with those of its group in the timespan that ends with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sigma import correlations as sigma

from streamer.events import FIELDS
from streamer.frames import take
from streamer.masking import masked
from streamer.rules import windows
from streamer.rules.conditions import COMPARISONS
from streamer.rules.matching import Rows, completed
from streamer.rules.taxonomy import Field

Kind = sigma.SigmaCorrelationType
TEMPORAL = (Kind.TEMPORAL, Kind.TEMPORAL_ORDERED)
_SEPARATOR = "\x1f"
_EVIDENCE_LINES = 4
_LONGEST_TEXT = 1000
_REPEATS = "streamer.repeats"
_HOLD_NO_SECRET = {*FIELDS, "device", "interface", "neighbor"} - {"message", "event.original"}
_RECORD = {
    "time": pl.Int64(),
    "group": pl.String(),
    "step": pl.Int64(),
    "repeats": pl.Int64(),
    "text": pl.String(),
    "number": pl.Float64(),
    "line": pl.String(),
}


@dataclass(frozen=True)
class Step:
    """What a correlation reads from the events of one of the rules that it refers to."""

    reference: str
    group_by: Sequence[Field]
    measured: Sequence[Field]

    @property
    def columns(self) -> set[str]:
        return {name for read in (*self.group_by, *self.measured) for name in read.columns}


@dataclass
class Memory:
    """The latest records, oldest first, up to a cap and no older than the timespan."""

    records: pl.DataFrame = field(default_factory=lambda: _keyed(pl.DataFrame(schema=_RECORD)))
    since: int | None = None  # when the correlation saw its first event of any kind
    evictions: int = 0

    def snapshot(self) -> dict[str, Any]:
        return {"records": self.records.drop("key"), "since": self.since, "evictions": self.evictions}

    @classmethod
    def restore(cls, tree: dict[str, Any]) -> "Memory":
        return cls(_keyed(tree["records"]), tree["since"], tree["evictions"])


@dataclass(frozen=True, eq=False)
class Correlation:
    kind: Kind
    steps: Sequence[Step]
    timespan: sigma.SigmaCorrelationTimespan
    condition: sigma.SigmaCorrelationCondition | sigma.SigmaExtendedCorrelationCondition
    capacity: int

    def advance(
        self, memory: Memory, events: pl.DataFrame, clock: NDArray[np.int64], matches: Sequence[Rows | None]
    ) -> pl.DataFrame | None:
        """Take in each step's matches. Gives `row`, `observed`, `detail` and `evidence` where the condition holds."""
        new = self._records(events, clock, matches)
        if new is None:
            return None
        span = min(self.timespan.seconds * 1_000_000, 2**62)
        records = pl.concat([memory.records, new.drop("row")], rechunk=True)
        times, known = records["time"].to_numpy(), memory.records.height
        oldest_in_time = np.searchsorted(times, times[known:] - span)
        oldest_kept = np.arange(known, records.height) - self.capacity + 1
        memory.evictions += int(np.count_nonzero(oldest_kept > oldest_in_time))
        earliest = np.append(np.zeros(known, np.int64), np.maximum(oldest_in_time, oldest_kept))
        memory.records = records[int(earliest[-1]) :]
        if self.kind == Kind.TEMPORAL_ORDERED and records["step"].min() != 0:
            return None  # the usual case: last steps, such as logins, are common and first steps rare

        touched = records.with_row_index("arrival").filter(pl.col("key").is_in(new["key"].implode()))
        touched = touched.sort("key", maintain_order=True)
        arrivals = touched["arrival"].to_numpy().astype(np.int64)
        starts = windows.window_starts(touched["key"].to_numpy(), arrivals, earliest[arrivals])
        observed, holds = self._judge(touched, starts)
        if not self._grows_true:
            holds &= times[arrivals] - span >= memory.since
        hits = np.flatnonzero(holds & (arrivals >= known))
        if not len(hits):
            return None
        earlier = [
            touched["line"].gather(pl.Series(hits - back).scatter(np.flatnonzero(hits - back < starts[hits]), None))
            for back in range(_EVIDENCE_LINES, 0, -1)
        ]
        found = pl.DataFrame({"row": new["row"].gather(arrivals[hits] - known), "observed": observed[hits]})
        found = found.with_columns_seq(
            pl.col("observed").cast(pl.Float64),
            group=touched["group"].gather(hits),
            evidence=pl.concat_list(earlier).list.drop_nulls(),
        )
        return found.select_seq("row", "observed", "evidence", detail=self._detail).unique(
            "row", keep="last", maintain_order=True
        )

    def _records(
        self, events: pl.DataFrame, clock: NDArray[np.int64], matches: Sequence[Rows | None]
    ) -> pl.DataFrame | None:
        parts = []
        for number, (step, rows) in enumerate(zip(self.steps, matches, strict=True)):
            if rows is None:
                continue
            columns = sorted({*step.columns, _REPEATS, "event.original"})
            counts_values = self.kind == Kind.VALUE_COUNT
            measure = step.measured[0].value if step.measured and not counts_values else pl.lit(0.0)
            part = take(completed(events, columns)[columns], pl.Series(rows)).select_seq(
                time=pl.Series(clock[rows]),
                group=_joined(step.group_by),
                step=pl.lit(number, pl.Int64),
                repeats=pl.col(_REPEATS).fill_null(1).cast(pl.Int64),
                text=_joined(step.measured if counts_values else []),
                number=measure.cast(pl.Float64, strict=False),
                line=_joined([_LINE]),
                row=pl.Series(rows),
            )
            parts.append(part.filter(_IS_COMPLETE))
        if not any(part.height for part in parts):
            return None
        new = pl.concat(parts)
        if len(parts) > 1:
            # Later steps first, so that one event cannot be two steps of a sequence.
            new = new.sort("row", "step", descending=[False, self.kind == Kind.TEMPORAL_ORDERED])
            if self.kind not in TEMPORAL:
                new = new.unique(["row", "group"], keep="first", maintain_order=True)
        return _keyed(new)

    def _judge(self, records: pl.DataFrame, starts: windows.Positions) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        steps = records["step"].to_numpy()
        if self.kind == Kind.TEMPORAL_ORDERED:
            return np.full(len(steps), len(self.steps)), windows.completes_sequence(steps, len(self.steps), starts)
        observed: NDArray[Any]
        if self.kind == Kind.TEMPORAL:
            seen = {step.reference: windows.totals(steps == n, starts) > 0 for n, step in enumerate(self.steps)}
            observed = np.sum(list(seen.values()), axis=0)
        if isinstance(self.condition, sigma.SigmaExtendedCorrelationCondition):
            return observed, _evaluate(self.condition.parsed, seen)
        if self.kind == Kind.EVENT_COUNT:
            observed = windows.totals(records["repeats"].to_numpy(), starts)
        elif self.kind == Kind.VALUE_COUNT:
            observed = windows.distinct(records["text"].hash().to_numpy(), starts)
        elif self.kind == Kind.VALUE_SUM:
            observed = windows.exact_sums(records["number"], starts)
        elif self.kind == Kind.VALUE_AVG:
            observed = windows.exact_sums(records["number"], starts) / (np.arange(len(starts)) - starts + 1)
        elif self.kind != Kind.TEMPORAL:
            percentile = self.condition.percentile if self.kind == Kind.VALUE_PERCENTILE else 50
            observed = windows.quantiles(records["number"].to_numpy(), starts, (percentile or 0) / 100)
        return observed, COMPARISONS[self.condition.op.name](observed, float(self.condition.count))

    @property
    def _grows_true(self) -> bool:
        """Otherwise the condition asks for an absence, which cannot be told until a whole timespan has been seen."""
        if isinstance(self.condition, sigma.SigmaExtendedCorrelationCondition):
            return "not" not in self.condition.expression.replace("(", " ").split()
        counts = self.kind in (Kind.EVENT_COUNT, Kind.VALUE_COUNT, Kind.VALUE_SUM, *TEMPORAL)
        return not counts or self.condition.op.name in ("GT", "GTE", "EQ")

    @cached_property
    def _detail(self) -> pl.Expr:
        measured = ", ".join(read.name for read in self.steps[0].measured)
        what = {
            Kind.EVENT_COUNT: " events",
            Kind.VALUE_COUNT: f" values of {measured}",
            Kind.VALUE_SUM: f" as the sum of {measured}",
            Kind.VALUE_AVG: f" as the mean of {measured}",
            Kind.VALUE_MEDIAN: f" as the median of {measured}",
            Kind.VALUE_PERCENTILE: f" as a percentile of {measured}",
            Kind.TEMPORAL: " signs",
            Kind.TEMPORAL_ORDERED: " steps",
        }[self.kind]
        amount = pl.col("observed").round(2).cast(pl.String).str.strip_suffix(".0")
        detail = pl.concat_str(pl.lit(": "), amount, pl.lit(f"{what} within {self.timespan.spec}"))
        if not self.steps[0].group_by:
            return detail
        group = pl.col("group").str.replace_all(_SEPARATOR, ", ", literal=True)
        if any(read.name not in _HOLD_NO_SECRET for step in self.steps for read in step.group_by):
            group = masked(group)
        return pl.concat_str(detail, group.str.head(120), separator=" for ")


_LINE = Field("line", pl.col("event.original").fill_null(""))
_IS_COMPLETE = pl.col("group").is_not_null() & pl.col("text").is_not_null() & pl.col("number").is_finite()


def _joined(fields: Sequence[Field]) -> pl.Expr:
    """Null if any field is. The text is a copy: a slice would keep its whole batch in memory."""
    texts = [read.value.cast(pl.String).str.head(_LONGEST_TEXT) for read in fields]
    return pl.concat_str(texts, separator=_SEPARATOR) + "" if texts else pl.lit("")


def _keyed(records: pl.DataFrame) -> pl.DataFrame:
    """The hash is never saved, since it differs between versions of Polars."""
    return records.with_columns_seq(key=pl.col("group").hash())


def _evaluate(node: Any, seen: dict[str, NDArray[np.bool_]]) -> NDArray[np.bool_]:
    if isinstance(node, sigma.SigmaRuleReference):
        return seen[node.reference]
    parts = [_evaluate(part, seen) for part in node.args]
    if isinstance(node, sigma.CorrelationConditionNOT):
        return ~parts[0]
    return reduce(np.logical_and if isinstance(node, sigma.CorrelationConditionAND) else np.logical_or, parts)
