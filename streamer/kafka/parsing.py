"""The parse role: from the log and verdict topics to each shard's stream."""

import time
from contextlib import closing
from typing import Any

import polars as pl
import structlog
from kafka import OffsetAndMetadata, TopicPartition
from pydantic import ValidationError

from streamer.alerts import Verdict
from streamer.events import column
from streamer.formats import Reason
from streamer.kafka import batches, clients, topics
from streamer.kafka.membership import Records, group_name
from streamer.kafka.messages import EVERYTHING, Message
from streamer.kafka.ordering import MAX_WAITING_EVENTS, Backlog, Progress
from streamer.kafka.reading import Bookmark, LogReader
from streamer.kafka.rejects import Reject
from streamer.kafka.transactions import Record, Writer
from streamer.kafka.worker import Every, Session, Worker
from streamer.sharding import shard_of_incident, split

log = structlog.get_logger()
MAX_BATCH_BYTES = 8 << 20
MAX_VERDICT_BYTES = 64_000


class ParseWorker(Worker):
    role = "parse"

    def __init__(self, session: Session) -> None:
        kafka = session.settings.kafka
        self._names = [*kafka.topics.logs, kafka.topics.verdicts]
        self._log_partitions = session.cluster.partitions(kafka.topics.logs)
        writer = Writer(kafka, f"parse.{session.process}", kafka.session_seconds)
        self._writer = session.resources.enter_context(closing(writer))
        # The broker gathers the records of a slow topic, since each fetch has a fixed cost here.
        super().__init__(
            session, self._names, fetch_min_bytes=1 << 18, fetch_max_wait_ms=int(kafka.commit_seconds * 500)
        )
        batches.deliver_whole(self.member.consumer, kafka.topics.logs)
        self._reader = LogReader(self.settings, {})
        self._committed: dict[TopicPartition, int] = {}
        self._backlog, self._horizon = Backlog(), EVERYTHING
        self._told: int | None = None  # the horizon that the shards last heard from this worker
        self._survey, self._pulse, self._recount = Every(1, at_once=True), Every(kafka.idle_seconds), Every(10)
        for reason in Reason:
            self.metrics.rejects.labels(reason)

    def gather(self) -> Records | None:
        return self.member.gather(
            self.kafka.commit_seconds, self.settings.reading.batch_size, MAX_BATCH_BYTES, linger=True
        )

    def adopt(self, partitions: list[TopicPartition]) -> None:
        committed = {partition: self.member.committed(partition) for partition in partitions}
        beginnings = self.session.cluster.beginnings(committed)
        self._committed = {partition: at.offset if at else beginnings[partition] for partition, at in committed.items()}
        logs = {partition: at for partition, at in committed.items() if partition.topic in self.kafka.topics.logs}
        self._reader = LogReader(
            self.settings, {partition: Bookmark.decode(at.metadata if at else "") for partition, at in logs.items()}
        )
        self._told = None
        for partition, offset in self._committed.items():
            self.member.consumer.seek(partition, offset)

    def work(self, records: Records) -> None:
        positions = {partition: clients.position(self.member.consumer, partition) for partition in self._committed}
        moved = [partition for partition, offset in positions.items() if offset != self._committed[partition]]
        self._notice_expired({at: _first_offset(records[at][0]) if at in records else positions[at] for at in moved})
        started = time.perf_counter()
        events, verdicts, rejects = self._read(records)
        parsing = time.perf_counter() - started
        if self._survey.due() or records or self._horizon != EVERYTHING:
            self._look_around(positions)
        pulse = self.kafka.idle_seconds if self._pulse.due() and self._beats() else 0
        if not (moved or pulse or self._horizon != self._told):
            return
        started = time.perf_counter()
        output = [*self._messages(events, verdicts, pulse), *(reject.record(self.settings) for reject in rejects)]
        # Offsets go with every transaction, even unchanged, as they are what fences a worker that was replaced.
        offsets = {
            partition: OffsetAndMetadata(positions[partition], self._bookmark(partition))
            for partition in moved or self.member.partitions[:1]
        }
        if offsets:
            self._writer.commit(output, offsets, self.member.identity)
        self._committed, self._told = positions, self._horizon
        if records:
            self.metrics.stages.labels("parse").observe(parsing)
            self.metrics.stages.labels("distribute").observe(time.perf_counter() - started)
            self._count(records, events, rejects)

    def leave(self) -> None:
        """Every step ends with its commit."""

    def _read(self, records: Records) -> tuple[pl.DataFrame | None, list[Verdict], list[Reject]]:
        logs = {at: [record.value for record in batch] for at, batch in records.items() if at in self._reader.progress}
        events, rejects = self._reader.read(logs, self.session.rules.current.vendor_fields) if logs else (None, [])
        read = [_verdict(at, record) for at, batch in records.items() if at not in logs for record in batch]
        verdicts = [one for one in read if isinstance(one, Verdict)]
        return events, verdicts, rejects + [one for one in read if isinstance(one, Reject)]

    def _look_around(self, positions: dict[TopicPartition, int]) -> None:
        """Work out the horizon over all workers' partitions, and pause those of ours that are far beyond it."""
        cluster = self.session.cluster
        if self._recount.due() and cluster.partitions(self.kafka.topics.logs) != self._log_partitions:
            raise clients.Unavailable("the partitions of the log topics have changed")
        ends = cluster.ends({*self._log_partitions, *positions})
        read = {partition: (positions[partition], progress) for partition, progress in self._reader.progress.items()}
        if others := [partition for partition in self._log_partitions if partition not in read]:
            committed = cluster.committed(group_name(self.kafka, self.role))
            for partition, offset in cluster.beginnings([at for at in others if at not in committed]).items():
                read[partition] = (offset, Progress())
            for partition in committed.keys() & others:
                bookmark = Bookmark.decode(committed[partition].metadata)
                read[partition] = (committed[partition].offset, Progress(bookmark.reached, bookmark.racing))
        self._horizon = self._backlog.horizon(ends, read, time.monotonic())
        allowance = MAX_WAITING_EVENTS // (2 * len(self._log_partitions))
        for partition, progress in self._reader.progress.items():
            far_ahead = progress.events_beyond(self._horizon) > allowance
            (self.member.consumer.pause if far_ahead else self.member.consumer.resume)(partition)
        self.show_lag(self._names, {partition: ends[partition] - offset for partition, offset in positions.items()})

    def _beats(self) -> bool:
        """One worker of the group tells the shards that time passes, and only while nothing is left to read."""
        return self._horizon == EVERYTHING and TopicPartition(self.kafka.topics.verdicts, 0) in self._committed

    def _messages(self, events: pl.DataFrame | None, verdicts: list[Verdict], pulse: float) -> list[Record]:
        shards = self.session.shards
        messages = [Message(self._horizon, pulse=pulse) for _ in range(shards)]
        if events is not None:
            for message, share in zip(messages, split(events, self.settings, shards), strict=True):
                message.events = share if len(share) else None
        for verdict in verdicts:
            messages[shard_of_incident(verdict.incident, shards)].verdicts.append(verdict)
        return [
            Record(self.kafka.topics.events, value, partition=shard)
            for shard, message in enumerate(messages)
            for value in message.encode()
        ]

    def _bookmark(self, partition: TopicPartition) -> str:
        return self._reader.bookmark(partition).encode() if partition in self._reader.progress else ""

    def _notice_expired(self, next_read: dict[TopicPartition, int]) -> None:
        """The client skips without a word what retention has deleted. Other gaps are markers of transactions."""
        gaps = [partition for partition, offset in next_read.items() if offset > self._committed[partition]]
        for partition, beginning in self.session.cluster.beginnings(gaps).items():
            if (lost := min(beginning, next_read[partition]) - self._committed[partition]) > 0:
                log.error("records expired before they were read", partition=topics.label(partition), records=lost)
                self.metrics.expired.labels(partition.topic).inc(lost)

    def _count(self, records: Records, events: pl.DataFrame | None, rejects: list[Reject]) -> None:
        for partition, batch in records.items():
            self.metrics.records.labels(partition.topic).inc(batches.count(batch))
        for reject in rejects:
            self.metrics.rejects.labels(reject.reason).inc()
        if events is not None:
            counts = events.group_by("streamer.format", "streamer.source")
            for row in counts.agg(pl.len(), column(events, "streamer.denied").sum()).iter_rows():
                self.metrics.count_events(*row)


def _first_offset(record: Any) -> int:
    offset: int = record.value.first if isinstance(record.value, batches.Batch) else record.offset
    return offset


def _verdict(partition: TopicPartition, record: Any) -> Verdict | Reject:
    value = record.value or b""
    try:
        if len(value) <= MAX_VERDICT_BYTES:
            return Verdict.model_validate_json(value)
        detail = f"longer than {MAX_VERDICT_BYTES} bytes"
    except ValidationError as error:
        first = error.errors()[0]
        detail = ": ".join([*map(str, first["loc"]), first["msg"]])
    return Reject("bad verdict", detail, value.decode(errors="replace"), partition, record.offset)
