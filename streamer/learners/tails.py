"""Calibration: a learner's raw oddness becomes a surprise, -log of the share of the stream that was as odd."""

import math

import numpy as np

from streamer.kernels import Array, at, helper, inlined
from streamer.kernels.table import layout

_BINS = 160
_BIN_WIDTH = 0.25
_REFRESH = 64  # updates between two sums over the histogram
_TAIL = layout(counts=("f8", _BINS), surprises=("f8", _BINS + 1), since_refresh="i8", total="f8", memory="f8")


def new_tail(memory: int) -> Array:
    """A histogram of raw values from 0 to 40, which halves its counts whenever they reach `memory`."""
    tail = np.zeros(1, _TAIL)
    tail["memory"] = memory
    return tail


@inlined
def calibrated(tails: Array, raw: float, learn: bool) -> float:
    tail = tails[0]
    place = min(max(raw / _BIN_WIDTH, 0.0), _BINS - 0.001)
    slot = int(place)
    below, above = tail.surprises[at(slot)], tail.surprises[at(slot + 1)]
    surprise: float = below + (place - slot) * (above - below)
    if learn:
        tail.counts[at(slot)] += 1
        tail.total += 1
        tail.since_refresh += 1
        if tail.since_refresh >= _REFRESH + min(tail.total / 100, 1000):
            _refresh(tails)
    return surprise


@helper
def _refresh(tails: Array) -> None:
    tail = tails[0]
    keep = 0.5 if tail.total >= tail.memory else 1.0
    tail.total *= keep
    tail.since_refresh = 0
    above = 0.0
    tail.surprises[_BINS] = math.log1p(tail.total)
    for slot in range(_BINS - 1, -1, -1):
        tail.counts[slot] *= keep
        above += tail.counts[slot]
        tail.surprises[slot] = math.log((tail.total + 1) / (above + 1))
