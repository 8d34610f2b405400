"""Sums up what each entity did in each five-minute window, as a vector for the window learners."""

import math

import numpy as np

from streamer.features.layout import (
    FAILED,
    INBOUND,
    ODD,
    OUTBOUND,
    ROUTINE,
    SPANS,
    UNSAMPLED,
    WIDTH,
    WINDOW,
    WINDOW_SECONDS,
)
from streamer.kernels import Array, Record, helper, kernel
from streamer.kernels.maths import HOUR, bit, distinct, mix
from streamer.kernels.stateful import Stateful
from streamer.kernels.table import Table, ahead, find, row, warm

MIN_EVENTS = 5  # fewer say too little about behaviour
_EVENTS_PER_SAMPLE = 400  # River's learners cost about as much for a window as the rest does for 50 events
_SAVED_SAMPLES = 400.0
_ROUTINE_EVERY = 2 * HOUR
_ODD_DISTANCE = 0.25  # squared, from the entity's moving mean


class Windows(Stateful):
    def __init__(self, scale: float) -> None:
        super().__init__(scale)
        self.hosts = self.table(
            "hosts",
            1 << 17,
            window="i8",
            peers="i8",
            services="i8",
            sampled="f8",
            events="f4",
            host_age="f4",
            closed="f4",
            sums=("f4", WIDTH),
            usual=("f4", WIDTH),
        )
        self.state = self.record("state", window="i8", hour="i8", busy="i8", spent="f8")
        self.busy = self.array("busy", np.zeros(1 << 17, np.int64))  # the entities that will have a vector

    def close(self, views: Array) -> tuple[Array, Array]:
        """The windows that these observations close, and the observations that must give a name for one."""
        windows = np.zeros(self.state["busy"][0] + len(views) // MIN_EVENTS + 1, WINDOW)
        first = np.zeros(len(views), np.bool_)
        return windows[: _close(views, self.hosts, self.state, self.busy, windows, first)], np.flatnonzero(first)


@kernel
def _close(views: Array, hosts: Table, states: Array, busy: Array, windows: Array, first: Array) -> int:
    state, made = states[0], 0
    for i in range(len(views)):
        view = views[i]
        warm(hosts, ahead(views, i).entity)
        window = int(view.now / WINDOW_SECONDS)
        if window != state.window:
            for waiting in range(state.busy):
                found = find(hosts.keys, busy[waiting])
                if found >= 0 and hosts.rows[found].events >= MIN_EVENTS:
                    windows[made].index, windows[made].now = i, view.now
                    _summarise(hosts.rows[found], state, windows[made])
                    made += 1
            state.window, state.hour, state.busy = window, view.hour, 0
        state.spent = max(0.0, state.spent - 1 / _EVENTS_PER_SAMPLE)
        if not view.home:
            continue
        host = row(hosts, view.entity, view.rank)
        if host.window != window:
            host.window, host.events, host.peers, host.services = window, 0, 0, 0
            for feature in range(WIDTH):
                host.sums[feature] = 0
        _add(host, view)
        if host.events == MIN_EVENTS and state.busy < len(busy):
            busy[state.busy] = view.entity
            state.busy += 1
            first[i] = host.closed % 64 == 0
    return made


@helper
def _add(host: Record, view: Record) -> None:
    host.events += 1
    host.host_age = view.host_age
    sums = host.sums
    if view.direction == OUTBOUND:
        sums[0] += view.attempts
        sums[4] += view.outcome == FAILED
        sums[5] += view.attempts * view.peer_home
        host.peers |= bit(view.peer)
        host.services |= bit(mix(view.service, 0))
    elif view.direction == INBOUND:
        sums[1] += view.attempts
    sums[6] += view.sent
    sums[7] += view.received
    sums[8] += view.count * (view.signature != 0)
    sums[9] += view.count * (view.template != 0 or view.query != 0 or view.login != 0)


@helper
def _summarise(host: Record, state: Record, window: Record) -> None:
    window.entity, window.host_age, window.hour = host.key, host.host_age, state.hour
    host.sums[2], host.sums[3], host.events = distinct(host.peers), distinct(host.services), 0
    host.closed += 1
    distance = 0.0
    for feature in range(WIDTH):
        value = math.log1p(host.sums[feature]) / SPANS[feature]
        window.vector[feature] = value
        window.usual[feature] = host.usual[feature] if host.closed > 1 else value
        distance += (value - window.usual[feature]) ** 2
        host.usual[feature] += (value - host.usual[feature]) / min(host.closed, 200)
    # Routine samples leave some of the allowance for the odd ones.
    if window.now - host.sampled > _ROUTINE_EVERY and state.spent < _SAVED_SAMPLES * 0.75:
        window.sample, host.sampled = ROUTINE, window.now
    else:
        window.sample = ODD if distance > _ODD_DISTANCE and state.spent < _SAVED_SAMPLES else UNSAMPLED
    state.spent += window.sample != UNSAMPLED
