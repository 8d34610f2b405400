"""Numba kernels: the loops that touch every event. They allocate nothing, and release the GIL."""

import contextlib
import hashlib
import logging
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.core.event
import numba.extending
import numpy as np
import numpy.typing as npt
import platformdirs

Array = npt.NDArray[Any]
Record = Any  # one row of a structured array; a kernel reads and writes its fields in place
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba recompiles a kernel when its own file changes, but not when code that it calls from these does.
_SHARED = ("kernels/*.py", "features/layout.py", "learners/signals.py", "learners/tails.py", "detectors/_*.py")


def _cache_folder() -> Path:
    package = Path(__file__).parent.parent
    shared = b"".join(file.read_bytes() for pattern in _SHARED for file in sorted(package.glob(pattern)))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("streamer"))
    folder = root / f"kernels-{hashlib.sha256(shared).hexdigest()[:12]}"
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


_FOLDER = _cache_folder()
_CACHED = os.access(_FOLDER, os.W_OK)
numba.config.CACHE_DIR = str(_FOLDER)  # type: ignore[attr-defined]


class _CompilingNotice(numba.core.event.Listener):
    told = False

    def on_start(self, event: object) -> None:
        if not self.told:
            self.told = True
            often = "once" if _CACHED else f"at every start, since {_FOLDER} is not writable"
            logging.getLogger("streamer").warning("Compiling the detection kernels; this happens %s.", often)

    def on_end(self, event: object) -> None:
        pass


numba.core.event.register("numba:compile", _CompilingNotice())  # type: ignore[no-untyped-call]

# A helper that was compiled for rows of one table serves rows that begin with the same fields, and Numba says so.
warnings.filterwarnings("ignore", "(?s).*has been considered a subtype of Record")

_jitable: Any = numba.extending.register_jitable  # unlike njit, it compiles no copy for each constant argument
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A loop that Python calls once a batch."""
    return cast(Function, numba.njit(cache=_CACHED, nogil=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """A function that only kernels may call."""
    return cast(Function, _jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A helper so small and so hot that a call would cost more than its work."""
    return cast(Function, _jitable(forceinline=True, **_OPTIONS)(function))


@inlined
def at(index: int) -> int:
    """An index that is known not to be negative, which spares Numba the code for counting from the end."""
    return np.uint64(index)  # type: ignore[return-value]
