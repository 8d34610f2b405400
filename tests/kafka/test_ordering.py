from unittest import mock

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.kafka import ordering
from streamer.kafka.messages import EVERYTHING, NOTHING, ORDER

MOST = 12
TIMES = st.integers(0, 30)
MESSAGES = st.tuples(st.lists(TIMES, max_size=6), TIMES | st.sampled_from([NOTHING] * 4 + [EVERYTHING]), st.booleans())


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(MESSAGES, min_size=5, max_size=25))
def test_events_leave_by_time_and_then_by_arrival_also_across_snapshots(messages):
    room, waiting, arrived = ordering.WaitingRoom(), [], 0
    with mock.patch.multiple(ordering, MAX_WAITING_EVENTS=MOST, _MOST_RUNS=4):
        for times, horizon, saved in messages:
            new = [(time, arrived + place) for place, time in enumerate(times)]
            waiting, arrived = sorted(waiting + new), arrived + len(new)
            due = max(sum(time <= horizon for time, _ in waiting), len(waiting) - MOST)
            left = room.admit(pl.DataFrame(new, [ORDER, "arrival"], orient="row") if new else None, horizon)
            assert ([] if left is None else left.rows()) == waiting[:due]
            waiting = waiting[due:]
            room = ordering.WaitingRoom(room.events) if saved else room
