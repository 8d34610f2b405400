"""Works through a stretch's signals in the order of the stream: suppressions, then verdicts, then triage."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from streamer.config import Settings
from streamer.ensemble import Heard
from streamer.incidents.clues import LEARNERS_FAMILY, Clues, Lead, Sighting
from streamer.incidents.hits import Hits
from streamer.incidents.recent import Recent
from streamer.incidents.secrets import Masker
from streamer.incidents.triage import Moment, Triage
from streamer.kernels import Array, Record
from streamer.learners.model import Model
from streamer.learners.signals import NAME
from streamer.models import LEARNERS
from streamer.rules import RuleSet
from streamer.teaching.teacher import Teacher

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LOOK_BACK = 40  # events for each finding


def as_time(stamp: int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(stamp))


class Stretch(NamedTuple):
    """Events between two cuts of the stream; a tick is a stretch with a time and no text."""

    first: int  # the number of its first event
    times: Array
    text: pl.DataFrame
    views: Array
    rows: Array  # of each observation's event
    hits: pl.DataFrame | None = None
    probabilities: Mapping[str, Array] = {}


class Desk:
    def __init__(self, settings: Settings, rules: RuleSet, shard: int, shards: int) -> None:
        self.settings, self.rules = settings, rules
        self.masker = Masker(settings.mask_secrets)
        self.triage = Triage(
            settings.detection.budget, shard, shards, self.masker, lambda entity: self.rules.asset(entity)
        )
        self.clues, self.recent = Clues(self.masker), Recent()
        self.hits, self.teacher = Hits(settings.detection.table_scale), Teacher(settings)
        self.findings: Counter[str] = Counter()
        self.suppressed = 0

    def fork(self) -> None:
        """Make a shallow copy independent of its original, in all that closing windows can change."""
        self.triage, self.findings = self.triage.fork(), self.findings.copy()
        self.teacher = Teacher(self.settings, self.teacher.snapshot())

    def moment(self, now: float, stamp: int, event: int) -> Moment:
        return Moment(float(now), as_time(stamp), lambda pattern: self.recent.matching(pattern, event, _LOOK_BACK))

    def work(self, stretch: Stretch, heard: Heard) -> Array:
        """Gives the surprise that rules have for each observation."""
        if stretch.text.height:
            self.recent.add(stretch.first, stretch.views, stretch.text)
        ruled, hits = self._fold_hits(stretch)
        items: list[tuple[int, Model | None, Any]] = [(index, None, None) for index in heard.introductions.tolist()]
        for model, signals in heard.signals:
            if len(signals):
                items += zip(signals["index"].tolist(), repeat(model), signals, strict=False)
        items = sorted(items + hits, key=itemgetter(0))
        rows = stretch.rows[[item[0] for item in items]]
        columns = dict(zip(stretch.text.columns, stretch.text.get_columns(), strict=True))
        stamps = stretch.times["stamp"][rows].tolist()
        for (index, source, signal), row, stamp in zip(items, rows.tolist(), stamps, strict=True):
            view = stretch.views[index]
            if source is None or (source is not self.hits and signal["measure"] == NAME):
                self.clues.introduce(int((signal if source else view)["entity"]), view, columns, row)
                continue
            self._meet_deadlines(stretch, row)
            text = dict(zip(columns, stretch.text.row(row), strict=True)) if columns else {}
            if lead := self._lead(source, signal, Sighting(view, text, as_time(stamp))):
                self._take(lead, stretch, row)
        self._meet_deadlines(stretch, len(stretch.times) - 1)
        return ruled

    def _fold_hits(self, stretch: Stretch) -> tuple[Array, list[tuple[int, Model | None, Any]]]:
        ruled = np.zeros(len(stretch.views), np.float32)
        if stretch.hits is None or stretch.hits.is_empty():
            return ruled, []
        assigned = self.hits.assign(stretch.hits, stretch.views, stretch.rows, stretch.text["device"].to_numpy())
        surprises, signals = self.hits.observe(assigned)
        np.maximum.at(ruled, assigned["view"], surprises)
        told = assigned[signals["index"]]
        described = (stretch.hits.row(hit, named=True) for hit in told["hit"].tolist())
        hits = zip(described, signals["surprise"].tolist(), strict=True)
        return ruled, [(index, self.hits, hit) for index, hit in zip(told["view"].tolist(), hits, strict=True)]

    def _lead(self, model: Model, signal: Record, sighting: Sighting) -> Lead | None:
        if model is self.hits:
            return self.clues.of_hit(signal[0], signal[1], sighting)
        family = LEARNERS_FAMILY if type(model) in LEARNERS else model.name
        return self.clues.of_signal(model, family, self.settings.detection.weights[model.name], signal, sighting)

    def _take(self, lead: Lead, stretch: Stretch, row: int) -> None:
        entity, _, clue = lead
        if self.rules.suppression(entity, clue.finding) is not None:
            self.suppressed += 1
            return
        self.findings[clue.finding.detector] += 1
        chances = [float(one[row]) for one in stretch.probabilities.values() if clue.event and one[row] >= 0]
        clue.factor, clue.note = self.teacher.weigh(
            entity, clue.finding, sum(chances) / len(chances) if chances else None
        )
        self.triage.take(lead, self._moment_at(stretch, row))

    def _meet_deadlines(self, stretch: Stretch, row: int) -> None:
        nows = stretch.times["now"]
        while len(nows) and (deadline := self.triage.next_deadline()) <= nows[row]:
            self.triage.meet_deadline(self._moment_at(stretch, int(nows.searchsorted(deadline))))

    def _moment_at(self, stretch: Stretch, row: int) -> Moment:
        event = stretch.first + (row if stretch.text.height else -1)
        return self.moment(stretch.times["now"][row], stretch.times["stamp"][row], event)

    def snapshot(self) -> dict[str, Any]:
        return {
            "triage": self.triage.snapshot(),
            "names": self.clues.snapshot(),
            "recent": self.recent.snapshot(self.masker),
            "teacher": self.teacher.snapshot(),
            "rules": self.rules.snapshot(),
            "findings": dict(self.findings),
            "suppressed": self.suppressed,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.triage.restore(saved["triage"])
        self.clues.restore(saved["names"])
        self.recent.restore(saved["recent"])
        self.rules.restore(saved["rules"])
        self.teacher = Teacher(self.settings, saved["teacher"])
        self.findings, self.suppressed = Counter(saved["findings"]), saved["suppressed"]
