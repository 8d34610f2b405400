"""Reading ahead in a thread, so that a second core parses one batch while the engine scores another."""

import queue
import sys
import threading
from collections.abc import Generator, Iterable
from typing import TypeVar

T = TypeVar("T")

# The reader takes the GIL back after each of its many short Polars calls. While River runs, Python's default would
# make it wait 5 ms every time.
_SWITCH_INTERVAL = 0.0005
_PARTING_SECONDS = 1


def read_ahead(items: Iterable[T], patience: float, *, uneven: bool) -> Generator[T | None]:
    """The items in order, and None whenever the next one has not come for `patience` seconds.

    It reads one item ahead, since each further one is memory to fault in, or two if they come at an `uneven` pace.
    """
    ready: queue.Queue[tuple[T] | BaseException] = queue.Queue(maxsize=1)
    abandoned = threading.Event()

    def read() -> None:
        try:
            for item in items:
                ready.put((item,))
                if not uneven:
                    ready.join()
                if abandoned.is_set():
                    return
            ready.put(StopIteration())
        except BaseException as error:
            ready.put(error)

    # A daemon, since nothing can wake a thread that waits for standard input.
    reader = threading.Thread(target=read, name="reader", daemon=True)
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    reader.start()
    try:
        while True:
            try:
                found = ready.get(timeout=patience)
            except queue.Empty:
                yield None
                continue
            ready.task_done()
            if isinstance(found, StopIteration):
                return
            if isinstance(found, BaseException):
                raise found
            yield found[0]
    finally:
        sys.setswitchinterval(usual_interval)
        abandoned.set()
        if ready.full():
            ready.get()
            ready.task_done()
        reader.join(_PARTING_SECONDS)
