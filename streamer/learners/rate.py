"""MIDAS-F on counts alone: how far a client's rate, and its rate to one peer, exceed their long-run means.

A rate that is far too high is merged into the mean only once it has been so for five days in all, so an attack does
not become usual by coming back. It ranks events even when the log holds nothing but addresses. Every busy newcomer
surprises it.
"""

from streamer.features.layout import OUTBOUND
from streamer.kernels import Array, Record, inlined, kernel
from streamer.kernels.maths import DAY, MINUTE, fade, log
from streamer.kernels.table import Table, ahead, row, warm
from streamer.learners.model import Measure, Model
from streamer.learners.signals import Output, report

_PRESENT, _LONG_RUN = 20 * MINUTE, 60 * DAY
_PRIOR = 6.0  # connections that anyone may have made in the long run
_TOO_HIGH = 6.0  # log(present rate / long-run rate)
_ACCEPTED_AFTER = 5 * DAY
_CLIENT_SHARE = 1.7
_WORTH_TELLING = 12.0


class Rate(Model):
    name = "rate"
    measures = (Measure("rate", "opened {observed} connections in twenty minutes; its long-run mean is {expected}"),)

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale)
        self.rates = self.table("rates", 1 << 19, seen="f8", held_out="f8", total="f8", count="f4", usual="f4")

    def run(self, inputs: Array, out: Output) -> None:
        _run(inputs, out, self.rates)


@kernel
def _run(views: Array, out: Output, rates: Table) -> None:
    for i in range(len(views)):
        view, soon = views[i], ahead(views, i)
        warm(rates, _client(soon))
        warm(rates, soon.pair)
        outbound = view.direction == OUTBOUND
        if not view.attempts or (view.peer_home and not outbound):  # a home client is scored at its own end
            continue
        client = row(rates, _client(view), view.rank)
        pair = row(rates, view.pair, view.rank)
        of_client = _step(client, view)
        out.surprise[i] = surprise = max(0.0, _step(pair, view) + _CLIENT_SHARE * of_client)
        if surprise > _WORTH_TELLING and of_client > _TOO_HIGH - 2 and outbound and view.home:
            signal = report(out, i, view, 0, 0, surprise / 2)  # it ranks events well, but is no probability
            signal.observed, signal.expected = client.count, client.usual


@inlined
def _client(view: Record) -> int:
    return int(view.side if view.direction == OUTBOUND else view.peer)


@inlined
def _step(rate: Record, view: Record) -> float:
    pause = view.now - rate.seen
    rate.count = rate.count * fade(pause, _PRESENT) + view.attempts
    rate.total *= fade(pause, _LONG_RUN)
    rate.seen = view.now
    rate.usual = (rate.total + _PRIOR) * _PRESENT / min(view.sensor_age + _PRESENT, _LONG_RUN)
    excess = log(rate.count / rate.usual)
    rate.held_out = rate.held_out * fade(pause, _LONG_RUN) + min(pause, _PRESENT) * (excess >= _TOO_HIGH)
    if excess < _TOO_HIGH or rate.held_out > _ACCEPTED_AFTER:
        rate.total += view.attempts
    return excess
