"""The life of incidents: when one opens, when it is worth another alert, and when it ends."""

import copy
import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

import polars as pl
from pydantic import BaseModel

from streamer.alerts import Alert, Asset, Verdict
from streamer.detectors._baseline import CONFIRMED
from streamer.features.layout import WINDOW_SECONDS
from streamer.incidents.budget import Budget
from streamer.incidents.clues import LEARNERS_FAMILY, Lead
from streamer.incidents.secrets import Masker
from streamer.incidents.story import Clue, Incident, Story, risk_of
from streamer.incidents.telling import LookBack, digest, severity_of, tell
from streamer.incidents.wording import LONGEST_LINE, shortened
from streamer.kernels.maths import DAY, HOUR, MINUTE

_QUIET = 6 * HOUR
_LASTING = 3 * DAY
# The pause between major news, by the day's alerts so far. Minor news waits longer, and leaves the last ones spare.
_PAUSES = tuple(MINUTE * minutes for minutes in (0, 1, 2, 4, 4, 4, 4, 4, 4, 8, 8, 8))
_MINOR_PAUSE, _RESERVED = 30 * MINUTE, 7
_MINOR, _MAJOR, _ALIVE = 0.35, 0.6, 0.7  # shares of the threshold: news, and a risk that keeps an incident open
_OUTDO = 1.2
_FORGOTTEN, _RELEVANT = 0.5, 1.7  # nats: below these, a clue leaves its story, or stays out of a new incident
_BY_CRITICALITY = {1: 0.85, 2: 1.0, 3: 1.15, 4: 1.3}
_OPEN_DOUBT, _CLOSED_DOUBT = 0.75, 0.3
_MAX_STORIES = 20_000
_MAX_CLOSED = 2000
_ACCEPTED = "This has lasted for days with no verdict, so it is now accepted as normal for this host."


class Moment(NamedTuple):
    now: float
    time: datetime
    look_back: LookBack


class Doubt(NamedTuple):
    model: str
    habit: int
    doubt: float
    overrule: bool


class Ledger(BaseModel):
    """All that triage remembers."""

    stories: dict[str, Story] = {}  # by entity, the longest untouched first
    closed: dict[str, Story] = {}  # by incident, for verdicts that come later
    deadlines: list[tuple[float, str, bool]] = []  # a heap: when, which entity, and whether to see if it is quiet
    doubts: list[Doubt] = []  # for the baselines, at the next chapter
    opened: list[float] = []  # in the last day
    held_back: int = 0
    verdicts: dict[str, int] = {}
    budget: Budget = Budget()
    day: int = 0

    def fork(self) -> "Ledger":
        """A copy that shares nothing, and leaves out the closed incidents."""
        return Ledger.model_validate(self.model_dump(exclude={"closed"}))


class Triage:
    def __init__(
        self, budget: float, shard: int, shards: int, masker: Masker, asset: Callable[[str], Asset | None]
    ) -> None:
        self.budget, self.shard, self.shards, self.asset = budget, shard, shards, asset
        self.masker = masker
        self._alerts: list[Alert] = []
        self.restore({})

    def snapshot(self) -> dict[str, Any]:
        saved = self.ledger.model_dump(mode="json", exclude_defaults=True)
        stories = [*saved.get("stories", {}).values(), *saved.get("closed", {}).values()]
        clues = [clue for story in stories for clue in story.get("clues", {}).values() if "lines" in clue]
        lines = iter(self.masker.lines([line for clue in clues for line in clue["lines"]]))
        for clue in clues:
            clue["lines"] = list(islice(lines, len(clue["lines"])))
        return saved

    def fork(self) -> "Triage":
        twin = copy.copy(self)
        twin.ledger, twin._alerts = self.ledger.fork(), []
        return twin

    def take_alerts(self) -> list[Alert]:
        alerts, self._alerts = self._alerts, []
        return self._masked(alerts)

    def restore(self, saved: dict[str, Any]) -> None:
        self.ledger = Ledger.model_validate(saved)
        self.threshold = self.ledger.budget.threshold(self.budget, self.shards)

    def review(self, now: float, entities: int) -> None:
        """Housekeeping, at fixed points of the stream."""
        ledger = self.ledger
        if ledger.day and int(now / DAY) != ledger.day:
            ledger.budget.close_day()
        ledger.day, ledger.budget.entities = int(now / DAY), entities
        self.threshold = ledger.budget.threshold(self.budget, self.shards)
        ledger.opened = [time for time in ledger.opened if now - time < DAY]
        for entity, story in list(ledger.stories.items()):
            if not story.incident:
                story.accepted = {kind: until for kind, until in story.accepted.items() if until > now}
                story.clues = {kind: clue for kind, clue in story.clues.items() if clue.unaided(now) > _FORGOTTEN}
                if not story.clues and not story.accepted:
                    del ledger.stories[entity]

    def take(self, lead: Lead, moment: Moment) -> None:
        stories, now = self.ledger.stories, moment.now
        story = stories.pop(lead.entity, None) or Story(entity=lead.entity, began=now // WINDOW_SECONDS)
        stories[lead.entity] = story
        if len(stories) > _MAX_STORIES:
            self._make_room()
        if story.accepted.get(lead.kind, 0) > now:
            return
        story.add(lead.kind, lead.clue)
        asset = self.asset(story.entity)
        importance = _BY_CRITICALITY[asset.criticality] if asset else 1.0
        unaided = importance * risk_of(story.clues.values(), lambda clue: clue.unaided(now))
        taught = any(clue.factor != 1 for clue in story.clues.values())
        risk = importance * _weight(story.clues.values(), now) if taught else unaided
        incident = story.incident
        if not (incident and incident.confirmed):
            self.ledger.budget.note(story.entity, unaided)
        worthy = risk >= self.threshold or lead.clue.urgent
        if incident is None:
            if not worthy and unaided < self.threshold:
                return
            incident = self._open(story, moment, held_back=not worthy)
        elif not worthy and (unaided if incident.held_back else risk) < _ALIVE * self.threshold:
            return
        elif incident.held_back and worthy:
            incident.held_back, incident.severity, incident.told = False, 0, []
            self.ledger.opened.append(now)
        elif lead.clue.family == LEARNERS_FAMILY and not worthy:
            return
        incident.active, incident.end, incident.risk = now, moment.time, max(incident.risk, risk)
        if not incident.held_back:
            self._doubt([lead.clue], _OPEN_DOUBT)
        if incident.confirmed:
            self._doubt([lead.clue], CONFIRMED)
        self._tell_news(story, incident, moment)

    def next_deadline(self) -> float:
        return self.ledger.deadlines[0][0] if self.ledger.deadlines else math.inf

    def meet_deadline(self, moment: Moment) -> None:
        deadline, entity, listening = heapq.heappop(self.ledger.deadlines)
        story = self.ledger.stories.get(entity)
        if not story or not (incident := story.incident):
            return
        if not listening:
            if deadline == incident.due:
                incident.due = None
                self._tell_news(story, incident, moment)
        elif moment.now - incident.active >= _QUIET:
            self._close(story, incident, _CLOSED_DOUBT)
        elif moment.now - incident.opened >= _LASTING and self._may_accept(story, incident, moment.now):
            self._send(story, incident, [], moment).streamer.notes.append(_ACCEPTED)
            self._close(story, incident, 0.0)
            accepted = dict.fromkeys(story.clues, moment.now + _LASTING)
            self.ledger.stories[entity] = Story(entity=entity, began=moment.now, accepted=accepted)
        else:
            heapq.heappush(self.ledger.deadlines, (incident.active + _QUIET, entity, True))

    def flush(self, moment: Moment) -> None:
        """Send the news that is waiting for its pause to end."""
        for story in self.ledger.stories.values():
            if (incident := story.incident) and incident.due and len(incident.sent) < len(_PAUSES):
                self._send(story, incident, self._news(story, incident, moment.now), moment)

    def judge(self, verdict: Verdict, moment: Moment) -> tuple[Alert, pl.DataFrame] | None:
        """Apply a verdict. Gives the incident as it stands and its events, or None if it is unknown."""
        ledger = self.ledger
        still_open = (one for one in ledger.stories.values() if one.incident and one.incident.id == verdict.incident)
        story = ledger.closed.get(verdict.incident) or next(still_open, None)
        if not story or not (incident := story.incident):
            return None
        ledger.verdicts = dict(Counter(ledger.verdicts) + Counter([verdict.verdict]))
        incident.confirmed = verdict.verdict == "true_positive"
        if incident.confirmed:
            ledger.budget.exempt(story.entity, int(moment.now / DAY) - int(incident.opened / DAY))
        if verdict.verdict == "false_positive" and verdict.incident not in ledger.closed:
            self._close(story, incident, 0.0)
        clues = sorted(story.clues.values(), key=lambda clue: -clue.unaided(clue.now))
        self._doubt(clues, CONFIRMED if incident.confirmed else 0.0, overrule=True)
        events = pl.DataFrame([clue.event for clue in clues if clue.event], infer_schema_length=None)
        return self._masked([tell(story, incident, clues, moment.time, None, lambda _: [])])[0], events

    def _masked(self, alerts: list[Alert]) -> list[Alert]:
        lines = iter(self.masker.lines([line for alert in alerts for line in alert.streamer.evidence]))
        for told in (alert.streamer for alert in alerts):
            told.evidence = [shortened(line, LONGEST_LINE) for line in islice(lines, len(told.evidence))]
        return alerts

    def _open(self, story: Story, moment: Moment, held_back: bool) -> Incident:
        now = moment.now
        story.clues = {
            kind: clue for kind, clue in story.clues.items() if clue.unaided(now) > _RELEVANT or clue.now == now
        }
        weighty = [clue.finding.time for clue in story.clues.values() if clue.unaided(now) >= _MINOR * self.threshold]
        story.incident = Incident(
            id=f"{self.shard}-{digest(story.entity, story.began)}",
            opened=now,
            active=now,
            start=min(weighty, default=moment.time),
            end=moment.time,
            held_back=held_back,
        )
        heapq.heappush(self.ledger.deadlines, (now + _QUIET, story.entity, True))
        self.ledger.held_back += held_back
        if not held_back:
            self.ledger.opened.append(now)
            self._doubt(list(story.clues.values()), _OPEN_DOUBT)
        return story.incident

    def _close(self, story: Story, incident: Incident, doubt: float) -> None:
        ledger = self.ledger
        self._doubt(list(story.clues.values()), doubt)
        ledger.closed[incident.id] = ledger.stories.pop(story.entity)
        if len(ledger.closed) > _MAX_CLOSED:
            del ledger.closed[next(iter(ledger.closed))]

    def _make_room(self) -> None:
        oldest = next(iter(self.ledger.stories.values()))
        if oldest.incident:
            self._close(oldest, oldest.incident, _CLOSED_DOUBT)
        else:
            del self.ledger.stories[oldest.entity]

    def _may_accept(self, story: Story, incident: Incident, now: float) -> bool:
        ruled = any(clue.urgent for clue in story.clues.values())
        room = sum(now - time < DAY for time in incident.sent) < len(_PAUSES)
        return room and not (incident.confirmed or incident.held_back or ruled)

    def _news(self, story: Story, incident: Incident, now: float) -> list[str]:
        return [
            kind
            for kind, clue in story.clues.items()
            if kind not in incident.told
            and (clue.urgent or (clue.strength(now) >= _MINOR * self.threshold and clue.family != LEARNERS_FAMILY))
        ]

    def _due(self, story: Story, incident: Incident, news: list[str], now: float) -> float:
        """When the next alert may go out."""
        sent = incident.sent
        graver = severity_of(incident.risk, story.clues.values()) > incident.severity
        if (incident.held_back and incident.alerts) or not (news or graver):
            return math.inf
        if len(sent) >= len(_PAUSES):
            return sent[0] + DAY + 1
        spare = len(sent) < len(_PAUSES) - _RESERVED
        fresh = [story.clues[kind] for kind in news]
        if not sent or not incident.severity or (spare and any(clue.urgent for clue in fresh)):
            return now
        if graver or self._is_major(fresh, now):
            outdoes = _weight(fresh, now) >= _OUTDO * (incident.to_outdo or math.inf)
            return now if outdoes else incident.major + _PAUSES[len(sent)]
        return sent[-1] + _MINOR_PAUSE if spare else math.inf

    def _is_major(self, news: list[Clue], now: float) -> bool:
        return _weight(news, now) >= _MAJOR * self.threshold or any(clue.urgent for clue in news)

    def _tell_news(self, story: Story, incident: Incident, moment: Moment) -> None:
        incident.sent = [time for time in incident.sent if moment.now - time < DAY]
        news = self._news(story, incident, moment.now)
        due = self._due(story, incident, news, moment.now)
        if due <= moment.now:
            self._send(story, incident, news, moment)
        elif due < (incident.due or math.inf):
            incident.due = due
            heapq.heappush(self.ledger.deadlines, (due, story.entity, False))

    def _send(self, story: Story, incident: Incident, news: list[str], moment: Moment) -> Alert:
        def order(kind: str) -> tuple[bool, float]:
            return kind not in news, -story.clues[kind].strength(moment.now)

        kinds = sorted(story.clues, key=order)
        strong = [kind for kind in kinds if story.clues[kind].strength(moment.now) >= _MINOR * self.threshold]
        incident.told = list(dict.fromkeys(incident.told + news + strong))[-500:]
        severity = severity_of(incident.risk, story.clues.values())
        fresh = [story.clues[kind] for kind in news]
        if severity > incident.severity or self._is_major(fresh, moment.now):
            after_lull = incident.alerts and moment.now - incident.major >= _PAUSES[-1]
            incident.major, incident.to_outdo = moment.now, _weight(fresh, moment.now) if after_lull else None
        incident.severity = max(incident.severity, severity)
        incident.alerts += 1
        incident.due = None
        incident.sent.append(moment.now)
        clues = [story.clues[kind] for kind in kinds]
        self._alerts.append(tell(story, incident, clues, moment.time, self.asset(story.entity), moment.look_back))
        return self._alerts[-1]

    def _doubt(self, clues: list[Clue], doubt: float, overrule: bool = False) -> None:
        self.ledger.doubts += [
            Doubt(clue.finding.detector, habit, doubt, overrule) for clue in clues for habit in clue.habits
        ]


def _weight(clues: Iterable[Clue], now: float) -> float:
    return risk_of(clues, lambda clue: clue.strength(now))
