"""The protocol of every learner and detector."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from streamer.kernels import Array
from streamer.kernels.stateful import Stateful
from streamer.kernels.table import sparse_zeros
from streamer.learners.signals import PER_INPUT, SIGNAL, Output, fold

_NO_SIGNALS = np.zeros(0, SIGNAL)


@dataclass(frozen=True)
class Measure:
    """One thing that a model can say, and how to put it in words.

    The sentence follows the entity's name. It may use {observed}, {expected} and {detail} (numbers, also as
    {observed_bytes}, {expected_time} and the like), {usual}, {peer}, {service}, {subject} and {user}.
    A window's odd feature is {observed_feature}, and what was expected of it {expected_level}.
    """

    name: str  # measures of one name give one finding
    sentence: str
    technique: str | None = None
    same: tuple[str, ...] = ()  # fields in which earlier observations must agree to be evidence
    subject: str | None = None  # the text column that it is about
    about: Literal["entity", "peer", "earlier"] = "entity"  # earlier: the closing observation is not the entity's
    failures: bool = False  # connections that were answered are no evidence


class Model(Stateful, ABC):
    name: ClassVar[str]
    measures: ClassVar[tuple[Measure, ...]]
    reads_windows: ClassVar[bool] = False
    scores_inputs: ClassVar[bool] = True  # its signals are about the inputs at which it gives them
    independence: ClassVar[float] = 0.3  # how much a second finding of this model adds to the first, from 0 to 1

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale)
        self.told = self.table("told", 1 << 15, time="f8", level="f4", spent="f4")
        self._signals = np.zeros(0, SIGNAL)

    def observe(self, inputs: Array) -> tuple[Array, Array]:
        """Score each input, then learn from it. Gives a surprise for each, in nats, and the signals."""
        room = PER_INPUT * len(inputs) + self.unprompted_signals() + 2
        if room > len(self._signals):
            self._signals = sparse_zeros(2 * room, SIGNAL)
        out = Output(np.zeros(len(inputs), np.float32), self._signals, np.zeros(1, np.int64))
        self.run(inputs, out)
        if len(inputs) and not out.used[0]:  # without inputs, this is a call that loads the kernels
            return out.surprise, _NO_SIGNALS
        fold(out, self.told, self.scores_inputs)
        return out.surprise, self._signals.take(np.arange(out.used[0]))  # `copy` would go field by field

    @abstractmethod
    def run(self, inputs: Array, out: Output) -> None: ...

    def unprompted_signals(self) -> int:
        return 0
