"""Time and accuracy of sorting a large folder of unnamed trials into subjects, on simulated marker distances."""

import time
from collections.abc import Iterator

import numpy as np
from common import show

from synth.pipeline.job import RecordingEntry
from synth.pipeline.scan import plan_trials
from synth.pipeline.signatures import TrialSignature

TRIALS, DISTANCES, FRAMES = 10, 28, 400


def archive(people: int) -> Iterator[TrialSignature]:
    """People 5% apart in size, with markers placed to 8 mm that wander by 1.5 mm. Each has one static trial."""
    random = np.random.default_rng(0)
    usual = random.uniform(0.05, 0.45, DISTANCES)
    for person in range(people):
        build = usual * random.normal(1, 0.05) + random.normal(0, 0.008, DISTANCES)
        for trial in range(TRIALS):
            name, distances = f"{person}-{trial}", build + random.normal(0, 0.0015, DISTANCES)
            gap = 0.4 + 0.2 * np.sin(np.arange(FRAMES) / random.uniform(8, 12)) + random.normal(0, 0.003, FRAMES)
            pairs = {("marker", str(n)): distance for n, distance in enumerate(distances)}
            entry, static = RecordingEntry(path=name), trial == 0
            yield TrialSignature(entry, name, 0, "", pairs, distances.max(), 20, None, static, static, gap, 100)


def measure(people: int) -> dict[str, float]:
    found, start = list(archive(people)), time.process_time()
    trials = plan_trials(found)[0]
    seconds, owners = time.process_time() - start, [trial.entry.path.split("-")[0] for trial in trials]
    statics = [(trial.entry.static or "").split("-")[0] for trial in trials]
    return {
        "recordings": len(trials),
        "CPU seconds": seconds,
        "people": people,
        "subjects found": len({trial.subject for trial in trials}),
        "people divided": len({(owner, trial.subject) for owner, trial in zip(owners, trials, strict=True)}) - people,
        "wrong static trials": sum(static not in ("", owner) for static, owner in zip(statics, owners, strict=True)),
    }


if __name__ == "__main__":
    show("Matching subjects", [measure(people) for people in (100, 1000, 2000)])
