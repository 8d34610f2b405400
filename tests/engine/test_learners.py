"""What is particular to each learner."""

from collections import Counter

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.engine import Engine
from streamer.features.layout import ROUTINE, WIDTH, WINDOW
from streamer.kernels import maths
from streamer.learners.association import MIN_CONFIDENCE, MIN_SUPPORT
from streamer.learners.drift import Drift
from streamer.learners.forecast import Forecast
from streamer.learners.half_space_trees import HalfSpaceTrees
from streamer.learners.kmeans import KMeans
from streamer.learners.mixture import Mixture
from streamer.learners.pca import Pca
from tests.engine import making
from tests.engine.making import DAY, HOUR, MINUTE, connection, frame

HOSTS, SERVERS, PORTS = ["10.0.0.1", "10.0.0.2"], ["192.0.2.1", "192.0.2.2", "192.0.2.3"], [53, 80, 443]


def counted_rules(calls):
    """Every rule of the four forms, by brute force."""
    events = [{"source.ip": host, "destination.ip": server, "destination.port": port} for host, server, port in calls]
    for given_, follows in (("destination.port", "destination.ip"), ("destination.ip", "destination.port")):
        overall = Counter(event[follows] for event in events)
        for names in ([given_], ["source.ip", given_]):
            whens = [frozenset((name, event[name]) for name in names) for event in events]
            for (when, then), hits in Counter(zip(whens, (event[follows] for event in events), strict=True)).items():
                confidence = hits / whens.count(when)
                if hits >= MIN_SUPPORT and confidence >= MIN_CONFIDENCE:
                    yield (
                        (when, follows, then),
                        pytest.approx((hits, confidence, confidence * len(events) / overall[then])),
                    )


@given(
    st.lists(
        st.tuples(st.tuples(*map(st.sampled_from, (HOSTS, SERVERS, PORTS))), st.sampled_from([1, 2, 25, 60])),
        min_size=1,
        max_size=8,
    ),
    st.randoms(),
)
@settings(max_examples=25, deadline=None, derandomize=True)
def test_association_rules_agree_with_a_brute_force_count(habits, random):
    calls = [call for call, times in habits for _ in range(times)]
    random.shuffle(calls)
    engine = Engine(making.settings())
    engine.process(frame([connection(time, *call) for time, call in enumerate(calls)]))
    mined = {}
    for rule in engine.association_rules():
        when, then = ({k: v for k, v in half.items() if k != "network.transport"} for half in (rule.when, rule.then))
        mined[frozenset(when.items()), *then.popitem()] = rule.support, rule.confidence, rule.lift
    assert mined == dict(counted_rules(calls))


def scores_after_habit(last, days=3):
    habit = [connection(time, "10.0.0.1", "192.0.2.1", 53, source__bytes=80) for time in range(0, days * DAY, MINUTE)]
    engine = Engine(making.settings())
    engine.process(frame(habit))
    return engine.process(frame(last)).scores


def test_breaking_a_strong_rule_is_a_surprise_and_keeping_it_is_none():
    kept, broken = scores_after_habit([connection(3 * DAY, "10.0.0.1", f"192.0.2.{n}", 53) for n in (1, 2)])[
        "association"
    ]
    assert kept < 0.1
    assert broken > 7


@pytest.mark.parametrize("odd", [{"port": 25, "source__bytes": 80}, {"port": 53, "source__bytes": 900_000}], ids=str)
def test_density_is_surprised_by_a_new_service_and_by_a_new_size(odd):
    usual = {"port": 53, "source__bytes": 85}
    scores = scores_after_habit([connection(3 * DAY, "10.0.0.1", "192.0.2.1", **one) for one in (usual, odd)])
    assert scores["density"][0] < 2 < 6 < scores["density"][1]


def test_a_habit_that_has_stopped_is_forgotten():
    engine = Engine(making.settings())
    engine.process(frame([connection(time, "10.0.0.1", "192.0.2.1", 53) for time in range(100)]))
    assert engine.association_rules()
    engine.process(frame([connection(time, "10.0.0.2", "192.0.2.2", 80) for time in range(DAY, 60 * DAY, 12 * HOUR)]))
    assert {rule.when.get("source.ip") for rule in engine.association_rules()} == {None, "10.0.0.2"}


def windows(vectors, entities):
    made = np.zeros(len(vectors), WINDOW)
    made["vector"] = made["usual"] = vectors
    made["entity"], made["sample"], made["host_age"] = entities, ROUTINE, 7 * DAY
    made["now"] = np.arange(len(made)) * 300
    return made


def two_kinds_of_host(count):
    """Even hosts are busy in the first features, odd ones in the last."""
    rng, entities = np.random.default_rng(0), np.arange(count) % 20 + 10
    busy = (np.arange(WIDTH) < WIDTH / 2) ^ (entities[:, None] % 2 == 1)
    return windows(0.05 + 0.3 * busy + rng.normal(0, 0.01, (count, WIDTH)), entities * 1001)


@pytest.mark.parametrize("kind", [KMeans, HalfSpaceTrees, Mixture, Pca, Forecast])
def test_a_window_learner_singles_out_the_odd_window(kind):
    stream = two_kinds_of_host(4001)
    stream["vector"][-1, [1, 6, 8]] = 0.95
    surprise, signals = kind().observe(stream)
    assert surprise[-1] > 6 > np.quantile(surprise[2000:-1], 0.99)
    assert signals[-1]["detail"] in (1, 6, 8)


def test_k_means_finds_the_peer_groups_and_notices_a_change_of_group():
    stream, model = two_kinds_of_host(2001), KMeans()
    stream["vector"][-1] = stream["vector"][-2]
    surprise, _ = model.observe(stream)
    even, odd = ({group for entity, group in model.regrouped.items() if entity % 2 == rest} for rest in (0, 1))
    assert len(even) == len(odd) == 1
    assert even != odd
    assert surprise[-1] > 7


def test_the_forecast_knows_a_nightly_job_from_the_same_job_at_noon():
    hours = np.arange(24 * 28 * 4) // 4 % 168
    stream = windows(0.1 + 0.2 * (1 + np.cos(hours / 24 * 2 * np.pi))[:, None] * np.ones(WIDTH), 7)
    stream["hour"] = hours
    night, noon = len(stream) - 96, len(stream) - 48
    stream["vector"][noon] = stream["vector"][night]
    surprise, _ = Forecast().observe(stream)
    assert surprise[night] < 3 < 6 < surprise[noon]


def test_drift_is_a_change_of_the_whole_site():
    stream, model = two_kinds_of_host(2000), Drift()
    model.observe(stream)
    assert model.drifts["count"][0] == 0
    stream["vector"] += 0.2
    assert len(model.observe(stream)[1]) == model.drifts["count"][0] == 1


def test_the_kernels_logarithm_has_eight_digits():
    compiled = numba.njit(lambda value: maths.log(value))
    values = [1.0, 2.0, 0.5**0.5, 2**0.5, *np.exp(np.random.default_rng(1).uniform(-300, 300, 2000))]
    assert [compiled(value) for value in values] == pytest.approx(np.log(values), abs=1e-8)
