"""A compiled rule set, as the engine uses it."""

import copy
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from streamer.alerts import Asset, Finding
from streamer.config import Settings
from streamer.errors import SettingsError
from streamer.rules import indicators
from streamer.rules.assets import Assets
from streamer.rules.correlations import Correlation, Memory
from streamer.rules.files import read_sources
from streamer.rules.library import Library
from streamer.rules.linking import Rule
from streamer.rules.matching import Detection, Matcher, Rows
from streamer.rules.suppressions import Suppressions
from streamer.rules.taxonomy import VENDOR, LogSource
from streamer.stats import TableStats

HITS = pl.Schema(
    {
        "row": pl.Int64(),
        "detector": pl.String(),
        "subject": pl.String(),
        "summary": pl.String(),
        "level": pl.Int32(),
        "technique": pl.String(),
        "observed": pl.Float64(),
        "evidence": pl.List(pl.String),
    }
)
_NO_HITS = pl.DataFrame(schema=HITS)
_PROBLEMS_SHOWN = 10


def load(settings: Settings) -> "RuleSet":
    """The shipped rules and the user's. Whatever has to be skipped is logged."""
    rules = RuleSet.from_sources(read_sources(settings), settings)
    for problem in rules.skipped[:_PROBLEMS_SHOWN]:
        logging.getLogger(__name__).warning("%s", problem)
    if (more := len(rules.skipped) - _PROBLEMS_SHOWN) > 0:
        logging.getLogger(__name__).warning("%d more are skipped; `streamer rules check` lists them all", more)
    return rules


class SigmaRules:
    """Rules that report their matches, the rules that those refer to, and what the correlations remember."""

    def __init__(self, reporting: Sequence[Rule]) -> None:
        self._reporting = {rule: number for number, rule in enumerate(reporting)}
        rules = list(dict.fromkeys(part for rule in reporting for part in rule.with_parts()))
        self._rule_of = {rule.logic: rule for rule in rules}
        by_source: defaultdict[LogSource, list[Detection]] = defaultdict(list)
        for rule in rules:
            if isinstance(rule.logic, Detection):
                by_source[rule.logic.source].append(rule.logic)
        self._matchers = [Matcher(source, detections) for source, detections in by_source.items()]
        self._correlations = {rule: rule.logic for rule in rules if isinstance(rule.logic, Correlation)}
        self._memories = {rule: Memory() for rule in self._correlations}
        columns = {name for rule in rules for name in rule.columns}
        self.vendor_fields = tuple(sorted(name.removeprefix(VENDOR) for name in columns if name.startswith(VENDOR)))
        self._described = pl.DataFrame(
            [
                (
                    0,
                    "sigma",
                    rule.draft.title,
                    f'matched the rule "{rule.draft.title}"',
                    rule.level,
                    rule.technique,
                    1,
                    None,
                )
                for rule in reporting
            ],
            schema=HITS,
            orient="row",
        )

    def __len__(self) -> int:
        return len(self._reporting)

    def match(self, events: pl.DataFrame, clock: NDArray[np.int64]) -> Iterator[pl.DataFrame]:
        matches: dict[Rule, Rows] = {
            self._rule_of[detection]: rows for matcher in self._matchers for detection, rows in matcher.match(events)
        }
        if single := {self._reporting[rule]: rows for rule, rows in matches.items() if rule in self._reporting}:
            numbers = np.repeat(list(single), [len(rows) for rows in single.values()])
            yield self._described[numbers].with_columns_seq(row=np.concatenate(list(single.values())))
        for rule, correlation in self._correlations.items():
            memory = self._memories[rule]
            memory.since = int(clock[0]) if memory.since is None else memory.since
            found = correlation.advance(memory, events, clock, [matches.get(part) for part in rule.parts])
            if found is None:
                continue
            matches[rule] = np.sort(found["row"].to_numpy())
            if rule in self._reporting:
                described = self._described[np.full(found.height, self._reporting[rule])]
                yield described.with_columns_seq(*found.drop("detail"), pl.col("summary") + found["detail"])

    def snapshot(self) -> dict[str, Any]:
        return {rule.fingerprint: memory.snapshot() for rule, memory in self._memories.items()}

    def restore(self, tree: Mapping[str, Any]) -> None:
        self._memories = {
            rule: Memory.restore(tree[rule.fingerprint]) if rule.fingerprint in tree else Memory()
            for rule in self._correlations
        }

    def table_stats(self) -> TableStats:
        return TableStats(
            rows=sum(memory.records.height for memory in self._memories.values()),
            capacity=sum(correlation.capacity for correlation in self._correlations.values()),
            evictions=sum(memory.evictions for memory in self._memories.values()),
        )


class RuleSet:
    def __init__(self, library: Library, settings: Settings) -> None:
        self.skipped = [problem for problem in library.problems if not problem.fatal]
        self._sigma = SigmaRules(library.reporting)
        self._lists = library.lists
        self._suppressions = Suppressions((entry for _, entry in library.suppressions), settings.timezone)
        self._assets = Assets(entry for _, entry in library.assets)

    @classmethod
    def from_sources(cls, sources: Mapping[str, bytes], settings: Settings) -> Self:
        library = Library(sources, settings)
        if broken := [problem for problem in library.problems if problem.fatal]:
            more = f" (and {len(broken) - 1} more; `streamer rules check` lists them)" if len(broken) > 1 else ""
            raise SettingsError(f"{broken[0]}{more}")
        return cls(library, settings)

    def __len__(self) -> int:
        return len(self._sigma)

    @property
    def vendor_fields(self) -> tuple[str, ...]:
        """What the parsers must extract for these rules alone."""
        return self._sigma.vendor_fields

    def fresh(self) -> Self:
        """The same rules for another engine, with nothing remembered."""
        twin = copy.copy(self)
        twin._sigma = copy.copy(self._sigma)
        twin._sigma.restore({})
        return twin

    def match(self, events: pl.DataFrame, clock: NDArray[np.int64]) -> pl.DataFrame:
        """A row of `HITS` for each event and each rule or list that it matches. `clock` is the stream's time in µs."""
        if events.is_empty():
            return _NO_HITS
        hits = list(self._sigma.match(events, clock))
        for listed, found in indicators.match(self._lists, events):
            found = found.with_columns_seq(detector=pl.lit("indicator"), subject=pl.lit(listed.name), observed=1.0)
            hits.append(pl.concat([_NO_HITS, found], how="diagonal_relaxed"))
        if not hits:
            return _NO_HITS
        return pl.concat(hits).sort("row", maintain_order=True)

    def snapshot(self) -> dict[str, Any]:
        return {"correlations": self._sigma.snapshot()}

    def restore(self, tree: Mapping[str, Any]) -> None:
        """A correlation that is new or has changed starts afresh."""
        self._sigma.restore(tree["correlations"])

    def table_stats(self) -> TableStats:
        return self._sigma.table_stats()

    def suppression(self, entity: str, finding: Finding) -> str | None:
        """The reason, if the finding is suppressed."""
        return self._suppressions.reason(entity, finding)

    def asset(self, entity: str) -> Asset | None:
        return self._assets.find(entity)
