"""Association rules, mined incrementally: "this host and udp/53 => that server". Breaking a strong one is a surprise.

Every antecedent keeps its most frequent consequent in its own row and the others in a second table, so the counts
are exact until a row is evicted or an antecedent proves diffuse. A broken rule scores log(support / times broken), as
in LERAD. It says nothing about hosts without fixed habits.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from streamer.features.layout import OUTBOUND
from streamer.features.services import TRANSPORTS, port_of
from streamer.kernels import Array, Record, inlined, kernel
from streamer.kernels.maths import DAY, mix
from streamer.kernels.table import Table, ahead, row, used, warm
from streamer.learners.model import Measure, Model
from streamer.learners.signals import NAME, Output, emit, report
from streamer.learners.tails import calibrated, new_tail

MIN_SUPPORT = 20
MIN_CONFIDENCE = 0.9
_DAILY_KEEP = 0.95
_DIFFUSE, _SAMPLE = 500, 8
_WORTH_TELLING = 7.0
_HOST_SERVICE, _HOST_PEER, _SERVICE, _PEER = range(4)  # what the antecedent holds; the other half follows


@dataclass(frozen=True)
class MinedRule:
    when: dict[str, str | int]
    then: dict[str, str | int]
    support: float  # connections that bore it out, faded by age
    confidence: float
    lift: float


class Association(Model):
    name = "association"
    measures = (
        Measure("host-service", "took {service} to {peer}, though {detail} times it went to one other server"),
        Measure("host-peer", "used {service} on {peer}, where it used one other service {detail} times"),
        Measure("service", "took {service} to {peer}, though {detail} times the network took it to one other server"),
        Measure("peer", "used {service} on {peer}, where the network used one other service {detail} times"),
    )

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale)
        self.antecedents = self.table(
            "antecedents",
            1 << 18,
            entity="i8",
            given="i8",
            best="i8",
            count="f8",
            hits="f8",
            day="i4",
            form="i1",
            named="?",
        )
        self.others = self.table("others", 1 << 17, count="f4", day="i4")
        self.total = self.record("total", count="f8", day="i8")
        self.tail = self.array("tail", new_tail(4_000_000))

    def run(self, inputs: Array, out: Output) -> None:
        _run(inputs, out, self.antecedents, self.others, self.total, self.tail)

    def rules(self, names: Mapping[int, str]) -> Iterator[MinedRule]:
        total, today = self.total[0]
        rows = used(self.antecedents)
        left = _DAILY_KEEP ** (today - rows["day"])
        strong = (rows["hits"] * left >= MIN_SUPPORT) & (rows["hits"] >= MIN_CONFIDENCE * rows["count"])
        site = rows["entity"] == 0
        counts = dict(zip(rows[["form", "given"]][site].tolist(), (rows["count"] * left)[site].tolist(), strict=True))
        for rule, kept in zip(rows[strong], left[strong], strict=True):
            on_service = rule["form"] in (_HOST_SERVICE, _SERVICE)
            service, peer = (rule["given"], rule["best"]) if on_service else (rule["best"], rule["given"])
            overall = counts.get((_PEER if on_service else _SERVICE, rule["best"]))
            if overall is None or peer not in names or (rule["entity"] and rule["entity"] not in names):
                continue
            halves = _service_fields(int(service)), {"destination.ip": names[peer]}
            when, then = halves if on_service else halves[::-1]
            if when and then:
                confidence = float(rule["hits"] / rule["count"])
                share = overall / float(total)
                host = {"source.ip": names[rule["entity"]]} if rule["entity"] else {}
                yield MinedRule({**host, **when}, {**then}, float(rule["hits"] * kept), confidence, confidence / share)


def _service_fields(service: int) -> dict[str, str | int]:
    fields = {"network.transport": TRANSPORTS.get(service >> 16), "destination.port": port_of(service)}
    return {name: value for name, value in fields.items() if value}


@kernel
def _run(views: Array, out: Output, antecedents: Table, others: Table, totals: Array, tail: Array) -> None:
    total = totals[0]
    for i in range(len(views)):
        view, soon = views[i], ahead(views, i)
        if soon.direction == OUTBOUND:
            for form in range(4):
                warm(antecedents, _antecedent(soon, form))
                warm(others, mix(_antecedent(soon, form), soon.service if form & 1 else soon.peer))
        if not view.attempts or view.direction != OUTBOUND or not view.home:
            continue
        day = int(view.now / DAY)
        _age(total, day)
        total.count += 1
        worst, worst_form, support, confidence, nameless = 0.0, 0, 0.0, 0.0, False
        for form in range(4):
            entity = view.entity if form < _SERVICE else 0
            given, follows = (view.peer, int(view.service)) if form & 1 else (int(view.service), view.peer)
            rule = row(antecedents, _antecedent(view, form), view.rank)
            rule.hits *= _age(rule, day)
            if rule.count == 0:
                rule.form, rule.entity, rule.given, rule.best = form, entity, given, follows
            if follows == rule.best:
                rule.hits += 1
                nameless |= rule.hits >= MIN_SUPPORT and not rule.named
                rule.named = rule.hits >= MIN_SUPPORT
            else:
                strength = math.log(rule.hits / (rule.count - rule.hits + 1)) if _is_strong(rule) else 0.0
                if strength > worst:
                    worst, worst_form, support, confidence = strength, form, rule.hits, rule.hits / rule.count
                # Most connections fall under a few antecedents that lead everywhere. A sample of those will do.
                if rule.count < _DIFFUSE or 2 * rule.hits > rule.count:
                    _count_other(rule, follows, 1, others, view)
                elif mix(view.event, form) % _SAMPLE == 0:
                    _count_other(rule, follows, _SAMPLE, others, view)
            rule.count += 1
        if nameless:
            emit(out, i, view, NAME)
        out.surprise[i] = surprise = calibrated(tail, worst, True)
        if surprise > _WORTH_TELLING:
            signal = report(out, i, view, worst_form, 0, surprise)
            signal.expected, signal.detail = 1 - confidence, support


@inlined
def _antecedent(view: Record, form: int) -> int:
    return int((view.use, view.pair, mix(view.service, 0), view.peer)[form])


@inlined
def _is_strong(rule: Record) -> bool:
    return bool(rule.hits >= MIN_SUPPORT and rule.hits >= MIN_CONFIDENCE * rule.count)


@inlined
def _age(counter: Record, day: int) -> float:
    if counter.day == day:
        return 1.0
    left: float = math.pow(_DAILY_KEEP, day - counter.day if counter.count else 0)
    counter.count *= left
    counter.day = day
    return left


@inlined
def _count_other(rule: Record, follows: int, times: int, others: Table, view: Record) -> None:
    other = row(others, mix(rule.key, follows), view.rank)
    _age(other, rule.day)
    other.count += times
    if other.count > rule.hits:
        count = other.count
        former = row(others, mix(rule.key, rule.best), view.rank)
        former.count, former.day = rule.hits, rule.day
        rule.best, rule.hits, rule.named = follows, count, False
