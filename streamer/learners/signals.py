"""How a kernel speaks: a surprise for every input, and a signal for the few that are worth a finding."""

import math
from typing import NamedTuple

from streamer.kernels import Array, Record, at, helper, inlined, kernel
from streamer.kernels.maths import HOUR, MINUTE, mix
from streamer.kernels.table import Table, layout, row

SIGNAL = layout(
    index="i8",  # of the observation or window
    now="f8",
    entity="i8",
    scope="i8",  # tells the findings of one measure apart: a service, a peer, a signature
    surprise="f4",
    observed="f4",
    expected="f4",
    detail="f4",
    measure="i2",
    basis="i2",
    # For a count that its baselines have yet to judge:
    innate="?",
    prior="f4",  # 0 if the surprise is already known
    slope="f4",
    weight="f4",
    ceiling="f4",
    owner="i8",  # whose baseline it is: the entity's, or 0 for the site's
    topic="i8",
    wider_topic="i8",  # consulted if nothing is known of the topic
    habit="i8",  # the key of the baseline that judged it
)
NAME = -1  # in place of a measure: no finding, but the names in this observation will be needed later
PRIOR, OWN_PAST, PEER_GROUP, NETWORK = 0, 1, 2, 3  # where `expected` comes from
FLOOR = 2.5  # nats; less is not worth a word
PER_INPUT = 5  # signals that one input may cause

_CEILING = 30.0
_REMIND = HOUR
_BURST = 24.0  # signals that an entity may give at once on one measure; then one a minute, or a stronger one
_SITE_BURST = 400.0
_STRONG = 8.0


class Output(NamedTuple):
    surprise: Array
    signals: Array
    used: Array


@inlined
def emit(out: Output, i: int, source: Record, measure: int) -> Record:
    """A new signal about the entity of `source`, which is input number `i`."""
    signal = out.signals[at(out.used[0])]
    out.used[0] = min(out.used[0] + 1, len(out.signals) - 1)
    signal.index, signal.now, signal.entity, signal.measure = i, source.now, source.entity, measure
    signal.scope = signal.habit = signal.basis = 0
    signal.surprise = signal.observed = signal.expected = signal.detail = signal.prior = 0.0
    return signal


@inlined
def scrap(out: Output) -> Record:
    """A signal that nobody reads, so that callers may fill in details without asking whether it was worth it."""
    return out.signals[at(len(out.signals) - 1)]


@inlined
def report(out: Output, i: int, source: Record, measure: int, scope: int, surprise: float) -> Record:
    if surprise < FLOOR:
        out.surprise[i] = max(out.surprise[i], surprise)
        return scrap(out)
    signal = emit(out, i, source, measure)
    signal.scope, signal.surprise, signal.observed = scope, surprise, 1.0
    return signal


@kernel
def fold(out: Output, told: Table, scores_inputs: bool) -> None:
    """Score the inputs by their signals, and keep only the signals that say something new."""
    kept = 0
    for number in range(out.used[0]):
        signal = out.signals[number]
        signal.surprise = _CEILING * math.tanh(signal.surprise / _CEILING)
        if scores_inputs:
            out.surprise[signal.index] = max(out.surprise[signal.index], signal.surprise)
        if signal.measure == NAME or (signal.surprise >= FLOOR and _is_new(signal, told)):
            out.signals[kept] = signal
            kept += 1
    out.used[0] = kept


@helper
def _is_new(signal: Record, told: Table) -> bool:
    now, surprise, speaker = signal.now, signal.surprise, mix(signal.entity, signal.measure)
    last = row(told, mix(speaker, signal.scope), int(now))
    if now - last.time < _REMIND and surprise < 1.1 * last.level + 0.3:
        return False
    allowance = row(told, speaker, int(now))
    if now - allowance.time > _REMIND:
        allowance.level = 0
    if not _spend(allowance, now, _BURST, MINUTE) and surprise < allowance.level + 0.5:
        return False
    if surprise < _STRONG and not _spend(row(told, mix(0, signal.measure), int(now)), now, _SITE_BURST, 1.0):
        return False
    last.time, last.level, allowance.level = now, surprise, max(allowance.level, surprise)
    return True


@helper
def _spend(allowance: Record, now: float, burst: float, refill: float) -> bool:
    allowance.spent = max(0.0, allowance.spent - (now - allowance.time) / refill)
    allowance.time = now
    if allowance.spent >= burst:
        return False
    allowance.spent += 1
    return True
