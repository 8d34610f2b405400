"""Scans: many new peers on one service, or many ports on one peer, mostly without an answer.

As in a threshold random walk, answered connections to scattered hosts count against the suspicion. Where the log
does not tell the outcome, only neighbouring or home addresses count. Outsiders share one baseline, the site's
weather. A scan slower than about one probe an hour is missed.
"""

from streamer.detectors._baseline import Detector, Gauge, bump, check
from streamer.features.layout import ANSWERED, FAILED, INBOUND, NO_CONNECTION, OUTBOUND, TCP, UNKNOWN
from streamer.kernels import Array, Record, inlined, kernel
from streamer.kernels.maths import DAY, HOUR, MINUTE, fade
from streamer.kernels.table import Table, ahead, find, row, warm
from streamer.learners.model import Measure
from streamer.learners.signals import Output, report

_SWEEP = Gauge(0, prior=5.0, slope=4.5, innate=True)
_SLOW_SWEEP = Gauge(1, prior=10.0, slope=5.2, innate=True)
_PORTS = Gauge(2, prior=6.0, slope=4.0, innate=True)
_SLOW_PORTS = Gauge(3, prior=10.0, slope=4.5, innate=True)
_FAN_OUT = Gauge(4, prior=150.0, slope=4.0, innate=False)
_WEATHER = Gauge(5, prior=100.0, slope=3.0, innate=False)
_GOT_THROUGH = 6
_QUICK, _SLOW = 10 * MINUTE, 12 * HOUR
_KNOWN_FOR = 2 * DAY
_A_REAL_EXCHANGE = 10_000  # bytes: more than a banner or a handshake

_SERVICE, _PEER = ("direction", "service"), ("direction", "peer")


class Scan(Detector):
    name = "scan"
    measures = (
        Measure("sweep", "probed {service} on {observed} hosts within minutes; {usual}", "T1046", _SERVICE),
        Measure("sweep", "probed {service} on {observed} hosts within hours; {usual}", "T1046", _SERVICE),
        Measure("ports", "probed {observed} ports of {peer} within minutes; {usual}", "T1046", _PEER),
        Measure("ports", "probed {observed} ports of {peer} within hours; {usual}", "T1046", _PEER),
        Measure("fan-out", "reached {observed} new hosts on {service} within minutes; {usual}", "T1046", _SERVICE),
        Measure("inbound", "probed {observed} ports and hosts of the home network; {usual}", "T1595", about="peer"),
        Measure(
            "got-through",
            "exchanged {detail_bytes} on {service} with {peer}, which had just probed {observed} closed ports",
            "T1190",
            _PEER,
        ),
    )
    independence = 0.15

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale)
        self.contacts = self.table("contacts", 1 << 19, seen="f8", weight="f4")
        self.walks = self.table(
            "walks", 1 << 18, seen="f8", net="i8", count="f4", probes="f4", slow_count="f4", slow_probes="f4"
        )
        self.outsiders = self.table("outsiders", 1 << 16, seen="f8", count="f4", closed="f4")

    def count(self, views: Array, out: Output) -> None:
        _count(views, out, self.contacts, self.walks, self.outsiders)


@kernel
def _count(views: Array, out: Output, contacts: Table, walks: Table, outsiders: Table) -> None:
    for i in range(len(views)):
        view, soon = views[i], ahead(views, i)
        warm(contacts, soon.contact)
        if soon.direction == OUTBOUND:
            warm(walks, soon.use)
            warm(walks, soon.pair)
        else:
            warm(outsiders, soon.peer)
        if view.phase == NO_CONNECTION or not view.home or view.broadcast:
            continue
        if view.direction == INBOUND and not view.peer_home:
            _outsider(i, view, out, contacts, outsiders)
        if view.direction != OUTBOUND or not (view.opened or (view.outcome == FAILED and view.service >> 16 == TCP)):
            continue
        contact = row(contacts, view.contact, view.rank)
        new = view.now - contact.seen > _KNOWN_FOR
        failed_after_all = view.outcome == FAILED and not view.attempts and view.now - contact.seen < _QUICK
        sweep = row(walks, view.use, view.rank)
        added = 0.0
        if new:
            near = view.peer_home or view.peer_net == sweep.net
            contact.seen, sweep.net = view.now, view.peer_net
            added = 1.0 if view.outcome == FAILED else 0.0 if not near else 0.9 if view.outcome == UNKNOWN else 0.4
            contact.weight = added
        elif failed_after_all:
            added, contact.weight = 1.0 - contact.weight, 1.0
        elif view.outcome == ANSWERED:
            contact.seen = view.now - _QUICK  # a working contact stays known
        if new or view.outcome == FAILED:
            quick, slow = _step(sweep, view.now, 1.0 * new, added)
            check(out, i, view, _SWEEP, int(view.service), quick)
            check(out, i, view, _SLOW_SWEEP, int(view.service), slow)
            check(out, i, view, _FAN_OUT, int(view.service), float(sweep.count))
            probe = 1.0 if view.outcome == FAILED else 0.8 if view.outcome == UNKNOWN else 0.3
            ports = row(walks, view.pair, view.rank)
            quick, slow = _step(ports, view.now, new * _listening(view), (probe if new else added) * _listening(view))
            weight = 1.4 if view.peer_home else 1.0  # programs try many ports of strangers, not of neighbours
            check(out, i, view, _PORTS, view.peer, quick).weight = weight
            check(out, i, view, _SLOW_PORTS, view.peer, slow).weight = weight


@inlined
def _listening(view: Record) -> float:
    """High ports are mostly those of clients, which NAT traversal and passive FTP run through one after another."""
    return 1.0 if view.service & 0xFFFF < (10_000 if view.service >> 16 == TCP else 1024) else 0.15


@inlined
def _step(walk: Record, now: float, new: float, probe: float) -> tuple[float, float]:
    """The probes of the last minutes and hours, scaled down as far as they are a minority of the new contacts."""
    quick, slow = fade(now - walk.seen, _QUICK), fade(now - walk.seen, _SLOW)
    walk.seen = now
    walk.count, walk.probes = walk.count * quick + new, walk.probes * quick + probe
    walk.slow_count, walk.slow_probes = walk.slow_count * slow + new, walk.slow_probes * slow + probe
    quick_share, slow_share = walk.probes / (walk.count + 0.1), walk.slow_probes / (walk.slow_count + 0.1)
    return walk.probes * min(1.0, 2 * quick_share) ** 2, walk.slow_probes * min(1.0, 2 * slow_share) ** 2


@inlined
def _outsider(i: int, view: Record, out: Output, contacts: Table, outsiders: Table) -> None:
    if view.outcome == ANSWERED:
        found = find(outsiders.keys, view.peer)
        if found >= 0 and view.sent + view.received > _A_REAL_EXCHANGE:
            closed = outsiders.rows[found].closed * fade(view.now - outsiders.rows[found].seen, HOUR)
            if closed > 2 * _PORTS.prior:
                signal = report(out, i, view, _GOT_THROUGH, view.peer, 7.0)
                signal.observed, signal.detail = closed, view.sent + view.received
        return
    if not view.opened:
        return
    contact = row(contacts, view.contact, view.rank)
    if view.now - contact.seen < HOUR:
        return
    contact.seen = view.now
    scanner = row(outsiders, view.peer, view.rank)
    scanner.closed = scanner.closed * fade(view.now - scanner.seen, HOUR) + (view.outcome == FAILED)
    signal = check(out, i, view, _WEATHER, 0, bump(scanner, view.now, HOUR, 1.0))
    signal.entity, signal.owner = view.peer, 0
