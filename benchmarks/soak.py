"""Half an hour on Kafka with 50 random kills: every alert once, and memory flat.

Two workers share two shards. One is killed and started again, over and over. The other goes through every rebalance
and is never killed, so a leak has time to show. The logs are in one partition and idle ticks are off, which fixes the
order of events: the alerts must then be exactly those of engines that nothing disturbed.
"""

import random
import statistics
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import psutil
from kafka import KafkaProducer

from benchmarks._measure import row, scratch
from benchmarks._traffic import traffic
from streamer.config import Settings
from streamer.engine import Engine
from streamer.files import read_events
from streamer.sharding import split
from tests.broker import JavaBroker
from tests.kafka.traffic import write_rule
from tests.kafka.workers import ProcessWorker, alerts, drain, stored_engines

ON_REQUEST = True
SHARDS, LINES_A_SECOND, LINES_A_RULE_HIT = 2, 500, 50
TICKS_A_SECOND, PERIODS = 10, 6
TABLE_SCALE = 0.02  # so that tables which are still filling hide less of a leak
MOST_GROWTH = 1.1  # of the last period's memory over the third's


def main(quick: bool) -> None:
    seconds, kills = (180, 5) if quick else (1800, 50)
    Engine(Settings())  # compiles the kernels, if need be
    with scratch() as folder, JavaBroker() as broker:
        kafka = {"shards": SHARDS, "idle_seconds": 10 * seconds, "session_seconds": 10}
        rules, detection = {"folder": write_rule(folder / "rules")}, {"table_scale": TABLE_SCALE}
        settings = broker.settings(kafka, rules=rules, detection=detection)
        broker.create(settings.kafka.topics.logs[0])
        capture = folder / "capture.log"
        # So many hits of a rule that every kill has alerts to lose, and the closed incidents soon reach their cap.
        lines = traffic("iptables", 100, hit_every=LINES_A_RULE_HIT)
        capture.write_bytes(b"\n".join(islice(lines, seconds * LINES_A_SECOND)))
        with ProcessWorker(settings, folder / "a") as survivor, ProcessWorker(settings, folder / "b") as victim:
            survivor.wait_ready()
            victim.wait_ready()
            memory = _torment(settings, capture, survivor, victim, seconds, kills)
            drain(settings, survivor.wait_ready(), victim.wait_ready())
            rebalances = survivor.metric("streamer_rebalances_total", role="detect")
            victim.stop()
            survivor.wait_for_shards(SHARDS)
            survivor.stop()
        raised = Counter(alert["event"]["id"] for alert in alerts(broker, settings))
        learned = [engine.stats() for engine in stored_engines(settings, SHARDS)]
        expected, engines = _undisturbed(settings, capture)

    size = len(memory) // PERIODS
    medians = [statistics.median(memory[period * size : (period + 1) * size]) for period in range(PERIODS)]
    faults = {
        "alerts lost": len(expected - raised.keys()),
        "alerts doubled": raised.total() - len(raised),
        "alerts that should not be": len(raised.keys() - expected),
        "shards that learned otherwise": sum(a != b.stats() for a, b in zip(learned, engines, strict=True)),
    }
    counts = {"lines": seconds * LINES_A_SECOND, "kills": kills, "rebalances": rebalances, "alerts": len(expected)}
    for name, count in (counts | faults).items():
        row(name, f"{count:,.0f}")
    row(f"survivor's MiB, each {seconds // PERIODS} s", *map(round, medians))
    if any(faults.values()):
        raise SystemExit("the kills changed the results")
    if medians[-1] > MOST_GROWTH * medians[2]:
        raise SystemExit(f"memory grew by {medians[-1] / medians[2] - 1:.0%} after the third period")


def _torment(
    settings: Settings, capture: Path, survivor: ProcessWorker, victim: ProcessWorker, seconds: int, kills: int
) -> list[float]:
    """Send the capture at a steady rate and kill at random moments. Returns the survivor's MiB at each tick."""
    ticks = range(seconds * TICKS_A_SECOND)
    fatal, memory = set(random.sample(ticks, kills)), []
    watched, started = psutil.Process(survivor.process.pid), time.monotonic()
    with KafkaProducer(bootstrap_servers=list(settings.kafka.brokers), linger_ms=20) as producer:
        with capture.open("rb") as file:
            for tick in ticks:
                time.sleep(max(started + tick / TICKS_A_SECOND - time.monotonic(), 0))
                for text in islice(file, LINES_A_SECOND // TICKS_A_SECOND):
                    producer.send(settings.kafka.topics.logs[0], text)
                if tick in fatal:
                    victim.kill_and_restart()
                survivor.check()
                memory.append(watched.memory_info().rss / 2**20)
        producer.flush()
    return memory


def _undisturbed(settings: Settings, capture: Path) -> tuple[set[str], list[Engine]]:
    engines = [Engine(settings, shard=shard, shards=SHARDS) for shard in range(SHARDS)]
    ids = {
        alert.event.id
        for batch in read_events([capture], settings)
        for engine, events in zip(engines, split(batch.events, settings, SHARDS), strict=True)
        for alert in engine.process(events).alerts
    }
    return ids, engines
