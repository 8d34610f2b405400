"""Merges the events of several files by time, keeping each file's own order."""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from streamer.formats import Parsed
from streamer.formats.parsed import NO_EVENTS, NO_REJECTS
from streamer.frames import stack

_LOOKAHEAD = 32
_BEFORE_ALL, _AFTER_ALL = -(2**63), 2**63 - 1


class _Queue:
    """The events read from one file, each with its turn: the latest time so far.

    A time counts only as far as the next events bear it out, so one wrong clock holds up nothing.
    """

    def __init__(self, batches: Iterator[Parsed], start: int) -> None:
        self._batches = batches
        self.events = NO_EVENTS
        self.turns = np.empty(0, np.int64)  # of all but the last events, which wait for their successors
        self.reached = start

    def refill(self) -> Parsed | None:
        batch = next(self._batches, None)
        if batch is not None:
            self.events = stack([self.events, batch.events])
        times = self.events["@timestamp"].to_physical()[len(self.turns) :]
        ready = len(times) if batch is None else max(len(times) - _LOOKAHEAD, 0)
        if not times.is_sorted():
            ahead = times.reverse().rolling_quantile(0.5, "higher", _LOOKAHEAD + 1, min_samples=1).reverse()
            times = times.set(times > ahead, _BEFORE_ALL)
        turns = np.maximum.accumulate(np.maximum(times[:ready].to_numpy(), self.reached))
        self.turns = np.concatenate([self.turns, turns])
        self.reached = _AFTER_ALL if batch is None else int(turns[-1]) if ready else self.reached
        return batch

    def take(self, until: int, inclusive: bool) -> tuple[pl.DataFrame, np.ndarray]:
        count = int(np.searchsorted(self.turns, until, "right" if inclusive else "left"))
        taken = self.events[:count], self.turns[:count]
        self.events = self.events[count:] if count < self.events.height else NO_EVENTS
        self.turns = self.turns[count:]
        return taken


def first_turn(batches: Iterator[Parsed]) -> int:
    """When a file's first event is due."""
    queue = _Queue(batches, _BEFORE_ALL)
    while not len(queue.turns) and queue.refill():
        pass
    return int(queue.turns[0]) if len(queue.turns) else _BEFORE_ALL


def merge_by_time(files: Sequence[Iterator[Parsed]], starts: Sequence[int | None], batch_size: int) -> Iterator[Parsed]:
    """The events by turn, and then by file. A file whose `first_turn` is given is not read until then."""
    queues = [_Queue(file, _BEFORE_ALL if start is None else start) for file, start in zip(files, starts, strict=True)]
    waiting = sorted((queue.reached, index) for index, queue in enumerate(queues))
    read: list[Parsed] = []
    while waiting:
        _, index = heapq.heappop(waiting)
        if (batch := queues[index].refill()) is not None:
            read.append(Parsed(NO_EVENTS, batch.rejects, batch.skipped))
            heapq.heappush(waiting, (queues[index].reached, index))
        until, slowest = waiting[0] if waiting else (_AFTER_ALL, len(queues))
        due = [queue.take(until, index <= slowest) for index, queue in enumerate(queues) if len(queue.turns)]
        due = [(events, turns) for events, turns in due if len(turns)]
        events = stack([events for events, _ in due] or [NO_EVENTS])
        if len(due) > 1:
            events = events.rechunk()[np.concatenate([turns for _, turns in due]).argsort(kind="stable")]
        others, read = Parsed.concat(read), []
        if events.height or others.rejects.height or others.skipped:
            yield Parsed(events[:batch_size], others.rejects, others.skipped)
        for start in range(batch_size, events.height, batch_size):
            yield Parsed(events[start : start + batch_size], NO_REJECTS, 0)
