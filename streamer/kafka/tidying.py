"""Keeps a worker's memory near to what it uses."""

import ctypes
import gc
import time

from streamer.kafka.worker import Every

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.5, 15  # seconds
_SHARE_OF_TIME = 0.02


class Tidier:
    """The client leaves what it has fetched in cycles of references: too few objects to prompt Python, but large."""

    def __init__(self) -> None:
        gc.freeze()  # or each collection would walk the libraries' objects
        self._collecting, self._trimming = Every(_SHORTEST_PAUSE), Every(_LONGEST_PAUSE)

    def step(self) -> None:
        if self._collecting.due():
            start = time.thread_time()
            gc.collect()
            pause = (time.thread_time() - start) / _SHARE_OF_TIME
            self._collecting = Every(min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE))
        if self._trimming.due() and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)  # glibc keeps what snapshots and dropped shards have freed
