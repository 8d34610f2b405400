"""How a format says where its fields are: stages of expressions over a frame of text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Union

import polars as pl

from streamer.events import FIELDS
from streamer.frames import Read, dropped, in_order, on_distinct, run, take

Stage = Union[Mapping[str, pl.Expr | str], pl.Expr, "Repetitive"]

TYPES: dict[str, pl.DataType] = {
    **{name: kind for name, kind in FIELDS.items() if name not in ("event.original", "log.file.path", "streamer.line")},
    **dict.fromkeys(
        (
            *("event.dataset", "event.module", "event.reason", "process.command_line", "network.community_id"),
            *("interface.name", "peer.address", "url.domain", "url.original", "user_agent.original"),
            *("http.request.method", "tls.client.server_name", "file.name", "source.address", "destination.address"),
        ),
        pl.String(),
    ),
    "http.response.status_code": pl.Int32(),
    "stamp": pl.String(),  # the time as the line spells it
    "malformed": pl.String(),  # what is wrong with the line, if it must be rejected
}
del TYPES["@timestamp"]

_STRUCT = "struct"


def typed(name: str, value: pl.Expr) -> pl.Expr:
    kind = TYPES.get(name)
    if kind is None:
        return value.alias(name)
    if kind.is_integer():
        value = value.cast(pl.Float64, strict=False)  # data tools write 443 as 443.0
    return value.cast(kind, strict=False).alias(name)


class Fields:
    """A `Read` made of stages, each of which sees the columns that earlier ones made.

    A stage maps names to expressions or to columns' names, or is one expression whose struct is spread
    into columns. Names in `TYPES` are the result, and others are working columns. An expression is left out
    if the frame has none of its inputs and it would give null, so narrow tables stay cheap.
    """

    def __init__(self, *stages: Stage) -> None:
        self._stages = [stage if isinstance(stage, Repetitive) else _parts(stage) for stage in stages]
        self._plans: dict[tuple[str, ...], tuple[list[list[pl.Expr] | Repetitive], list[str]]] = {}

    @cached_property
    def inputs(self) -> set[str]:
        """The columns that it reads and does not make."""
        inputs: set[str] = set()
        made: set[str] = set()
        for stage in self._stages:
            parts = _members(stage)
            inputs.update(name for part in parts for name in part.inputs - made)
            made.update(name for part in parts for name in part.outputs)
        return inputs

    def __call__(self, frame: pl.DataFrame) -> pl.DataFrame:
        present = tuple(name for name in frame.columns if name in self.inputs)
        if present not in self._plans:
            if len(self._plans) >= 64:
                self._plans.clear()
            self._plans[present] = self._plan(set(present))
        steps, results = self._plans[present]
        if not results:
            return pl.DataFrame(height=frame.height)
        query = frame.lazy()
        for step in steps:
            if isinstance(step, Repetitive):
                query = step.extend(run(query), self._used).lazy()
            else:
                query = query.with_columns_seq(step)
        return run(query.select_seq(results))

    def _is_result(self, name: str) -> bool:
        return name in TYPES

    @cached_property
    def _used(self) -> set[str]:
        """The columns that are results, or inputs of a later stage."""
        return {*TYPES, *(name for stage in self._stages[1:] for part in _members(stage) for name in part.inputs)}

    @cached_property
    def _blanks(self) -> list[pl.DataFrame]:
        """A row with no input at all, before each stage and after the last. It tells types, and what gives null."""
        rows = [pl.select(pl.lit(None, TYPES.get(name, pl.String)).alias(name) for name in self.inputs)]
        for stage in self._stages:
            if isinstance(stage, Repetitive):
                rows.append(stage.extend(rows[-1]))
            else:
                rows.append(reduce(pl.DataFrame.with_columns, _steps(stage), rows[-1]))
        return rows

    def _plan(self, present: set[str]) -> tuple[list["list[pl.Expr] | Repetitive"], list[str]]:
        steps: list[list[pl.Expr] | Repetitive] = []
        results: list[str] = []
        for number, stage in enumerate(self._stages):
            kept = [
                part
                for part in _members(stage)
                if part.inputs & present
                or not part.inputs
                or any(self._blanks[number + 1][name].item() is not None for name in part.outputs)
            ]
            absent = {name for part in kept for name in part.inputs} - present
            steps.append([pl.lit(None, self._blanks[number][name].dtype).alias(name) for name in sorted(absent)])
            steps += [part for part in kept if isinstance(part, Repetitive)]
            steps += _steps([part for part in kept if isinstance(part, _Part)])
            made = [name for part in kept for name in part.outputs]
            present |= {*made, *absent}
            results += filter(self._is_result, made)
        return [step for step in steps if step], list(dict.fromkeys(results))


class Repetitive(Fields):
    """Stages whose inputs take few values, such as flags. They are worked out once for each combination."""

    @cached_property
    def outputs(self) -> list[str]:
        return self._plan(set(self.inputs))[1]

    def extend(self, frame: pl.DataFrame, wanted: Collection[str] | None = None) -> pl.DataFrame:
        names = [name for name in self.outputs if wanted is None or name in wanted]
        made = on_distinct(frame[sorted(self.inputs)], lambda rows: self(rows)[names])
        return dropped(frame, *names).hstack(made)

    def _is_result(self, name: str) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class _Part:
    value: pl.Expr
    is_struct: bool = False

    @cached_property
    def inputs(self) -> set[str]:
        return set(self.value.meta.root_names())

    @cached_property
    def outputs(self) -> list[str]:
        if not self.is_struct:
            return [self.value.meta.output_name()]
        texts = pl.LazyFrame(schema=dict.fromkeys(self.inputs, pl.String))
        return texts.select_seq(self.value.struct.unnest()).collect_schema().names()


def _members(stage: list[_Part] | Repetitive) -> Sequence[_Part | Repetitive]:
    return [stage] if isinstance(stage, Repetitive) else stage


def _steps(parts: list[_Part]) -> list[list[pl.Expr]]:
    spread = [pl.col(_STRUCT).struct.unnest() for part in parts if part.is_struct]
    return [[part.value for part in parts], spread]


def _parts(stage: Mapping[str, pl.Expr | str] | pl.Expr) -> list[_Part]:
    if isinstance(stage, pl.Expr):
        return [_Part(stage.alias(_STRUCT), is_struct=True)]
    return [_Part(typed(name, pl.col(value) if isinstance(value, str) else value)) for name, value in stage.items()]


def by_case(frame: pl.DataFrame, case: pl.Series, readers: Mapping[str | None, Read]) -> pl.DataFrame:
    """Read each row with the reader of its case; the reader under None takes the cases that have none."""
    cases = case.unique().to_list()
    chosen = {name: readers.get(name, readers[None]) for name in cases}
    distinct = list(dict.fromkeys(chosen.values()))
    if len(distinct) == 1:
        return distinct[0](frame)
    index = case.replace_strict({name: distinct.index(read) for name, read in chosen.items()})
    parts = []
    for number, read in enumerate(distinct):
        rows = (index == number).arg_true()
        parts.append(read(take(frame, rows)).with_columns_seq(rows.alias("place")))
    return dropped(in_order(parts, "place"), "place")
