"""Cuts a source into batches of numbered lines, in bounded memory."""

import io
import time
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from streamer.files.sources import TOO_EXPANSIVE, Damaged, Source
from streamer.formats import MAX_LINE_BYTES

MOST_BYTES = 20 << 20
_BYTES_A_LINE = 150  # what a line counts for beside its text, since its fields take room too
_BLOCK_BYTES = 512 << 10
_FREE_LINES, _SHORTEST_LINE = 1 << 20, 32  # a bomb of short lines costs far more time than its bytes show
_PATIENCE = 0.2  # seconds for which lines from a pipe wait for company


def read_lines(
    source: Source, batch_size: int, max_expansion: int, most_bytes: Callable[[], int] = lambda: MOST_BYTES
) -> Iterator[pl.DataFrame]:
    """Batches for a `Parser`. If the source is damaged, its whole lines come before the error."""
    held = _new_text()
    count = size = 0
    first, since, damage = 1, 0.0, None

    def release() -> Iterator[pl.DataFrame]:
        nonlocal held, count, size, first
        lines, held = _lines(held).to_frame("event.original"), _new_text()
        numbers = pl.int_range(first, first + count).alias("streamer.line")
        first, count, size = first + count, 0, 0
        return lines.with_columns_seq(numbers, pl.lit(source.name).alias("log.file.path")).iter_slices(batch_size)

    try:
        for text in map(as_utf8, _whole_lines(source.blocks(min(_BLOCK_BYTES, most_bytes()), max_expansion))):
            more = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            if first + count + more > _FREE_LINES + max(max_expansion // _SHORTEST_LINE, 1) * source.done:
                raise Damaged(TOO_EXPANSIVE.format(max_expansion))
            if count and count + more > batch_size:
                yield from release()
            since = since if count else time.monotonic()
            held.write(text)
            count, size = count + more, size + len(text) + more * _BYTES_A_LINE
            left = since + _PATIENCE - time.monotonic()
            overdue = source.size is None and count and (left < 0 or source.is_waiting(left))
            if overdue or count >= batch_size or size >= most_bytes():
                yield from release()
    except Damaged as error:
        damage = error
    if count:
        yield from release()
    if damage:
        raise damage


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Each block's lines with their ends. Of a line that is too long, just enough is kept to show that it is."""
    started, ended = bytearray(), False
    for block in blocks:
        end = block.rfind(b"\n") + 1
        if end:
            yield b"".join((started, memoryview(block)[:end]))
            started, ended = bytearray(block[end:]), True
        else:
            started += block[: max(MAX_LINE_BYTES + 2 - len(started), 0)]
            yield b""
    if not ended and b"\r" in started.strip():
        raise Damaged("its lines end in a bare carriage return; save it with LF or CRLF")
    if started:
        yield bytes(started) + b"\n"


def as_utf8(text: bytes) -> bytes:
    """Bytes that are not UTF-8 become U+FFFD."""
    # Unlike `isascii`, this also resets the vector registers, which unzipping leaves in a state that slows NumPy.
    is_ascii = np.frombuffer(text, np.uint8).max(initial=0) < 128
    return text if is_ascii else text.decode("utf-8-sig", errors="replace").encode()


def split_lines(text: bytes) -> pl.Series:
    """The lines of a UTF-8 text that ends in a line feed."""
    return _lines(_new_text(text))


def _new_text(start: bytes = b"") -> io.BytesIO:
    text = io.BytesIO()
    text.writelines((b"\n", start))  # without an empty first line, Polars might take the text for zlib data
    return text


def _lines(text: io.BytesIO) -> pl.Series:
    return pl.scan_lines(text.getvalue()).collect(engine="in-memory").to_series()[1:].rechunk()
