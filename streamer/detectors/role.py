"""A host that steps out of its role: a server that starts calling out, or a first remote login to a neighbour.

A first time surprises as much as first times are rare for that host, so it says little about desktops, and nothing
in the first hours.
"""

import math

from streamer.detectors._baseline import bump
from streamer.detectors._logins import gives_control
from streamer.features.layout import FAILED, INBOUND, OUTBOUND
from streamer.kernels import Array, Record, inlined, kernel
from streamer.kernels.maths import DAY, HOUR, fade, mix, ramp
from streamer.kernels.table import Table, ahead, row, warm
from streamer.learners.model import Measure, Model
from streamer.learners.signals import Output, report

_NEW_SERVICE, _SERVER_CALLS, _LATERAL, _SERVER_STRAYS = range(4)
_KNOWN_FOR = 30 * DAY
_RECENT = 5 * DAY
_SERVICE = ("direction", "service")


class Role(Model):
    name = "role"
    measures = (
        Measure("new-service", "used {service} for the first time, to {peer}", "T1571", _SERVICE),
        Measure(
            "server-calls", "is a server, yet called out on {service} for the first time, to {peer}", "T1071", _SERVICE
        ),
        Measure("lateral", "reached {peer} on {service} for the first time", "T1021", (*_SERVICE, "peer")),
        Measure("server-strays", "is a server, yet called {peer}, in a network that is new to it", "T1071", ("peer",)),
    )
    independence = 0.9

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale)
        self.hosts = self.table("hosts", 1 << 17, seen="f8", count="f4", calls="f4")
        self.known = self.table("known", 1 << 18, seen="f8", born="f8", count="f4")

    def run(self, inputs: Array, out: Output) -> None:
        _run(inputs, out, self.hosts, self.known)


@kernel
def _run(views: Array, out: Output, hosts: Table, known: Table) -> None:
    for i in range(len(views)):
        view, soon = views[i], ahead(views, i)
        warm(hosts, soon.entity)
        if soon.direction == OUTBOUND:
            warm(known, mix(soon.entity, soon.service))
            warm(known, mix(soon.service, _NEW_SERVICE))
            warm(known, mix(soon.entity, soon.peer_net))
        if not (view.attempts and view.opened and view.home) or view.broadcast:
            continue
        if view.direction == INBOUND and view.outcome == FAILED:
            continue
        host = row(hosts, view.entity, view.rank)
        host.calls *= fade(view.now - host.seen, _RECENT)
        served = bump(host, view.now, _RECENT, 1.0 * (view.direction == INBOUND))
        if view.direction != OUTBOUND:
            continue
        if not view.peer_home:
            host.calls += 1
            serving = ramp(host.calls / (host.calls + served), 0.5, 0.1) * ramp(served, 20.0, 200.0)
            measure = _SERVER_CALLS if serving > 0.5 else _NEW_SERVICE
            _first_time(i, view, out, known, measure, int(view.service), 4.0 * serving - 1.0)
            if serving > 0.5:
                _first_time(i, view, out, known, _SERVER_STRAYS, view.peer_net, 1.0 if view.net_age < HOUR else -3.0)
        elif gives_control(view.service):
            _first_time(i, view, out, known, _LATERAL, mix(view.peer, view.service), 0.5)


@inlined
def _first_time(i: int, view: Record, out: Output, known: Table, measure: int, what: int, bonus: float) -> None:
    own = row(known, mix(view.entity, what), view.rank)
    new = view.now - own.seen > _KNOWN_FOR
    own.seen = view.now
    if not new:
        return
    # What desktops use does not excuse a server.
    users = bump(row(known, mix(what, measure), view.rank), view.now, _KNOWN_FOR, 1.0)
    kind = mix(view.service, users < 2) if measure == _LATERAL else -max(measure, _SERVER_CALLS)
    earlier = row(known, mix(view.entity, kind), view.rank)
    earlier.born = earlier.born or view.now
    firsts = bump(earlier, view.now, _RECENT, 1.0)
    hours = min(view.host_age, _RECENT) / HOUR
    if hours > 0.5:
        unshared = 2.5 / users - math.log(users) / 2
        if measure == _LATERAL and view.now - earlier.born > DAY / 2 and firsts > 2:
            unshared = min(unshared, 0.0)  # going where nobody goes is this host's job
        surprise = math.log((hours + 1) / firsts) + (bonus + unshared) * ramp(hours, 0.0, 24.0)
        report(out, i, view, measure, what, surprise).expected = 24 * (firsts - 1) / hours
