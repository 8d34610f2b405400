"""Density estimation on single events: how likely are this service, this hour and this size for this host?

Services are counted for each host and smoothed towards the network's counts. Sizes and hours are kernel density
estimates on bins. It fails for hosts that do a bit of everything, such as NAT gateways and P2P nodes.
"""

import numpy as np

from streamer.features.layout import FAILED, ICMP, OTHER, OUTBOUND, TCP, UDP
from streamer.kernels import Array, Record, at, helper, inlined, kernel
from streamer.kernels.maths import DAY, HOUR, fade, log, mix
from streamer.kernels.table import Table, ahead, find, row, warm
from streamer.learners.model import Measure, Model
from streamer.learners.signals import Output, report
from streamer.learners.tails import calibrated, new_tail

_BINS = 24  # hours of the day, or sizes in steps of e
_LIFETIME = 14 * DAY
_BORROWED = 8.0  # events' worth of the network's habits that a host starts with
_WORTH_TELLING = 8.0
_SERVICE, _SIZE, _HOUR = range(3)


class Density(Model):
    name = "density"
    measures = (
        Measure("service", "used {service} with {peer}, which is {expected_share} of what it does", same=("service",)),
        Measure("size", "sent {observed_bytes} on {service}; {expected_share} of its connections there are that size"),
        Measure("hour", "was active at an hour that holds {expected_share} of its activity"),
    )

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale)
        fields = {"faded": "f8", "count": "f4", "binned": "f4", "failed": "f4", "bins": ("f4", _BINS)}
        self.habits = self.table("habits", 1 << 18, **fields)
        self.tail = self.array("tail", new_tail(4_000_000))

    def run(self, inputs: Array, out: Output) -> None:
        _run(inputs, out, self.habits, self.tail)

    def services(self, entity: int, direction: int) -> dict[int, float]:
        """Each service's share of the entity's connections in this direction."""
        services = np.add.outer(np.array([TCP, UDP, ICMP, OTHER]) << 16, np.arange(1 << 16)).ravel()
        counts = np.zeros(len(services))
        _recall(self.habits, entity, direction, services, counts, np.zeros(_BINS))
        return dict(zip(services[counts > 0].tolist(), (counts[counts > 0] / counts.sum()).tolist(), strict=True))

    def hours(self, entity: int, direction: int) -> Array:
        """The entity's connections in each hour of the day."""
        hours = np.zeros(_BINS)
        _recall(self.habits, entity, direction, np.zeros(0, np.int64), np.zeros(0), hours)
        return hours


@kernel
def _recall(habits: Table, entity: int, direction: int, services: Array, counts: Array, hours: Array) -> None:
    side = mix(entity, direction)
    found = find(habits.keys, side)
    if found < 0:
        return
    host = habits.rows[found]
    for hour in range(_BINS):
        hours[hour] = host.bins[hour]
    for number in range(len(services)):
        found = find(habits.keys, mix(side, services[number]))
        if found >= 0:
            counts[number] = habits.rows[found].count * fade(host.faded - habits.rows[found].faded, _LIFETIME)


@kernel
def _run(views: Array, out: Output, habits: Table, tail: Array) -> None:
    for i in range(len(views)):
        view, soon = views[i], ahead(views, i)
        warm(habits, soon.side)
        warm(habits, soon.use)
        warm(habits, mix(soon.direction, soon.service))
        if not view.attempts:
            continue
        # A row of all services bins hours; a row of one service bins sizes. Entity 0 is the network.
        host = _habit(habits, view.side, view)
        own = _habit(habits, view.use, view)
        site = _habit(habits, view.direction, view)
        common = _habit(habits, mix(view.direction, view.service), view)
        hour = int(at(view.hour) % at(24))
        p_common = (common.count + 0.1) / (site.count + 10)
        p_service = (own.count + _BORROWED * p_common) / (host.count + _BORROWED)
        # A habit that the network does not share stays odd, or a host infected from the start would excuse itself.
        p_shared = min(1.0, (max(common.count - own.count, 0) + 1) / (max(site.count - host.count, 0) + 1) / p_service)
        p_outcome = (site.failed + 1) / (site.count + 2) if view.outcome == FAILED else 1.0
        site.failed += view.outcome == FAILED
        p_hour = _smoothed(host, site, hour, True)
        p_size = 1.0
        if view.sent:
            size = min(int(log(view.sent + 1.0)), _BINS - 1)
            p_size = _smoothed(own, common, size, False)
            _count(own, common, size)
        _count(host, site, hour)
        host.count, own.count, site.count, common.count = (
            host.count + 1,
            own.count + 1,
            site.count + 1,
            common.count + 1,
        )
        surprise = calibrated(tail, -log(p_service * p_shared * p_outcome * p_size * p_hour), True)
        out.surprise[i] = surprise
        if surprise > _WORTH_TELLING and view.home and view.direction == OUTBOUND:
            least = min(p_service, p_size, p_hour)
            measure = _SERVICE if least == p_service else _SIZE if least == p_size else _HOUR
            signal = report(out, i, view, measure, 0, surprise)
            signal.observed, signal.expected = view.sent if measure == _SIZE else 1.0, least


@inlined
def _habit(habits: Table, key: int, view: Record) -> Record:
    habit = row(habits, key, view.rank)
    if view.now - habit.faded > 6 * HOUR or habit.count > 1e6:  # beyond that, float32 counts by ones badly
        _forget(habit, view.now)
    return habit


@helper
def _forget(habit: Record, now: float) -> None:
    left = min(fade(now - habit.faded, _LIFETIME), 0.5 if habit.count > 1e6 else 1.0)
    habit.faded = now
    habit.count *= left
    habit.binned *= left
    habit.failed *= left
    for slot in range(_BINS):
        habit.bins[at(slot)] *= left


@inlined
def _mass(habit: Record, slot: int, circular: bool) -> float:
    """A triangular kernel around the bin."""
    below = slot - 1 if slot else _BINS - 1 if circular else 0
    above = slot + 1 if slot < _BINS - 1 else 0 if circular else slot
    return 0.5 * habit.bins[at(slot)] + 0.25 * (habit.bins[at(below)] + habit.bins[at(above)])  # type: ignore[no-any-return]


@inlined
def _smoothed(own: Record, site: Record, slot: int, circular: bool) -> float:
    borrowed = (_mass(site, slot, circular) + 1 / _BINS) / (site.binned + 1)
    return (_mass(own, slot, circular) + _BORROWED * borrowed) / (own.binned + _BORROWED)  # type: ignore[no-any-return]


@inlined
def _count(own: Record, site: Record, slot: int) -> None:
    own.bins[at(slot)] += 1
    own.binned += 1
    site.bins[at(slot)] += 1
    site.binned += 1
