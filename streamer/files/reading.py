"""From paths to batches of events."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain

import polars as pl

from streamer.config import Settings
from streamer.errors import StreamerError
from streamer.files.batches import MOST_BYTES, read_lines
from streamer.files.merging import first_turn, merge_by_time
from streamer.files.sources import Damaged, Source, list_files
from streamer.formats import Parsed, Parser, Reason
from streamer.formats.parsed import NO_EVENTS, REJECT

Progress = Callable[[int, int | None], None]

_FEW_FILES = 8  # of more, each is opened only when the merge reaches its first event
_LEAST_BYTES = 32 << 10


class DamagedInput(StreamerError):
    """Raised after the last batch: all that could be read has been, but some file could not be read to its end."""


def read_events(
    paths: Sequence[str | os.PathLike[str]],
    settings: Settings,
    *,
    extra: Sequence[str] = (),
    merge: bool = True,
    progress: Progress | None = None,
) -> Iterator[Parsed]:
    """The events of files, folders or `-`, merged by time or else file after file.

    Their order does not depend on the batch size. `progress` is told the bytes done and, if known, their total.
    A missing file or an unknown format is an error at once, before any batch is asked for.
    """
    Parser(settings)
    return _Reading([Source(name) for name in list_files(paths)], settings, extra).batches(merge, progress)


class _Reading:
    def __init__(self, sources: list[Source], settings: Settings, extra: Sequence[str]) -> None:
        self._sources, self._settings, self._extra = sources, settings, extra
        self._open = 0
        self._damage: dict[str, str] = {}

    def batches(self, merge: bool, progress: Progress | None) -> Iterator[Parsed]:
        files = [self._parse(source, self._share) for source in self._sources]
        batches: Iterator[Parsed] = chain.from_iterable(files)
        if merge and len(files) > 1:
            starts = [self._start(source) if len(files) > _FEW_FILES else None for source in self._sources]
            batches = merge_by_time(files, starts, self._settings.reading.batch_size)
        sizes = [source.size for source in self._sources]
        total = None if None in sizes else sum(filter(None, sizes))
        for batch in batches:
            if progress:
                progress(sum(source.done for source in self._sources), total)
            yield batch
        if self._damage:
            raise DamagedInput("; ".join(self._damage.values()))

    def _share(self) -> int:
        """A file alone has a whole batch, and any number that are open together have less than three."""
        return max(3 * MOST_BYTES // (max(self._open, 1) + 2), _LEAST_BYTES)

    def _start(self, source: Source) -> int | None:
        if source.size is None:
            return None
        with closing(self._parse(Source(source.name), lambda: _LEAST_BYTES)) as batches:
            return first_turn(batches)

    def _parse(self, source: Source, most_bytes: Callable[[], int]) -> Generator[Parsed, None, None]:
        reading, parser, count = self._settings.reading, Parser(self._settings, extra=self._extra), 0
        self._open += 1
        try:
            for lines in read_lines(source, reading.batch_size, reading.max_expansion, most_bytes):
                count += lines.height
                yield parser.parse(lines)
        except Damaged as error:
            self._damage[source.name] = f"{source.name} could be read only up to line {count:,}: {error}"
            reject = (source.name, count + 1, "", Reason.DAMAGED_FILE.value, str(error))
            yield Parsed(NO_EVENTS, pl.DataFrame([reject], REJECT, orient="row"), 0)
        finally:
            self._open -= 1
