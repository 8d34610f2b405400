"""Command channels: check-ins at steady intervals, and stubborn retries to a server that does not answer.

Harmless pollers are as steady, so what counts is a channel that is new for the host, to a peer that few others use,
unlike the pollers that the host already has. A beacon to a popular service, or one that changes address at every
call, is missed.
"""

import math

from streamer.detectors._baseline import Detector, Gauge, bump, check
from streamer.features.layout import FAILED, OUTBOUND, UDP
from streamer.kernels import Array, Record, helper, kernel
from streamer.kernels.maths import DAY, HOUR, MINUTE, fade, mix, ramp
from streamer.kernels.table import Table, ahead, row, warm
from streamer.learners.model import Measure
from streamer.learners.signals import Output

_BEACON = Gauge(0, prior=5.0, slope=4.0, innate=True)
_RETRIES = Gauge(1, prior=10.0, slope=2.4, innate=True)
_SAME_CALL = 4.0  # seconds; connections closer than this are one check-in
_SLOT = 4 * MINUTE  # check-ins count once a slot, so that lasting matters and not haste
_LIFETIME = DAY
_STRONGEST = 12.0
_SAME_PACE = 0.7  # between log intervals
_DNS, _NTP = UDP << 16 | 53, UDP << 16 | 123
_TRIES_A_MINUTE = 6  # more are a burst, not more stubbornness


class Beacon(Detector):
    name = "beacon"
    measures = (
        Measure(
            "beacon",
            "keeps calling {peer} on {service} about every {detail_time}, which few other hosts do",
            "T1071",
            ("direction", "peer", "service"),
        ),
        Measure(
            "retries",
            "keeps trying {peer}, which left over {observed} attempts unanswered; {usual}",
            "T1071",
            ("direction", "peer"),
            failures=True,
        ),
    )
    independence = 0.1

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale)
        steadiness = dict.fromkeys(("interval", "interval_spread", "size", "size_spread"), "f4")
        self.channels = self.table(
            "channels", 1 << 19, last="f8", seen="f8", calls="f4", count="f4", newness="f4", **steadiness
        )
        self.retries = self.table("retries", 1 << 16, seen="f8", count="f4", newness="f4", minutes="f4", in_minute="f4")
        self.pollers = self.table("pollers", 1 << 16, peer="i8", interval="f4")

    def count(self, views: Array, out: Output) -> None:
        _count(views, out, self.channels, self.retries, self.pollers)


@kernel
def _count(views: Array, out: Output, channels: Table, retries: Table, pollers: Table) -> None:
    for i in range(len(views)):
        view, soon = views[i], ahead(views, i)
        if soon.direction == OUTBOUND:
            warm(channels, soon.contact)
            warm(retries, soon.pair)
        if view.direction != OUTBOUND or not view.home or view.peer_home or view.broadcast:
            continue
        if view.outcome == FAILED and view.opened:
            _retry(i, view, out, row(retries, view.pair, view.rank))
        if view.attempts and view.opened:
            channel = row(channels, view.contact, view.rank)
            if _call(channel, view) and channel.count > _BEACON.prior:
                _judge_channel(i, view, out, channel, pollers)


@helper
def _newness(view: Record) -> float:
    """From 0 for a peer that may have been there all along, to 1 for a network that nobody used in a long watch."""
    watched = ramp(math.log(view.host_age + 1), math.log(10 * MINUTE), math.log(HOUR))
    return watched * (1.0 if view.net_age < 10 * MINUTE else 0.6)


@helper
def _unexplained(view: Record, newness: float) -> float:
    """Less if other hosts use the peer too, and for time servers and settled resolvers, which exist to be polled."""
    polled = view.service == _NTP or (view.service == _DNS and newness < 0.5)
    return (0.4 if polled else 1.0) / math.sqrt(view.peer_users)


@helper
def _call(channel: Record, view: Record) -> bool:
    gap = view.time - channel.last
    if channel.last == 0:
        channel.last, channel.newness = view.time, _newness(view)
        return False
    if gap < _SAME_CALL:
        return False
    channel.last = view.time
    channel.calls += 1
    step = 1 / min(channel.calls, 16)
    interval_error, size_error = math.log(gap) - channel.interval, math.log1p(view.sent) - channel.size
    if channel.calls > 1:
        # One night's sleep must not spoil a rhythm.
        interval_error, size_error = min(1.5, max(-1.5, interval_error)), min(1.5, max(-1.5, size_error))
        channel.interval_spread += (abs(interval_error) - channel.interval_spread) / min(channel.calls - 1, 24)
        channel.size_spread += (abs(size_error) - channel.size_spread) / min(channel.calls - 1, 24)
    channel.interval += step * interval_error
    channel.size += step * size_error
    if view.now - channel.seen >= _SLOT:
        bump(channel, view.now, _LIFETIME, 1.0)
    return True


@helper
def _judge_channel(i: int, view: Record, out: Output, channel: Record, pollers: Table) -> None:
    # Random arrivals spread their log intervals by about 1; a jitter of half the interval gives 0.25.
    steady = ramp(channel.interval_spread, 0.75, 0.35) * (
        0.4 + 0.35 * ramp(channel.size_spread, 0.6, 0.15) + 0.45 * ramp(channel.size_spread, 0.1, 0.01)
    )
    if steady < 0.2:
        return
    # The same service, size and pace as an older channel: a known program that moved to another address.
    poller = row(pollers, mix(view.use, round(channel.size * 8)), view.rank)
    if poller.peer == 0:
        poller.peer = view.peer
    if poller.peer == view.peer:
        poller.interval = channel.interval
    moved = poller.peer != view.peer and view.sent and abs(poller.interval - channel.interval) < _SAME_PACE
    familiar = 0.3 if moved else 1.0
    signal = check(out, i, view, _BEACON, view.peer, float(channel.count))
    signal.weight = steady * familiar * (0.35 + 0.85 * channel.newness) * _unexplained(view, channel.newness)
    # That nobody else uses the peer says more, the more hosts have had time to.
    signal.weight *= 1 + 0.5 * ramp(math.log(view.hosts + 1), 1.0, 4.0) * ramp(view.sensor_age, HOUR, 2 * DAY)
    signal.ceiling, signal.detail = _STRONGEST, math.exp(channel.interval)


@helper
def _retry(i: int, view: Record, out: Output, retries: Record) -> None:
    if view.now - retries.seen > 7 * DAY:
        retries.newness = _newness(view)
    if int(view.now / MINUTE) != int(retries.seen / MINUTE):
        retries.minutes, retries.in_minute = retries.minutes * fade(view.now - retries.seen, _LIFETIME / 2) + 1, 0
    retries.in_minute += 1
    count = bump(retries, view.now, _LIFETIME / 2, 1.0 * (retries.in_minute <= _TRIES_A_MINUTE))
    signal = check(out, i, view, _RETRIES, view.peer, count)
    signal.weight = (
        ramp(retries.minutes, 5.0, 25.0) * (0.9 + 1.2 * retries.newness) * _unexplained(view, retries.newness)
    )
