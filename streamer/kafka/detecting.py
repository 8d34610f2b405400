"""The detect role: from each shard's stream to alerts and snapshots."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
import structlog
from kafka import OffsetAndMetadata, TopicPartition, errors

from streamer import state
from streamer.alerts import Alert
from streamer.errors import StateError
from streamer.kafka import clients, snapshots
from streamer.kafka.membership import Member, Records
from streamer.kafka.messages import Message
from streamer.kafka.rejects import Reject
from streamer.kafka.shard import Output, Shard
from streamer.kafka.transactions import Record, Writer
from streamer.kafka.worker import Every, Session, Worker

log = structlog.get_logger()
MAX_BATCH_MESSAGES = 200
MAX_BATCH_BYTES = 2 << 20  # compressed


class DetectWorker(Worker):
    role = "detect"

    def __init__(self, session: Session) -> None:
        super().__init__(session, [session.settings.kafka.topics.events])
        self._shards: dict[TopicPartition, OwnedShard] = {}
        self._member_id = ""
        self._survey = Every(1, at_once=True)
        session.resources.callback(self._keep_only, ())

    def gather(self) -> Records | None:
        return self.member.gather(0.5, MAX_BATCH_MESSAGES, MAX_BATCH_BYTES, linger=False)

    def ready(self) -> bool:
        return super().ready() and all(owned.recovered for owned in self._shards.values())

    def adopt(self, partitions: list[TopicPartition]) -> None:
        assert self.member.identity
        # A member that its group had given up gets a new id, and others may have worked on its shards meanwhile.
        self._keep_only(partitions if self.member.identity.member_id == self._member_id else ())
        self._member_id = self.member.identity.member_id
        for partition in partitions:
            if partition not in self._shards:
                self._shards[partition] = OwnedShard(self.session, self.member, partition)
            self.member.consumer.seek(partition, self._shards[partition].offset)

    def work(self, records: Records) -> None:
        for partition, owned in self._shards.items():
            owned.advance(records.get(partition, []), clients.position(self.member.consumer, partition))
        if self._survey.due():
            names = [self.kafka.topics.events]
            ends = self.session.cluster.ends(self.member.partitions or [TopicPartition(names[0], 0)])
            self.show_lag(
                names, {partition: ends[partition] - owned.offset for partition, owned in self._shards.items()}
            )

    def leave(self) -> None:
        if self.member.joined:
            for owned in self._shards.values():
                owned.save()

    def _keep_only(self, partitions: Sequence[TopicPartition]) -> None:
        for partition in self._shards.keys() - partitions:
            self._shards.pop(partition).close()


class OwnedShard:
    """A shard in this worker's hands.

    It starts from the latest snapshot and recomputes from there. The ids of what was sent since are stored with the
    alerts, in the same transactions, so only those are held back, also when settings or rules have changed.
    """

    def __init__(self, session: Session, member: Member, partition: TopicPartition) -> None:
        self._session, self._member, self._partition = session, member, partition
        self._kafka, self._metrics, self._number = session.settings.kafka, session.metrics, partition.partition
        self._rules = session.rules.current
        self._saved: int | None = None  # the offset of the latest snapshot, unless another is wanted at once
        self._writer = Writer(self._kafka, f"detect.{self._number}")
        try:
            self._restore()
        except BaseException:
            self.close()
            raise
        self._stats = self._shard.engine.stats()
        self._snapshots, self._reports, self._samples = (
            Every(self._kafka.snapshot_seconds),
            Every(1),
            Every(1, at_once=True),
        )
        self._unreported = True

    @property
    def offset(self) -> int:
        return self._shard.offset

    @property
    def recovered(self) -> bool:
        return self._shard.offset >= self._committed

    def advance(self, records: list[Any], position: int) -> None:
        if not self.recovered:
            again = [record for record in records if record.offset < self._committed]
            self._process(again, min(position, self._committed))
            self._stats, records = self._shard.engine.stats(), records[len(again) :]
            if not self.recovered:
                return
            log.info("recovered", shard=self._number, offset=self.offset)
        if self._rules is not self._session.rules.current:
            self._rules = self._session.rules.current
            self._shard.engine.set_rules(self._rules)
            self._saved = None
            self.save()  # no recomputation may reach back to before the change
        self._process(records, position)
        if self._saved is None or self._snapshots.due():
            self.save()
        if self._unreported and self._reports.due():
            before, self._stats, self._unreported = self._stats, self._shard.engine.stats(), False
            self._metrics.follow_engine(self._number, before, self._stats)
            self._metrics.waiting.labels(self._number).set(len(self._shard.waiting))

    def save(self) -> None:
        if self._saved == self.offset or not self.recovered:
            return
        with self._metrics.stages.labels("snapshot").time():
            snapshot = state.dumps(self._shard.snapshot())
            self._commit(snapshots.snapshot_records(self._kafka, self._number, snapshot))
        self._saved, self._notes = self.offset, 0
        self._show_snapshot(time.time(), len(snapshot))
        try:
            self._session.cluster.delete_before(self._partition, self.offset)
        except errors.AuthorizationError:
            log.error("the topic grows without limit, as Kafka denies Delete on it", topic=self._partition.topic)
        except errors.KafkaError as error:
            log.warning("could not delete the events that a snapshot covers", cause=str(error))

    def close(self) -> None:
        self._writer.close()
        self._metrics.forget_shard(self._number)

    def _restore(self) -> None:
        session = self._session
        committed = self._member.committed(self._partition)
        self._committed: int = committed.offset if committed else 0
        stored = snapshots.load(self._kafka, self._number)
        self._shard = Shard(session.settings, self._rules, self._number, session.shards, stored.snapshot)
        for identity in stored.sent:
            self._shard.is_new(identity)
        self._notes = stored.notes
        self._saved = None if stored.snapshot["engine"] is None else self.offset
        [beginning] = session.cluster.beginnings([self._partition]).values()
        [end] = session.cluster.ends([self._partition]).values()
        if not beginning <= self.offset <= end:
            raise StateError(
                f"the topic {self._partition.topic} has lost the events that follow the snapshot of shard "
                f"{self._number}; `streamer export` saves what was learned; {snapshots.way_to_start_again(self._kafka)}"
            )
        self._show_snapshot(stored.time, stored.size)
        log.info("loaded a snapshot", shard=self._number, offset=self.offset, committed=self._committed)

    def _process(self, records: list[Any], position: int) -> None:
        first_time = self.recovered
        if not records:
            self._shard.offset = position
            if position > self._committed:  # past an aborted transaction, which would show as lag
                self._commit([])
            return
        started = time.perf_counter()
        rejects: list[Reject] = []
        output = self._shard.apply(self._decode(records, rejects), time.time())
        self._shard.offset = position
        self._metrics.stages.labels("detect").observe(time.perf_counter() - started)
        for verdict in output.unknown_verdicts:
            reject = Reject("unknown incident", None, verdict.to_json(), self._partition, records[-1].offset)
            rejects += [reject] * first_time
        self._publish(output.alerts, rejects if first_time else [], always=first_time)
        self._unreported = True
        if first_time:
            self._measure(output)

    def _decode(self, records: list[Any], rejects: list[Reject]) -> Iterator[Message]:
        """One at a time, since events take ten times the room of their record."""
        for record in records:
            try:
                yield Message.decode(record.value or b"")
            except StateError as error:
                if (record.value or b"").startswith(b"STREAMER"):
                    raise StateError(f"offset {record.offset} of the topic {record.topic}: {error}") from None
                text = (record.value or b"").decode(errors="replace")
                rejects.append(Reject("stray record", "not written by streamer", text, self._partition, record.offset))

    def _publish(self, alerts: list[Alert], rejects: list[Reject], *, always: bool) -> None:
        topics = self._kafka.topics
        ids: list[str] = []

        def is_new(identity: str) -> bool:
            if new := self._shard.is_new(identity):
                ids.append(identity)
            return new

        held = [alert for alert in alerts if alert.streamer.held_back and is_new(f"held {alert.event.id}")]
        raised = [alert for alert in alerts if not alert.streamer.held_back and is_new(f"alert {alert.event.id}")]
        opening = [is_new(f"incident {alert.streamer.incident.id}") for alert in raised]
        if not (always or ids):
            return
        notes = snapshots.sent_records(self._kafka, self._number, ids, self._notes)
        records = [
            Record(topic, alert.to_json().encode(), alert.streamer.entity.encode())
            for topic, alerts_of_topic in ((topics.alerts, raised), (topics.held, held))
            for alert in alerts_of_topic
        ]
        with self._metrics.stages.labels("commit").time():
            self._commit([*records, *notes, *(reject.record(self._session.settings) for reject in rejects)])
        self._notes += len(notes)
        for alert, opens in zip(raised, opening, strict=True):
            self._metrics.count_alert(alert, opens_incident=opens)
            log.info("alert", incident=alert.streamer.incident.id, severity=alert.event.severity, message=alert.message)
        for reject in rejects:
            self._metrics.rejects.labels(reject.reason).inc()
            log.warning("rejected a record", reason=reject.reason, shard=self._number)

    def _commit(self, records: list[Record]) -> None:
        offset = max(self.offset, self._committed)
        self._writer.commit(records, {self._partition: OffsetAndMetadata(offset)}, self._member.identity)
        self._committed = offset

    def _measure(self, output: Output) -> None:
        for received in output.received:
            self._metrics.latency.observe(np.maximum(time.time() - received / 1e6, 0))
        if output.last_result and self._samples.due():
            for scores in output.last_result.scores.select(pl.selectors.float()):
                self._metrics.scores.observe(scores.to_numpy(), "all" if scores.name == "score" else scores.name)

    def _show_snapshot(self, made: float, size: int) -> None:
        self._metrics.snapshot_time.labels(self._number).set(made)
        self._metrics.snapshot_size.labels(self._number).set(size)
