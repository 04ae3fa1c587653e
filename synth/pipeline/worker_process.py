"""Runs steps in a warm process of their own, which is replaced when it crashes, hangs or grows.

Blender breaks forked pools, and multiprocessing's spawn would run the caller's script again, so it is a plain program.
"""

import inspect
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from synth.reporting.errors import SynthError

MEMORY_LIMIT = 1.8e9
PATIENCE = 900.0
"""Seconds without a finished image, or other sign of life, before a step counts as hung."""
_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


class Crashed(Exception):
    """The step may succeed if it is tried again."""


class Stopped(Exception):
    pass


class WorkerProcess:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def call(
        self,
        step: Callable[..., Any],
        *arguments: Any,
        tick: Callable[[], None] = lambda: None,
        stop: Callable[[], bool] = lambda: False,
        patience: float = PATIENCE,
    ) -> Any:
        """`stop` is asked twice a second. SynthError and OSError come through as they are."""
        process = self._process if self._process and self._process.poll() is None else self._start()
        try:
            self._pipe.send((step, arguments))
            heard = time.monotonic()
            while True:
                if stop():
                    raise Stopped
                if not self._pipe.poll(0.5):
                    if time.monotonic() - heard > patience:
                        raise Crashed(f"it made no progress for {patience:.0f} s")
                    continue
                kind, value, memory = self._pipe.recv()
                if kind != "tick":
                    break
                heard = time.monotonic()
                tick()
        except (EOFError, ConnectionError):
            code = process.wait()
            self._errors.seek(0)
            last = self._errors.read()[-300:].decode(errors="replace").strip()
            self.close()
            raise Crashed(
                f"its process {f'was killed by signal {-code}' if code < 0 else f'exited with {code}'}. {last}".strip()
            ) from None
        except BaseException:
            self.close()
            raise
        if memory > MEMORY_LIMIT or isinstance(value, Crashed):
            self.close()
        if kind == "error":
            raise value
        return value

    def _start(self) -> "subprocess.Popen[bytes]":
        self.close()
        self._pipe, theirs = Pipe()
        self._scratch = tempfile.TemporaryDirectory(prefix="synth-")
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve({theirs.fileno()})"],
            pass_fds=[theirs.fileno()], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=self._errors,
            env=os.environ | _ONE_THREAD | {"TMPDIR": self._scratch.name},
        )  # fmt: skip
        theirs.close()
        return self._process

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None
            self._pipe.close()
            self._errors.close()
            self._scratch.cleanup()


def serve(descriptor: int) -> None:
    pipe = Connection(descriptor)

    def leave_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    def send(kind: str, value: Any = None) -> None:
        pipe.send((kind, value, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024))

    threading.Thread(target=leave_with_parent, daemon=True).start()
    while True:
        step, arguments = pipe.recv()
        extra = {"tick": lambda: send("tick")} if "tick" in inspect.signature(step).parameters else {}
        try:
            send("done", step(*arguments, **extra))
        except SynthError as error:
            send("error", error)
        except OSError as error:
            send("error", OSError(error.errno, error.strerror or str(error), error.filename))
        except Exception:
            send("error", Crashed(traceback.format_exc(-3)))
