"""Hashing and forgetting. Hashes are saved in snapshots, so `mix` must never change."""

import math

import numpy as np

from streamer.kernels import helper, inlined

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_ROOT_OF_A_HALF, _LOG_OF_TWO = int(np.float64(0.5**0.5).view(np.int64)), math.log(2)


@inlined
def mix(first: int, second: int) -> int:
    """One well-spread 64-bit key from two numbers."""
    bits = np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(32)))  # type: ignore[return-value]


@inlined
def fade(seconds: float, lifetime: float) -> float:
    """The share of a count that is left after so long, when its mean lifetime is `lifetime`."""
    # Within a percent of exp() while anything is left, with no call or branch, and the same on every machine.
    step = max(seconds, 0.0) * (0.125 / lifetime)
    left = 1.0 / (1.0 + step * (1.0 + step * (0.5 + step * (1 / 6))))
    left *= left
    left *= left
    return left * left + 1e-30  # smaller numbers would be slow to compute with


@inlined
def log(value: float) -> float:
    """The natural logarithm of a positive number, to eight digits. A call of the C library costs twice as much."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_OF_A_HALF) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    odd = (mantissa - 1.0) / (mantissa + 1.0)
    even = odd * odd
    series = 2.0 + even * (2 / 3) + even * even * (2 / 5 + even * (2 / 7) + even * even * (2 / 9))
    return exponent * _LOG_OF_TWO + odd * series


@inlined
def ramp(value: float, low: float, high: float) -> float:
    """0 at `low`, 1 at `high`, and a straight line between."""
    return min(1.0, max(0.0, (value - low) / (high - low)))


@inlined
def bit(key: int) -> int:
    """A key's place in a 64-bit set."""
    return 1 << (key & 63)


@helper
def distinct(members: int) -> float:
    """About how many different keys went into a 64-bit set (linear counting)."""
    taken = 0
    while members:
        members &= members - 1
        taken += 1
    return float(taken) if taken < 4 else -64.0 * math.log(max(64.0 - taken, 0.5) / 64.0)
