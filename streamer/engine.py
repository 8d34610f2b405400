"""The engine: batches of events and verdicts in, scores and alerts out. It does no I/O and reads no wall clock.

Its results depend on the order of its inputs alone. Kernels take a stretch of events at a time, so whatever flows back
to them (verdicts, doubts, peer groups) does so at points that the stream itself fixes, never at the end of a batch.
"""

import bisect
import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from streamer import rules as rule_files
from streamer.alerts import Alert, Verdict
from streamer.config import Settings
from streamer.detectors._baseline import Detector
from streamer.detectors.silence import Silence
from streamer.ensemble import Ensemble
from streamer.errors import StateError
from streamer.events import REQUIRED
from streamer.features.addresses import endpoints
from streamer.features.clock import MICROS, TICK, Clock
from streamer.features.columns import Columns, Facts
from streamer.features.layout import OBSERVATION, WINDOW_SECONDS
from streamer.features.observer import Observer, local_hours
from streamer.incidents.clues import TEXT_COLUMNS
from streamer.incidents.desk import Desk, Stretch, as_time
from streamer.kernels import Array, table
from streamer.kernels.maths import DAY, HOUR
from streamer.kernels.stateful import Stateful
from streamer.learners.association import Association, MinedRule
from streamer.learners.drift import Drift
from streamer.learners.kmeans import KMeans
from streamer.portrait import Portrait, draw
from streamer.rules import RuleSet
from streamer.scores import Scored
from streamer.stats import Stats, TableStats

_CHAPTER = 12 * HOUR  # less than a peak waits before it joins a baseline
_FIRST_CHAPTERS = np.array([0.125, 0.25, 0.5, 1, 2, 4, 8, 14, 22]) * HOUR  # of age; a young site changes fast

_LONGEST_STRETCH = 8192  # events whose observations stay in the processor's cache
_NO_TEXT = pl.DataFrame()


@dataclass(frozen=True)
class Result:
    alerts: list[Alert]
    _scored: list[Scored]

    @cached_property
    def scores(self) -> pl.DataFrame:
        """A row for each event: `score`, and each model's surprise or each classifier's probability."""
        return pl.concat([part.frame() for part in self._scored], how="diagonal")


class Engine:
    def __init__(
        self,
        settings: Settings,
        rules: RuleSet | None = None,
        *,
        shard: int = 0,
        shards: int = 1,
        state: dict[str, Any] | None = None,
    ) -> None:
        self.settings, self.shard, self.shards = settings, shard, shards
        self._columns, self._clock = Columns(settings), Clock()
        self._observer = Observer(settings.detection.table_scale, shard, shards)
        self._ensemble = Ensemble(settings.detection)
        self._desk = Desk(settings, (rule_files.load(settings) if rules is None else rules).fresh(), shard, shards)
        self._chapter = 0
        self._verdicts: list[Verdict] = []  # not yet due, earliest first
        self._unknown_verdicts: list[Verdict] = []
        self._sent_early: list[str] = []  # ids of the alerts that `finish` gave
        self._switched_off: dict[str, Any] = {}  # what models with no weight had learned
        self._load_kernels()
        if state is not None:
            self._restore(state)

    @property
    def clock(self) -> datetime | None:
        return None if self._clock.stamp is None else as_time(self._clock.stamp)

    def process(self, events: pl.DataFrame, labels: pl.Series | None = None) -> Result:
        """Score each event, then learn from it. `labels` (true for an attack) also train the classifiers."""
        facts = self._columns.facts(events)
        times = self._clock.follow(facts.stamps, facts.sensors)
        hits = self._desk.rules.match(events, (times["now"] * MICROS).astype(np.int64))
        hours, chapters = local_hours(times["stamp"], self.settings.timezone), _chapters(times)
        text = facts.text[[name for name in facts.text.columns if name in TEXT_COLUMNS or name == "device"]]
        scored: list[Scored] = []
        start = 0
        while start < events.height or not scored:
            if events.height:
                self._arrive(times[start], int(chapters[start]))
            rows = slice(start, self._next_cut(times, chapters, start))
            chances = self._desk.teacher.score(
                events.slice(start, rows.stop - start), None if labels is None else labels[rows]
            )
            scored.append(self._work(facts._replace(text=text), times, hours, rows, hits, chances))
            start = rows.stop
        return Result(self._take_alerts(), scored)

    def tick(self, time: datetime) -> list[Alert]:
        """Let time pass with no event, so that windows close and waiting alerts go out."""
        if self._clock.stamp is None:
            return []
        times = self._clock.follow(np.array([_stamp(time)]), np.array([TICK]))
        self._arrive(times[0], int(_chapters(times)[0]))
        stretch = self._idle(times)
        self._desk.work(stretch, self._ensemble.listen(stretch.views))
        return self._take_alerts()

    def finish(self) -> list[Alert]:
        """The alerts that closing the open windows would give. Nothing else changes, so the stream may still go on."""
        if self._clock.stamp is None:
            return []
        desk, parts = self._desk, self._ensemble.window_parts()
        saved = [part.snapshot() for part in parts]
        self._desk = copy.copy(desk)
        try:
            self._desk.fork()
            times = self._clock.times()
            stretch = self._idle(times)
            stretch.views["now"] += WINDOW_SECONDS
            self._desk.work(stretch, self._ensemble.close_windows(stretch.views)[1])
            self._desk.triage.flush(self._desk.moment(times["now"][0], times["stamp"][0], stretch.first - 1))
            alerts = self._take_alerts()
        finally:
            self._desk = desk
            for part, before in zip(parts, saved, strict=True):
                part.restore(before)
        self._sent_early = [*self._sent_early, *(alert.event.id for alert in alerts)][-10_000:]
        return alerts

    def add_verdict(self, verdict: Verdict) -> None:
        """It takes effect when the stream reaches its time; at once if that is past."""
        bisect.insort(self._verdicts, verdict, key=lambda one: one.timestamp)
        if self._clock.stamp is not None:
            self._apply_verdicts(self._clock.times()[0])

    def take_unknown_verdicts(self) -> list[Verdict]:
        unknown, self._unknown_verdicts = self._unknown_verdicts, []
        return unknown

    def set_rules(self, rules: RuleSet) -> None:
        remembered = self._desk.rules.snapshot()
        self._desk.rules = rules.fresh()
        self._desk.rules.restore(remembered)

    def association_rules(self) -> list[MinedRule]:
        miner = self._ensemble.find(Association)
        return list(miner.rules(self._desk.clues.names)) if miner else []

    def portrait(self, host: str) -> Portrait | None:
        """What has been learned about a home host or device, if this shard knows it."""
        key = int(endpoints(pl.Series([host]), self._columns.home, self._columns.pools)["key"][0])
        known = table.lookup(self._observer.hosts, key)
        return None if known is None else draw(host, known, self._clock.times()[0], self._ensemble, self._desk)

    def stats(self) -> Stats:
        counts, clock, triage = self._observer.counts[0], self._clock.state[0], self._desk.triage
        silence, drift = self._ensemble.find(Silence), self._ensemble.find(Drift)
        tables = {
            f"{owner}.{name}": TableStats(len(table.used(one)), len(one.rows), table.evictions(one))
            for owner, part in self._parts().items()
            for name, one in part.tables.items()
        }
        return Stats(
            clock=self.clock,
            events=int(counts["events"]),
            home_events=int(counts["home"]),
            late_events=int(counts["late"]),
            duplicate_events=int(counts["duplicates"]),
            findings=dict(self._desk.findings),
            suppressed=self._desk.suppressed,
            held_back=triage.ledger.held_back,
            verdicts=dict(triage.ledger.verdicts),
            drifts=int(drift.drifts["count"][0]) if drift else 0,
            entities=len(table.used(self._observer.hosts)),
            open_incidents=sum(
                bool(one.incident and not one.incident.held_back) for one in triage.ledger.stories.values()
            ),
            incidents_last_day=sum(bool(clock["now"] - time < DAY) for time in triage.ledger.opened),
            budget=self.settings.detection.budget / self.shards,
            threshold=triage.threshold,
            warm_up=min(1.0, float(clock["age"]) / DAY),
            silent_sources=silence.silent_sources() if silence else 0,
            tables=tables | {"correlations": self._desk.rules.table_stats()},
        )

    def snapshot(self) -> dict[str, Any]:
        return {
            "shard": self.shard,
            "shards": self.shards,
            "parts": self._switched_off | {name: part.snapshot() for name, part in self._parts().items()},
            "desk": self._desk.snapshot(),
            "chapter": self._chapter,
            "verdicts": [verdict.to_json() for verdict in self._verdicts],
            "sent_early": list(self._sent_early),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        if (state["shard"], state["shards"]) != (self.shard, self.shards):
            raise StateError(
                f"the saved state is split in {state['shards']} shards, not {self.shards}; keep that number, "
                "or start afresh and warm up on captured logs"
            )
        parts = self._parts()
        for name, saved in state["parts"].items():
            if name in parts:
                parts[name].restore(saved)
            else:
                self._switched_off[name] = saved
        self._desk.restore(state["desk"])
        self._chapter, self._sent_early = state["chapter"], list(state["sent_early"])
        self._verdicts = [Verdict.model_validate_json(verdict) for verdict in state["verdicts"]]

    def _parts(self) -> dict[str, Stateful]:
        return {"clock": self._clock, "observer": self._observer, "hits": self._desk.hits, **self._ensemble.parts()}

    def _load_kernels(self) -> None:
        """Now, so that the first events do not wait for it."""
        self.process(pl.DataFrame(schema=REQUIRED))
        self._desk.hits.observe(self._desk.hits.nothing())
        table.lookup(self._observer.hosts, 0)
        table.load(self._observer.hosts, table.save(self._observer.hosts))

    def _next_cut(self, times: Array, chapters: Array, start: int) -> int:
        stop = min(start + _LONGEST_STRETCH, len(times))
        if stop > start:
            stop = min(stop, int(chapters.searchsorted(chapters[start], "right")))
        if self._verdicts:
            due = np.flatnonzero(times["stamp"][start:stop] >= _stamp(self._verdicts[0].timestamp))
            stop = start + int(due[0]) if len(due) else stop
        return stop

    def _arrive(self, time: np.void, chapter: int) -> None:
        """Do what is due before the event at this time."""
        self._apply_verdicts(time)
        if chapter == self._chapter:
            return
        self._chapter = chapter
        triage = self._desk.triage
        triage.review(float(time["now"]), int(self._observer.counts["entities"][0]))
        for doubt in triage.ledger.doubts:
            if isinstance(model := self._ensemble.models.get(doubt.model), Detector):
                model.doubt(doubt.habit, doubt.doubt, doubt.overrule)
        triage.ledger.doubts.clear()
        if kmeans := self._ensemble.find(KMeans):
            for entity, group in kmeans.regrouped.items():
                self._observer.set_group(entity, group)
            kmeans.regrouped.clear()

    def _apply_verdicts(self, time: np.void) -> None:
        while self._verdicts and _stamp(self._verdicts[0].timestamp) <= time["stamp"]:
            verdict = self._verdicts.pop(0)
            if judged := self._desk.triage.judge(verdict, self._desk.moment(time["now"], time["stamp"], 0)):
                self._desk.teacher.learn(verdict, *judged)
            else:
                self._unknown_verdicts = [*self._unknown_verdicts[-999:], verdict]

    def _work(
        self, facts: Facts, times: Array, hours: Array, rows: slice, hits: pl.DataFrame, chances: dict[str, Array]
    ) -> Scored:
        first = int(self._observer.counts["events"][0])
        views = self._observer.observe(facts, times, hours, rows)
        if hits.height:
            begin, end = hits["row"].to_numpy().searchsorted([rows.start, rows.stop]).tolist()
            hits = hits.slice(begin, end - begin)
            hits = hits.with_columns_seq(hits["row"] - rows.start) if end > begin else hits
        text = facts.text.slice(rows.start, rows.stop - rows.start)
        stretch = Stretch(first, times[rows], text, views, views["event"] - first, hits, chances)
        heard = self._ensemble.listen(views)
        ruled = self._desk.work(stretch, heard)
        surprises = heard.surprises | {"score": heard.surprises["score"] + ruled, "rules": ruled}
        return Scored(rows.stop - rows.start, stretch.rows, surprises, chances)

    def _idle(self, times: Array) -> Stretch:
        views = np.zeros(1, OBSERVATION)
        views["now"], views["age"] = times["now"], times["age"]
        views["hour"] = local_hours(times["stamp"], self.settings.timezone)
        return Stretch(int(self._observer.counts["events"][0]), times, _NO_TEXT, views, np.zeros(1, np.int64))

    def _take_alerts(self) -> list[Alert]:
        return [alert for alert in self._desk.triage.take_alerts() if alert.event.id not in self._sent_early]


def _stamp(time: datetime) -> int:
    return round(time.timestamp() * MICROS)


def _chapters(times: Array) -> Array:
    """A number for each time that never falls, and rises wherever the engine stops to take stock."""
    chapters: Array = (times["now"] / _CHAPTER).astype(np.int64) + _FIRST_CHAPTERS.searchsorted(times["age"])
    return chapters
