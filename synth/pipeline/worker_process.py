from synth.processes.worker import TIMEOUT as PATIENCE
from synth.processes.worker import Crashed, Stopped, WorkerProcess

__all__ = ["PATIENCE", "Crashed", "Stopped", "WorkerProcess"]
