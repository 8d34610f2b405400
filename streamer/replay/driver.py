"""One pass of the engine over log files."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from streamer.alerts import Alert, Verdict
from streamer.config import Settings
from streamer.errors import StreamerError
from streamer.files import read_events
from streamer.formats import Parsed
from streamer.replay.overlap import read_ahead
from streamer.replay.shards import Scores, Shards
from streamer.replay.tally import Tally
from streamer.state import StateFolder, read

IDLE_SECONDS = 10
_LIVE = timedelta(days=1)  # wide enough for logs in any time zone


class InterruptedRunError(StreamerError):
    exit_status = 130


@dataclass(frozen=True)
class Job:
    settings: Settings
    paths: Sequence[str]
    state: Path | None = None
    save_state: bool = True
    shards: int | None = None
    verdicts: Sequence[Verdict] = ()
    extra: Sequence[str] = ()  # vendor fields to read
    labels: Callable[[pl.DataFrame], pl.Series] | None = None  # what the classifiers train on


@dataclass(frozen=True)
class Step:
    """What a batch, an idle spell or the end of input gave."""

    alerts: list[Alert]
    held: list[Alert]  # kept from the analysts by their verdicts
    events: pl.DataFrame = field(default_factory=pl.DataFrame)
    rejects: pl.DataFrame = field(default_factory=pl.DataFrame)
    scores: Scores = pl.DataFrame


Sink = Callable[[Step], None]
Progress = Callable[[int, int | None], None]


class Replay:
    def __init__(self, job: Job, shards: Shards) -> None:
        self.job = job
        self.shards = shards
        self.tally = Tally()
        self.alerts: list[Alert] = []
        self.held: list[Alert] = []
        self.seconds = 0.0
        self.failure: StreamerError | None = None  # why the input was not read to its end

    def run(self, sinks: Sequence[Sink] = (), progress: Progress | None = None) -> None:
        """A damaged input or Ctrl-C ends the run with a `failure`, and what was found until then stands."""
        start = time.monotonic()
        try:
            for step in self._steps(progress):
                self.alerts += step.alerts
                self.held += step.held
                for sink in sinks:
                    sink(step)
                del step  # or its events would be held while the next batch is scored
        except KeyboardInterrupt:
            self.failure = InterruptedRunError("interrupted")
        self.seconds = time.monotonic() - start
        if not self.tally.events:
            raise self.failure or StreamerError(self._why_nothing_was_read())

    def _steps(self, progress: Progress | None) -> Iterator[Step]:
        last_heard: tuple[float, datetime | None] = time.monotonic(), None
        merged = len(self.job.paths) > 1
        with closing(read_ahead(self._read(progress), IDLE_SECONDS, uneven=merged)) as batches:
            for parsed in batches:
                if parsed is None:
                    yield _step(self._idle(*last_heard))
                    continue
                self.tally.add(parsed)
                yield self._process(parsed)
                last_heard = time.monotonic(), self.shards.clock
        yield _step(self.shards.finish())

    def _read(self, progress: Progress | None) -> Iterator[Parsed]:
        extra = tuple(dict.fromkeys([*self.shards.vendor_fields, *self.job.extra]))
        try:
            yield from read_events(self.job.paths, self.job.settings, extra=extra, progress=progress)
        except StreamerError as error:
            self.failure = error

    def _process(self, parsed: Parsed) -> Step:
        if not len(parsed.events):
            return _step([], rejects=parsed.rejects)
        labels = self.job.labels(parsed.events) if self.job.labels else None
        alerts, scores = self.shards.process(parsed.events, labels)
        return _step(alerts, events=parsed.events, rejects=parsed.rejects, scores=scores)

    def _idle(self, since: float, clock: datetime | None) -> list[Alert]:
        """Time passes in a live log that has gone quiet. It does not in a capture that is only slow to arrive."""
        if clock is None or "-" not in self.job.paths:
            return []
        now = clock + timedelta(seconds=time.monotonic() - since)
        return self.shards.tick(now) if abs(datetime.now(UTC) - now) < _LIVE else []

    def _why_nothing_was_read(self) -> str:
        if not self.tally.rejects:
            return "the input holds no log lines"
        reason, _ = self.tally.rejects.most_common(1)[0]
        return f"none of {self.tally.lines:,} lines could be read (mostly: {reason}); `streamer check` tells more"


@contextmanager
def open_replay(job: Job) -> Iterator[Replay]:
    """Starts from the job's state, and saves it on leaving, if all the input was read and nothing went wrong."""
    with _state(job) as (state, save):
        shards = Shards(job.settings, job.shards, state)
        for verdict in job.verdicts:
            shards.add_verdict(verdict)
        replay = Replay(job, shards)
        yield replay
        if save and not replay.failure:
            save(shards.snapshot())


@contextmanager
def _state(job: Job) -> Iterator[tuple[list[object] | None, Callable[[list[object]], None] | None]]:
    if job.state and job.save_state:
        with StateFolder(job.state) as folder:
            yield folder.load(), folder.save
    else:
        yield (read(job.state) if job.state else None), None


def _step(alerts: list[Alert], **rest: pl.DataFrame | Scores) -> Step:
    shown = [alert for alert in alerts if not alert.streamer.held_back]
    return Step(shown, [alert for alert in alerts if alert.streamer.held_back], **rest)  # type: ignore[arg-type]
