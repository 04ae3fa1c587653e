from synth.processes.pool import TRIES, WorkerPool, usable_cores

__all__ = ["TRIES", "WorkerPool", "usable_cores"]
