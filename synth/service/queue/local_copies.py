"""What a machine keeps of a store's uploads: files fetched from S3, and cached fits. They go when the upload does."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from synth.packs.library import INDEX
from synth.reporting.problems import log
from synth.service.queue.jobstore import JobStore, is_pack, upload_checksum
from synth.storage.files import PARTIAL, PRIVATE_CACHE, cache_folder, digest, private_cache, private_folder
from synth.storage.store import Store

POLL_SECONDS = 3
SWEEP_SECONDS = 600
"""Between sweeps that no deletion prompted. They catch a fit that ended after its recording was deleted."""


class LocalCopies:
    """Creating it makes this process and its children keep their copies in a cache folder of the store's own."""

    def __init__(self, store: JobStore) -> None:
        self._store, self._lock = store, threading.Lock()
        os.environ[PRIVATE_CACHE] = str(private_folder(cache_folder("service")) / digest(store.root.url))
        # Release 0.1.0 kept copies here, with no record of their uploads. Nothing reads them any more.
        for path in cache_folder("downloads"), *filter(Path.is_file, cache_folder("fits").iterdir()):
            with suppress(PermissionError):
                Store.at(path).remove()

    def sweep(self) -> None:
        """Remove the copies of uploads that are no longer in the store."""
        with self._lock:
            # Listed before the store is, so that the copy of an upload that arrives meanwhile is safe.
            files = {folder: list(folder.iterdir()) for folder in private_cache("downloads").iterdir()}
            fits = list(private_cache("fits").iterdir())
            if not files and not fits:
                return
            uploads = self._store.list_uploads()
            fetched = [each for each in uploads if not is_pack(each)] if files else []  # a store on disk has no copies
            recordings = {(self._store.uploads / each).copy_path() for each in fetched}
            packs = {(self._store.pack(each) / INDEX).copy_path().parent for each in uploads if is_pack(each)}
            folders, checksums = {path.parent for path in recordings}, set(map(upload_checksum, uploads))
            stale = [folder for folder in fits if folder.name not in checksums]
            for folder in files.keys() - packs:
                unwanted = [path for path in files[folder] if path not in recordings and path.suffix != PARTIAL]
                stale += unwanted if folder in folders else [folder]
            for path in stale:
                Store.at(path).remove()

    def watch(self) -> None:
        """Sweep in the background: now, after every deletion from the store, and now and then."""
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        seen, swept, failing = None, 0.0, False
        while True:
            try:
                latest = self._store.last_deletion()
                if latest != seen or time.monotonic() > swept + SWEEP_SECONDS:
                    self.sweep()
                    seen, swept = latest, time.monotonic()
                failing = False
            except OSError as error:
                if not failing:
                    log.warning("Copies of deleted uploads cannot be removed for now: %s", error)
                failing = True
            time.sleep(POLL_SECONDS)
