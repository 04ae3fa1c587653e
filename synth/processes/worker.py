"""A child process that runs one function at a time, and is replaced when it crashes, hangs or grows.

It is started as a plain program: Blender breaks forked processes, and multiprocessing's spawn would run the caller's
script again.
"""

import gc
import inspect
import mmap
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

from synth.reporting.errors import SynthError

MEMORY_LIMIT = 1.8e9
"""Bytes. A process that holds more after a call is replaced."""
TIMEOUT = 900.0
"""Seconds without a `tick` after which a call counts as hung."""
_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
"""Otherwise glibc hands each image's large arrays back, and the system must clear new pages for the next."""


class Crashed(Exception):
    """The process died or hung, or the function raised an unforeseen exception. Another try may succeed."""


class Stopped(Exception):
    """The caller's `stop` function ended the call."""


class WorkerProcess:
    """Starts on the first call and keeps its imports and caches between calls. It never outlives its parent.

    with WorkerProcess() as worker:
        worker.call(math.factorial, 10)
    """

    def __init__(self, one_thread: bool = True, memory_limit: float | None = None) -> None:
        self._memory_limit = memory_limit or MEMORY_LIMIT
        self._process: subprocess.Popen[bytes] | None = None
        self._environment = _ONE_THREAD if one_thread else {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        tick: Callable[[], None] = lambda: None,
        stop: Callable[[], bool] = lambda: False,
        timeout: float = TIMEOUT,
    ) -> Any:
        """Return `function(*arguments)` from the child. The function, its arguments and its result must pickle.

        A function with a `tick` parameter is given one to report progress: each use calls `tick` here and restarts
        the `timeout`, which is in seconds. `stop` is asked at least twice a second whether to give up. SynthError and
        OSError are raised again here; any other failure raises Crashed.
        """
        process = self._process if self._process and self._process.poll() is None else self._start()
        try:
            self._pipe.send((function, arguments))
            heard = time.monotonic()
            while True:
                if stop():
                    raise Stopped
                if not self._pipe.poll(0.5):
                    if time.monotonic() - heard > timeout:
                        raise Crashed(f"it made no progress for {timeout:.0f} s")
                    continue
                kind, value = self._pipe.recv()
                if kind != "tick":
                    break
                heard = time.monotonic()
                tick()
        except (EOFError, ConnectionError):
            code = process.wait()
            self._errors.seek(0)
            last_words = self._errors.read()[-300:].decode(errors="replace").strip()
            self.close()
            ending = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
            raise Crashed(f"its process {ending}. {last_words}".strip()) from None
        except BaseException:
            self.close()
            raise
        if resident_bytes(process.pid) > self._memory_limit or isinstance(value, Crashed):
            self.close()
        if kind == "error":
            raise value
        return value

    def _start(self) -> "subprocess.Popen[bytes]":
        self.close()
        self._pipe, theirs = Pipe()
        self._scratch = tempfile.TemporaryDirectory(prefix="synth-", ignore_cleanup_errors=True)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        program = f"import {__name__} as child; child.serve({theirs.fileno()}, {self._scratch.name!r})"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", program],
            pass_fds=[theirs.fileno()], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=self._errors,
            env=_KEEP_MEMORY | dict(os.environ) | self._environment | {"TMPDIR": self._scratch.name},
        )  # fmt: skip
        theirs.close()
        return self._process

    def close(self) -> None:
        """End the process and remove its temporary files. A later call starts another."""
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None
            self._pipe.close()
            self._errors.close()
            self._scratch.cleanup()


def resident_bytes(pid: int) -> int:
    """The memory that a process holds now. Its peak, `ru_maxrss`, never falls and starts from its parent's."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE


def serve(descriptor: int, scratch: str) -> None:
    """The child's main loop."""
    gc.set_threshold(50_000)  # at the usual 700, the imported libraries are searched for garbage again and again
    pipe = Connection(descriptor)

    def exit_with_parent() -> None:
        os.read(0, 1)
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=exit_with_parent).start()
    while True:
        try:
            function, arguments = pipe.recv()
            ticks = "tick" in inspect.signature(function).parameters
            extra = {"tick": lambda: pipe.send(("tick", None))} if ticks else {}
            pipe.send(("done", function(*arguments, **extra)))
        except SynthError as error:
            pipe.send(("error", error))
        except OSError as error:
            pipe.send(("error", OSError(error.errno, error.strerror or str(error), error.filename)))
        except (Exception, SystemExit):
            pipe.send(("error", Crashed(traceback.format_exc(-3))))
        except BaseException:  # an interrupt from the terminal, which the parent gets too
            os._exit(1)
