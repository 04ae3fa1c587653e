"""Shares a machine's graphics cards between its workers.

Each Cycles process reserves about 2 GB of a card, whatever it renders. So only a few processes render on each card.
The workers, one to a core, draw, pose and label the shots, and send each frame to one of those processes.
"""

import queue
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from typing import Any, Self

from synth.processes.worker import Crashed, Stopped, WorkerProcess
from synth.render import cycles
from synth.reporting.errors import SynthError
from synth.reporting.problems import log

PROCESSES_PER_CARD = 2
"""One loads its scene while the other renders."""
MEMORY_LIMIT = 6e9
"""Bytes of the machine's own memory, in which such a process also holds the card's driver and kernels."""
FRAME_SECONDS = 1800
"""The first frame may have to compile Cycles' kernels."""


@dataclass(frozen=True)
class GpuLink:
    """How a worker process reaches its machine's `GpuPool`."""

    address: str
    key: bytes
    device: str

    def serves(self, quality: str) -> bool:
        """Whether frames of this quality go to a card. A card is used for the lower qualities only if it is named."""
        return quality == "high" or self.device not in ("auto", "cpu")

    def render(self, frame: Any) -> Any:
        """The pool's image of the frame, or None if it has no working card."""
        with Client(self.address, authkey=self.key) as connection:
            connection.send(frame)
            return connection.recv()


class GpuPool:
    """The processes that render on the cards of a `--device`. A named device that is absent is an error.

    With `auto`, Blender looks for cards only when a frame needs one. `find` and `render` run in those processes.
    """

    def __init__(
        self,
        device: str,
        find: Callable[[str], list[cycles.Card]] = cycles.cards,
        render: Callable[[Any, cycles.Card], Any] = cycles.path_trace,
    ) -> None:
        self.link = GpuLink(f"\0synth-{secrets.token_hex(8)}", secrets.token_bytes(32), device)
        self._find, self._render, self._lock, self._closed = find, render, threading.RLock(), threading.Event()
        self._cards: list[cycles.Card] | None = [] if device == "cpu" else None
        self._working: list[WorkerProcess] = []
        self._idle: queue.SimpleQueue[tuple[WorkerProcess, cycles.Card]] = queue.SimpleQueue()
        if device not in ("auto", "cpu") and not self.cards():
            raise SynthError(f"Cycles finds no {device} device. Install the card's driver, or leave out --device.")
        self._listener = Listener(self.link.address, backlog=128, authkey=self.link.key)
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the processes, and take no more frames."""
        self._closed.set()
        with suppress(OSError, EOFError):
            Client(self.link.address).close()  # wakes the thread that accepts
        for process in list(self._working):
            process.close()

    def cards(self) -> list[cycles.Card]:
        """The cards, which are looked for on the first call."""
        with self._lock:
            if self._cards is None:
                self._cards = []
                with WorkerProcess() as probe, suppress(Crashed):  # a broken driver can end the process that asks
                    self._cards = probe.call(self._find, self.link.device)
                for card in self._cards * PROCESSES_PER_CARD:
                    self._working.append(WorkerProcess(one_thread=False, memory_limit=MEMORY_LIMIT))
                    self._idle.put((self._working[-1], card))
                if not self._cards and self.link.device == "auto":
                    log.info("Blender finds no GPU, so Cycles renders on the CPU.")
            return self._cards

    def describe(self, quality: str = "standard") -> str:
        """What images of this quality are rendered on."""
        cards = self.cards() if self.link.serves(quality) else []
        return ", ".join(f"{card.name} ({card.backend})" for card in cards) or "CPU"

    def _accept(self) -> None:
        with self._listener:
            while not self._closed.is_set():
                with suppress(OSError, EOFError, AuthenticationError):
                    threading.Thread(target=self._answer, args=[self._listener.accept()], daemon=True).start()

    def _answer(self, connection: Connection) -> None:
        with connection, suppress(OSError, EOFError, Stopped):  # the worker or the pool has ended
            connection.send(self._image(connection.recv()))

    def _image(self, frame: Any) -> Any:
        with suppress(SynthError):  # the worker meets the same fault on the CPU, and reports it
            self.cards()
        while self._working:
            try:
                process, card = self._idle.get(timeout=0.5)
            except queue.Empty:
                continue
            try:
                image = process.call(self._render, frame, card, stop=self._closed.is_set, timeout=FRAME_SECONDS)
            except (Crashed, SynthError, OSError) as error:
                process.close()
                self._working.remove(process)
                then = "fewer processes use it" if self._working else "Cycles goes on with the CPU"
                log.warning("Rendering on %s failed, so %s: %s", card.name, then, str(error).strip().split("\n")[-1])
            else:
                self._idle.put((process, card))
                return image
        return None
