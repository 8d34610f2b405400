"""Turns events into observations: counts each connection once, picks the entities, and adds what is known of them."""

import numpy as np
import polars as pl

from streamer.features.clock import MICROS
from streamer.features.columns import Facts
from streamer.features.layout import (
    END,
    FAILED,
    ICMP,
    INBOUND,
    INTERIM,
    NO_CONNECTION,
    OBSERVATION,
    OTHER,
    OUTBOUND,
    OWN,
    START,
    UDP,
    UNKNOWN,
    WINDOW_SECONDS,
)
from streamer.kernels import Array, Record, inlined, kernel
from streamer.kernels.maths import DAY, HOUR, MINUTE, bit, distinct, mix, ramp
from streamer.kernels.stateful import Stateful
from streamer.kernels.table import AHEAD, Table, ahead, find, lookup, row, warm, warm_victim

_SAME_CONNECTION = 2 * MINUTE  # how far apart two sensors, or a packet and its retransmission, may stamp it
_NEW_LEASE = 4 * HOUR  # of silence, after which a pooled address may be another machine's
_OUTSIDER = int(90 * DAY)  # rank that rows made by outsiders lose
_FIRST_CLIENT_PORT = 1024
_TRIES = 4  # packets that one patient attempt takes


def local_hours(stamps: Array, zone: str) -> Array:
    """The hour of the week, from Monday 00:00."""
    if zone != "UTC":
        stamps = pl.Series(stamps).cast(pl.Datetime("us", zone)).dt.replace_time_zone(None).to_physical().to_numpy()
    hours: Array = (stamps // (3600 * MICROS) + 72) % 168  # 1970 began on a Thursday
    return hours


class Observer(Stateful):
    def __init__(self, scale: float, shard: int, shards: int) -> None:
        super().__init__(scale)
        self.shard, self.shards = shard, shards
        self.counts = self.record("counts", events="i8", home="i8", late="i8", duplicates="i8", entities="i8")
        self.connections = self.table(
            "connections", 1 << 17, time="f8", sensor="i4", sent="f4", received="f4", phase="i1", outcome="i1"
        )
        self.hosts = self.table("hosts", 1 << 18, born="f8", seen="f8", group="i2", settled="?")
        self.sensors = self.table("sensors", 1 << 14, born="f8", known="?")
        self.peers = self.table("peers", 1 << 19, born="f8", users="i8", earlier_users="i8", week="i4", many="f4")

    def set_group(self, entity: int, group: int) -> None:
        if (host := lookup(self.hosts, entity)) is not None:
            host["group"] = group

    def observe(self, facts: Facts, times: Array, hours: Array, rows: slice) -> Array:
        seen = np.zeros(rows.stop - rows.start, OBSERVATION)
        fields = {name: values[rows] for name, values in facts.fields.items()}
        seen["count"], seen["hour"], seen["sensor"] = 1, hours[rows], facts.sensors[rows]
        seen["service"] = fields.pop("transport", OTHER) * 65536 + (fields.pop("port", 0) & 0xFFFF)
        for name, values in fields.items():
            seen[name] = values
        ends = facts.source[rows], facts.destination[rows]
        views = np.empty(len(seen) + np.count_nonzero(ends[0]["home"] & ends[1]["home"]), OBSERVATION)
        _orient(seen, *ends, facts.stamps[rows], times[rows], self.connections, self.counts)
        views = views[: _split(seen, *ends, self.shard, self.shards, self.counts, views)]
        _acquaint(views, self.hosts, self.sensors, self.peers, self.counts)
        return views


@kernel
def _orient(
    seen: Array, sources: Array, destinations: Array, stamps: Array, times: Array, connections: Table, counts: Array
) -> None:
    """Put each event in the stream's time, and see it from the end that opened the connection."""
    totals = counts[0]
    for i in range(len(seen)):
        far = i + AHEAD
        warm(connections, _ends_key(ahead(seen, far), ahead(sources, far), ahead(destinations, far)))
        warm_victim(connections, _ends_key(ahead(seen, i), ahead(sources, i), ahead(destinations, i)))
        event, source, destination = seen[i], sources[i], destinations[i]
        ends = _ends_key(event, source, destination)
        event.event, event.now, event.age = totals.events, times[i].now, times[i].age
        lateness = max(0, times[i].stamp - stamps[i]) / MICROS
        event.time = event.now - lateness
        totals.events += 1
        totals.late += lateness > WINDOW_SECONDS
        transport, port = event.service >> 16, event.service & 0xFFFF
        if transport == ICMP:
            event.service, event.client_port, port = ICMP << 16, 0, 0
        reply = 0 < event.client_port < _FIRST_CLIENT_PORT <= port
        if transport == UDP and not source.home and event.signature:
            event.flipped = False  # datagrams that attack are often sent from a low port, to look like replies
        elif (
            transport == UDP and event.phase == START and _answers(event, ends ^ _way(destination, source), connections)
        ):
            event.flipped = True
        elif reply and event.phase != END:
            event.flipped |= event.phase != START or (transport == UDP and source.home)
        if event.flipped:
            event.service, event.client_port = transport << 16 | event.client_port & 0xFFFF, port
            event.sent, event.received = event.received, event.sent
            source, destination = destination, source
        event.rank = int(event.now) - (0 if source.home or not source.key else _OUTSIDER)
        if event.signature or event.template or event.login or not source.key or not destination.key:
            event.phase, event.outcome, event.knocks = NO_CONNECTION, UNKNOWN, 0
            continue
        event.attempts, event.opened = event.count, event.phase != INTERIM and not (reply and event.flipped)
        event.phase = event.phase or START
        unheard = event.knocks if event.outcome == FAILED and not event.received else 0.0
        event.knocks = max(event.count, unheard / _TRIES / (1 + event.duration / MINUTE))
        if event.client_port:
            totals.duplicates += _merge(event, row(connections, ends ^ _way(source, destination), event.rank))


@inlined
def _ends_key(event: Record, source: Record, destination: Record) -> int:
    """The same for both ways between two ports."""
    transport = event.service & ~0xFFFF
    return mix(source.key, transport | event.client_port) + mix(destination.key, event.service)


@inlined
def _way(client: Record, server: Record) -> int:
    return int(client.key < server.key)


@inlined
def _answers(packet: Record, key: int, connections: Table) -> bool:
    """Whether a datagram went the other way between these ports just before."""
    asked = find(connections.keys, key)
    return asked >= 0 and bool(packet.time - connections.rows[asked].time < _SAME_CONNECTION)


@inlined
def _merge(event: Record, known: Record) -> bool:
    """Take from the record what earlier records of its connection already told. True if there were any."""
    near = abs(event.time - known.time) < _SAME_CONNECTION
    other_sensor = np.int32(event.sensor) != known.sensor
    continues = event.phase != START and known.phase != END and event.time - known.time < DAY
    repeated = near and (other_sensor or event.phase == INTERIM or START in (event.phase, known.phase))
    if known.phase == NO_CONNECTION or not (continues or repeated):
        known.time, known.sensor, known.phase, known.outcome = event.time, event.sensor, event.phase, event.outcome
        known.sent, known.received = event.sent, event.received
        return False
    event.attempts = 0
    if other_sensor or event.phase != known.phase or not (event.phase == START or event.outcome == FAILED):
        event.knocks = 0
    if other_sensor:
        event.sent, event.received = max(0, event.sent - known.sent), max(0, event.received - known.received)
    known.sent += event.sent
    known.received += event.received
    known.phase = max(known.phase, event.phase)
    if known.outcome == UNKNOWN or (known.outcome == FAILED and event.outcome > 0):
        known.outcome = event.outcome
    else:
        event.outcome = UNKNOWN
    return True


@kernel
def _split(seen: Array, sources: Array, targets: Array, shard: int, shards: int, counts: Array, views: Array) -> int:
    """One observation for each home end that this shard owns; with no home end, one for the source."""
    made = 0
    for i in range(len(seen)):
        homely = sources[i].home or targets[i].home
        counts[0].home += homely
        for flipped in range(2):
            entity, peer = (targets[i], sources[i]) if flipped else (sources[i], targets[i])
            owned = entity.home if homely else flipped == (sources[i].key == 0)
            if not owned or (shards > 1 and entity.key % shards != shard) or (flipped and entity.key == peer.key):
                continue
            client = flipped == seen[i].flipped
            if homely and not client and entity.last_in_net and seen[i].service >> 16 == UDP:
                continue  # a broadcast, not a host
            views[made] = seen[i]
            view = views[made]
            made += 1
            view.entity, view.home, view.pooled, view.flipped = entity.key, entity.home, entity.pooled, flipped
            view.peer, view.peer_net, view.peer_home = peer.key, peer.net, peer.home
            view.broadcast = peer.group or (client and peer.last_in_net and view.service >> 16 == UDP)
            view.direction = OWN if peer.key == 0 else OUTBOUND if client else INBOUND
            view.side = mix(view.entity, view.direction)
            view.pair, view.use = mix(view.side, view.peer), mix(view.side, view.service)
            view.contact = mix(view.pair, view.service)
            if not client:
                view.sent, view.received = view.received, view.sent
            if not flipped:
                view.template = 0
    return made


@kernel
def _acquaint(views: Array, hosts: Table, sensors: Table, peers: Table, counts: Array) -> None:
    for i in range(len(views)):
        view = views[i]
        warm(hosts, ahead(views, i).entity)
        warm(peers, ahead(views, i).peer)
        warm(peers, ahead(views, i).peer_net ^ 1)
        sensor = row(sensors, view.sensor, int(view.now))
        if not sensor.known:
            sensor.known, sensor.born = True, view.age
        view.sensor_age = view.age - sensor.born
        if not view.home:
            continue
        host = row(hosts, view.entity, view.rank)
        if host.seen == 0 or (view.pooled and view.now - host.seen > _NEW_LEASE):
            host.born = view.age
        host.seen = view.now
        view.host_age, view.group = min(view.age - host.born, view.sensor_age), host.group
        if not host.settled and view.direction != INBOUND and view.host_age > WINDOW_SECONDS:
            host.settled = True
            counts[0].entities += 1
        if view.direction == OUTBOUND and not view.peer_home:
            view.hosts = counts[0].entities
            _meet(view, peers)


@inlined
def _meet(view: Record, peers: Table) -> None:
    net = row(peers, view.peer_net ^ 1, view.rank)
    if net.born == 0:
        net.born = view.age + 1
    view.net_age = view.age + 1 - net.born
    peer = row(peers, view.peer, view.rank)
    if peer.born == 0:
        peer.born = view.age + 1
    week = int(view.now / (7 * DAY))
    if week != peer.week:
        peer.week, peer.earlier_users, peer.users = week, peer.users if week == peer.week + 1 else 0, 0
    if not peer.users & bit(view.entity):
        peer.users |= bit(view.entity)
        peer.many = distinct(peer.users | peer.earlier_users)
    # Hosts that took up a new peer together may be an outbreak: they vouch for it only in time.
    view.peer_users = 1 + (peer.many - 1) * ramp(view.age + 1 - peer.born, 0.0, min(view.age / 2, DAY) + 1)
