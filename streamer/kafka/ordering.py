"""Merging the log partitions by event time while there is a backlog.

Each parse worker tells the shards a horizon: the event time reached by the slowest partition that has records
unread, whoever owns it. A shard keeps later events waiting, and a worker pauses a partition that gets far ahead.
With no backlog the horizon is unlimited and nothing waits.
"""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np
import numpy.typing as npt
import polars as pl
from kafka import TopicPartition

from streamer.frames import stack
from streamer.kafka.messages import EVERYTHING, NOTHING, ORDER, RECEIVED

Array = npt.NDArray[np.int64]

MAX_WAITING_EVENTS = 200_000
_MOST_RUNS = 64
_AGREEING_EVENTS = 8
_BACKLOG_SECONDS = 1
_SLACK_MICROSECONDS = 5_000_000


def steady(times: pl.Expr) -> pl.Expr:
    """Times that never fall, and rise only as far as the next events bear out. Sorted times stay as they are."""
    return times.reverse().rolling_min(_AGREEING_EVENTS, min_samples=1).reverse().cum_max()


class Progress:
    """How far in event time one partition has been read."""

    def __init__(self, reached: int = NOTHING, racing: bool = True) -> None:
        self.reached = reached
        self.racing = racing  # its time may run much faster than the wall clock, as that of a replayed capture does
        self._read_at: int | None = None
        self._ahead: deque[tuple[int, int]] = deque()

    def follow(self, times: Array, now: int) -> Array:
        """Take in the `steady` times of its next events, and give them so that they do not fall below earlier ones."""
        before, self.reached = NOTHING if self.reached == EVERYTHING else self.reached, int(times[-1])
        if self._read_at is None:
            self.racing = now - self.reached > _SLACK_MICROSECONDS
        else:
            self.racing = self.reached - before > 2 * (now - self._read_at) + _SLACK_MICROSECONDS
        self._read_at = now
        self._ahead.append((self.reached, len(times)))
        return times.clip(min(before, self.reached))

    def abstain(self) -> None:
        """Hold nobody back until the next event: a partition of unreadable lines has no time to wait for."""
        self.reached = EVERYTHING

    def events_beyond(self, horizon: int) -> int:
        """About how many of its events the shards keep waiting."""
        if self.reached <= horizon:
            self._ahead.clear()
        while self._ahead and self._ahead[0][0] <= horizon:
            self._ahead.popleft()
        return sum(count for _, count in self._ahead)


def stamp(events: pl.DataFrame, sources: Array, progress: Sequence[Progress], now: int) -> pl.Series:
    """The `ORDER` column, which keeps each partition's own order and is not led far off by a wrong clock.

    The events come a partition after another, and `sources` has each one's place in `progress`.
    """
    plausible = pl.min_horizontal("@timestamp", RECEIVED).to_physical()
    times = events.with_columns(source=sources).select(steady(plausible).over("source")).to_series().to_numpy()
    shares = np.split(times, sources.searchsorted(range(1, len(progress))))
    order = [one.follow(share, now) for one, share in zip(progress, shares, strict=True) if len(share)]
    return pl.Series(ORDER, np.concatenate(order))


class Backlog:
    """Tells the horizon from the log partitions' ends, as they move.

    A live partition always has a few records unread. It counts as backlogged only when they are a second old, or
    else a device whose clock is an hour slow would make all others wait for an hour.
    """

    def __init__(self) -> None:
        self._ends: deque[tuple[float, Mapping[TopicPartition, int]]] = deque()

    def horizon(
        self, ends: Mapping[TopicPartition, int], read: Mapping[TopicPartition, tuple[int, Progress]], now: float
    ) -> int:
        self._ends.append((now, ends))
        while len(self._ends) > 1 and self._ends[1][0] <= now - _BACKLOG_SECONDS:
            self._ends.popleft()
        earlier_ends = self._ends[0][1]
        backlogged = (
            progress.reached
            for partition, (offset, progress) in read.items()
            if offset < (ends if progress.racing else earlier_ends)[partition]
        )
        return min(backlogged, default=EVERYTHING)


class WaitingRoom:
    """A shard's events that lie beyond the horizon. They stay in the runs in which they came, and move only once."""

    def __init__(self, events: pl.DataFrame | None = None) -> None:
        self._runs = [] if events is None else [events]

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    @property
    def events(self) -> pl.DataFrame | None:
        return _merged(self._runs) if self._runs else None

    def admit(self, events: pl.DataFrame | None, horizon: int) -> pl.DataFrame | None:
        """Take in events, and give out in order those up to the horizon and the earliest of any too many."""
        if events is not None:
            self._runs.append(_merged([events]))
        if len(self._runs) > _MOST_RUNS:
            self._runs = [_merged(self._runs)]
        runs = list(zip(self._runs, self._due(horizon), strict=True))
        self._runs = [run.slice(count) if count else run for run, count in runs if count < len(run)]
        due = [run.head(count) for run, count in runs if count]
        return _merged(due) if due else None

    def _due(self, horizon: int) -> list[int]:
        """How many events of each run."""
        orders = [run[ORDER].to_numpy() for run in self._runs]
        counts = [int(order.searchsorted(horizon, "right")) for order in orders]
        if (too_many := len(self) - MAX_WAITING_EVENTS) > sum(counts):
            run_of = np.repeat(np.arange(len(orders)), [len(order) for order in orders])
            earliest = np.concatenate(orders).argsort(kind="stable")[:too_many]
            counts = np.bincount(run_of[earliest], minlength=len(orders)).tolist()
        return counts


def _merged(runs: list[pl.DataFrame]) -> pl.DataFrame:
    """Events of one time stay in the order in which they came."""
    events = stack(runs)
    return events if events[ORDER].is_sorted() else events.rechunk()[events[ORDER].to_numpy().argsort(kind="stable")]
