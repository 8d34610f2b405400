"""One engine behind its stream of messages. What comes out depends on that stream alone, so it can be recomputed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import numpy.typing as npt
import polars as pl

from streamer.alerts import Alert, Verdict
from streamer.config import Settings
from streamer.engine import Engine, Result
from streamer.frames import dropped
from streamer.kafka.messages import EVERYTHING, NOTHING, ORDER, RECEIVED, Message
from streamer.kafka.ordering import WaitingRoom
from streamer.rules import RuleSet
from streamer.state import Tree

REMEMBERED_IDS = 10_000
_AT_ONCE = 50_000  # events; a few megabytes of messages may hold many times as many


@dataclass
class Output:
    alerts: list[Alert] = field(default_factory=list)
    unknown_verdicts: list[Verdict] = field(default_factory=list)
    received: list[npt.NDArray[np.int64]] = field(default_factory=list)  # of the events that were scored
    last_result: Result | None = None


def first_snapshot(engine: Tree | None, born: float) -> Tree:
    """The state of a shard that has read nothing. `born` is when the service first started."""
    return {"engine": engine, "offset": 0, "born": born, "waiting": None, "verdicts": [], "idle": False, "sent": []}


class Shard:
    def __init__(self, settings: Settings, rules: RuleSet, number: int, count: int, snapshot: Tree) -> None:
        self.engine = Engine(settings, rules, shard=number, shards=count, state=snapshot["engine"])
        self.offset: int = snapshot["offset"]  # of the next message
        self.waiting = WaitingRoom(snapshot["waiting"])
        self._born: float = snapshot["born"]
        self._verdicts = [Verdict.model_validate_json(text) for text in snapshot["verdicts"]]
        self._idle: bool = snapshot["idle"]  # no event has come since the last pulse
        self._sent = dict.fromkeys(snapshot["sent"])
        self._backlog_seconds = settings.kafka.backlog_seconds

    def snapshot(self) -> Tree:
        self._sent = dict.fromkeys(list(self._sent)[-REMEMBERED_IDS:])
        return first_snapshot(self.engine.snapshot(), self._born) | {
            "offset": self.offset,
            "waiting": self.waiting.events,
            "verdicts": [verdict.to_json() for verdict in self._verdicts],
            "idle": self._idle,
            "sent": list(self._sent),
        }

    def is_new(self, identity: str) -> bool:
        """True only the first time: what a recomputation raises again must not be sent again."""
        known = identity in self._sent
        self._sent[identity] = None
        return not known

    def apply(self, messages: Iterable[Message], now: float) -> Output:
        """`now` decides only which alerts are marked as backlog."""
        output = Output()
        due: list[pl.DataFrame] = []  # the engine's cost per call is paid once for a run of messages
        for message in messages:
            self._verdicts += message.verdicts
            if self._verdicts and message.horizon not in (NOTHING, EVERYTHING):
                self._score(due, output, now)
                self._hand_over_verdicts(message.horizon)
            if (events := self.waiting.admit(message.events, message.horizon)) is not None:
                due.append(events)
                self._idle = False
                if sum(map(len, due)) >= _AT_ONCE:
                    self._score(due, output, now)
            if self._verdicts and message.horizon == EVERYTHING:
                self._score(due, output, now)
                self._hand_over_verdicts(EVERYTHING)
            if message.pulse:
                self._score(due, output, now)
                if self._idle and self.engine.clock:
                    output.alerts += self.engine.tick(self.engine.clock + timedelta(seconds=message.pulse))
                self._idle = True
        self._score(due, output, now)
        output.unknown_verdicts = self.engine.take_unknown_verdicts()
        return output

    def _hand_over_verdicts(self, horizon: int) -> None:
        """On a backlog a verdict waits for its time. Otherwise it holds at once, whatever time the logs are from."""
        verdicts, self._verdicts, clock = self._verdicts, [], self.engine.clock
        for verdict in verdicts:
            if verdict.timestamp.timestamp() * 1e6 > horizon:
                self._verdicts.append(verdict)
            elif horizon == EVERYTHING and clock and clock < verdict.timestamp:
                self.engine.add_verdict(verdict.model_copy(update={"timestamp": clock}))
            else:
                self.engine.add_verdict(verdict)

    def _score(self, due: list[pl.DataFrame], output: Output, now: float) -> None:
        if not due:
            return
        events = pl.concat(due, how="diagonal", rechunk=True)
        due.clear()
        received = events[RECEIVED].to_physical().to_numpy()
        output.received.append(received)
        # The backlog ends at the first fresh record, so one shipper's slow clock cannot mark everybody's alerts.
        fresh = received >= max(self._born, now - self._backlog_seconds) * 1e6
        cut = int(fresh.argmax()) if fresh.any() else len(events)
        events = dropped(events, ORDER, RECEIVED)
        for some, backlog in ((events[:cut], True), (events[cut:], None)):
            for part in some.iter_slices(2 * _AT_ONCE):
                output.last_result = self.engine.process(part)
                for alert in output.last_result.alerts:
                    details = alert.streamer.model_copy(update={"backlog": backlog})
                    output.alerts.append(alert.model_copy(update={"streamer": details}))
