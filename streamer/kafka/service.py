"""The running service: a thread for each role, each started again from its last commit when Kafka fails it."""

import threading
import time
import uuid
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path

import structlog

from streamer.config import Settings
from streamer.engine import Engine
from streamer.kafka import batches, clients, health, installation
from streamer.kafka.cluster import Cluster
from streamer.kafka.detecting import DetectWorker
from streamer.kafka.parsing import ParseWorker
from streamer.kafka.reloading import LiveRules
from streamer.kafka.tidying import Tidier
from streamer.kafka.worker import Every, Session
from streamer.metrics import Metrics

log = structlog.get_logger()
STOP_SECONDS = 7
Role = type[ParseWorker | DetectWorker]


class Service:
    """`stop` and `reload` may be called from a signal handler or another thread."""

    def __init__(self, settings: Settings, seed: Path | None = None) -> None:
        self._settings, self._seed, self._born = settings, seed, time.time()
        self._roles: list[Role] = [
            kind for kind in (ParseWorker, DetectWorker) if settings.kafka.role in ("both", kind.role)
        ]
        self.metrics = Metrics(version("streamer"))
        self.port: int | None = None
        self._health = health.Health([kind.role for kind in self._roles], self.metrics)
        self._process = uuid.uuid4().hex[:12]
        self._preparing = threading.Lock()
        self._stopping = self._reloading = False
        self._failure: BaseException | None = None

    def stop(self) -> None:
        self._stopping = True

    def reload(self) -> None:
        self._reloading = True

    def run(self) -> None:
        """Work until `stop`, or raise what ended a role for good."""
        kafka = self._settings.kafka
        self._rules = LiveRules(self._settings, self.metrics)
        with health.serve(kafka, self.metrics, self._health) as self.port:
            log.info("starting", version=version("streamer"), brokers=list(kafka.brokers), metrics_port=self.port)
            # Load the kernels, or compile them, before any group has to wait for this worker.
            if DetectWorker in self._roles:
                Engine(self._settings, self._rules.current)
            if ParseWorker in self._roles:
                batches.lines([], b"", most=0, kept=0)
            threads = [
                threading.Thread(target=self._play, args=[kind], name=kind.role, daemon=True) for kind in self._roles
            ]
            for thread in threads:
                thread.start()
            try:
                self._watch()
            finally:
                self.stop()
                deadline = time.monotonic() + STOP_SECONDS
                for thread in threads:
                    thread.join(max(deadline - time.monotonic(), 0))
        if self._failure:
            raise self._failure
        log.info("stopped", unfinished=[thread.name for thread in threads if thread.is_alive()])

    def _watch(self) -> None:
        files, complaints, tidier = Every(1), Every(health.SLOW_SECONDS), Tidier()
        while not self._stopping:
            time.sleep(0.1)
            if self._reloading:
                self._reloading = False
                self._rules.reload()
            elif files.due():
                self._rules.follow_files()
            if complaints.due() and (roles := self._health.silent(health.SLOW_SECONDS)):
                log.warning("a step is taking long; Kafka may not be answering", roles=roles)
            tidier.step()

    def _play(self, kind: Role) -> None:
        complaints = Every(30, at_once=True)
        last_cause = ""
        while not self._stopping:
            try:
                with clients.explained(self._settings.kafka), ExitStack() as resources:
                    self._work(kind, resources)
            except clients.Unavailable as error:
                self._health.report(kind.role, "waiting for Kafka")
                self.metrics.restarts.labels(kind.role).inc()
                if complaints.due() or str(error) != last_cause:
                    log.warning("waiting for Kafka, to go on from the last commit", role=kind.role, cause=str(error))
                last_cause = str(error)
                time.sleep(0.5)
            except BaseException as error:
                self._failure = self._failure or error
                self.stop()

    def _work(self, kind: Role, resources: ExitStack) -> None:
        cluster = resources.enter_context(closing(Cluster(self._settings.kafka)))
        with self._preparing:
            shards = installation.prepare(self._settings, cluster, self._seed, self._born)
            self._seed = None
        worker = kind(Session(self._settings, self.metrics, self._rules, self._process, cluster, shards, resources))
        was_ready = False
        while not self._stopping:
            worker.step()
            ready = worker.ready()
            self._health.report(kind.role, "" if ready else "joining its group and recovering")
            if ready and not was_ready:
                log.info("ready", role=kind.role)
            was_ready = ready
        worker.leave()
