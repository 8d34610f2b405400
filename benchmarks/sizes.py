"""Each command that takes logs, on a thousand, a million and ten million lines."""

import shutil
import time
from pathlib import Path

import psutil

from benchmarks._inputs import count_lines, office_logs
from benchmarks._measure import Cost, row, run, scratch
from streamer.config import Settings
from streamer.engine import Engine
from streamer.evaluation.simulator import Formats
from tests.broker import JavaBroker, write_config
from tests.kafka.workers import ProcessWorker, drain

HOSTS, PARTITIONS = 2000, 6
FULL_TABLES = "detection: {table_scale: 0.1}"  # the first million lines fill tables that are so small


def main(quick: bool) -> None:
    sizes = (1000, 100_000, 1_000_000) if quick else (1000, 1_000_000, 10_000_000)
    Engine(Settings())  # compiles the kernels, if need be
    costs: dict[str, list[Cost]] = {}
    with scratch() as folder, JavaBroker(heap="1g", quick_start=False) as broker:
        (folder / "full.yml").write_text(FULL_TABLES)
        for size in sizes:
            logs = office_logs(folder / "logs", size, Formats("argus"), hosts=HOSTS, only="firewall")
            for name, cost in (_on_files(logs, folder) | _on_kafka(logs, folder, broker)).items():
                costs.setdefault(name, []).append(cost)
            shutil.rmtree(logs)
    row("CPU seconds, then peak MiB", *(f"{size:,}" for size in sizes), "longer", *(f"{size:,}" for size in sizes[1:]))
    for name, (few, some, many) in costs.items():
        seconds = (f"{cost.cpu:.1f}" for cost in (few, some, many))
        row(name, *seconds, f"{(many.cpu - few.cpu) / (some.cpu - few.cpu):.1f}x", round(some.peak), round(many.peak))


def _on_files(logs: Path, folder: Path) -> dict[str, Cost]:
    return {
        "parse": run("parse", logs),
        "replay": run("replay", logs),
        "replay, with full tables": run("replay", logs, "--config", folder / "full.yml"),
        "replay --scores": run("replay", logs, "--scores", folder / "scores.parquet"),
        "replay --report": run("replay", logs, "--report", folder / "report.html"),
        "evaluate": run("evaluate", logs, "--label", "Label"),
    }


def _on_kafka(logs: Path, folder: Path, broker: JavaBroker) -> dict[str, Cost]:
    """`run` starts on a backlog of all that `send` wrote."""
    settings = broker.settings({"session_seconds": 10})
    broker.create(settings.kafka.topics.logs[0], PARTITIONS)
    sending = run("send", logs, "--pack", 100, "--config", write_config(settings, folder / "send.yml"))
    start = time.monotonic()
    with ProcessWorker(settings, folder / "worker") as worker:
        drain(settings, worker.wait_ready(), seconds=3600)
        assert worker.metric("streamer_events_total") == count_lines(logs) - 1  # all but the header
        process = psutil.Process(worker.process.pid)
        running = Cost(sum(process.cpu_times()[:2]), time.monotonic() - start, _peak(process.pid), 0, "")
    return {"send --pack 100": sending, "run": running}


def _peak(pid: int) -> float:
    """MiB that a running process has held at most."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024
