"""The dataset card, README.md, and its plots."""

import json
from collections import Counter, defaultdict

import numpy as np
from matplotlib.figure import Figure

from synth.anatomy.keypoints import COCO
from synth.dataset.description import FLATTERS, Counts, Description, SplitCounts
from synth.dataset.pose_coverage import PLANES, PoseCoverage
from synth.dataset.records import CAUSES, Annotation, ImageRecord
from synth.reporting.pages import png, render_template

PLOTS = "card.png"
_HARD_CASES = ("occluder", "group", "baggy", "unusual_pose", "extreme_view")
_CAUSE_COLOURS = ("#4c9f70", "#3b6ea5", "#b07aa1", "#e1a13c", "#c8553d", "#bbbbbb", "#555555")


class DatasetStatistics:
    """Counts what the images show, in memory that does not grow with their number."""

    def __init__(self) -> None:
        self.splits: dict[str, Counter[str]] = defaultdict(Counter)
        self.subjects: dict[str, set[str]] = defaultdict(set)
        self.trials: Counter[str] = Counter()
        self.views: Counter[tuple[int, int]] = Counter()
        self.heights: Counter[int] = Counter()
        self.causes: Counter[tuple[int, str]] = Counter()
        self.conditions: Counter[str] = Counter()
        self.poses = PoseCoverage()

    def add(self, split: str, image: ImageRecord, annotations: list[Annotation]) -> None:
        """Count one image."""
        conditions = image["conditions"]
        self.splits[split].update(images=1, annotations=len(annotations))
        self.views[int(conditions["azimuth"] + 180) // 20 % 18, int(conditions["elevation"] + 90) // 10] += 1
        self.conditions.update(
            [
                conditions["scene"],
                *([f"{conditions['light']} light"] if "light" in conditions else []),
                *(name for name in _HARD_CASES if conditions.get(name)),
            ]
        )
        for annotation in annotations:
            self.poses.add(annotation)
            self.subjects[split].add(annotation["source"]["subject"])
            self.trials[annotation["source"]["trial"]] += 1
            self.heights[int(annotation["bbox"][3]) // 20 * 20] += 1
            self.causes.update(enumerate(annotation["occlusion"][: len(COCO.names)]))

    def counts(self) -> Counts:
        """The sizes that dataset.json gives."""
        splits = {
            name: SplitCounts(
                images=own["images"], annotations=own["annotations"], subjects=sorted(self.subjects[name])
            )
            for name, own in self.splits.items()
        }
        total: Counter[str] = sum(self.splits.values(), Counter())
        return Counts(images=total["images"], annotations=total["annotations"], splits=splits)

    def plots(self) -> bytes:
        """A PNG of the viewpoints, sizes, occlusion, conditions and poses."""
        figure = Figure(figsize=(12, 11.5))  # laid out by hand, since Matplotlib's own layout takes half a second
        cells = figure.add_gridspec(2, 2, left=0.1, right=0.98, top=0.97, bottom=0.37, wspace=0.3, hspace=0.28)
        views, sizes, hidden, conditions = (figure.add_subplot(cells[index]) for index in range(4))
        row = figure.add_gridspec(1, len(PLANES), left=0.07, right=0.96, top=0.28, bottom=0.05, wspace=0.42)
        for index, name in enumerate(PLANES):
            self.poses.plot(name, figure.add_subplot(row[index]))
        grid = [[self.views[azimuth, elevation] for azimuth in range(18)] for elevation in range(18)]
        figure.colorbar(
            views.imshow(grid, origin="lower", extent=(-180, 180, -90, 90), cmap="Blues", aspect="auto"), label="images"
        )
        views.set(
            title="Viewpoints",
            xlabel="azimuth, degrees (0 ahead, 90 on the left)",
            ylabel="elevation, degrees",
            ylim=(-50, 90),
        )
        sizes.bar(list(self.heights), list(self.heights.values()), 18, align="edge")
        sizes.set(title="Sizes", xlabel="height of the box, pixels", ylabel="people")
        counts = np.array([[self.causes[row, cause] for row in range(len(COCO.names))] for cause in CAUSES])
        shares = counts / np.maximum(counts.sum(0), 1)
        for cause, share, start, colour in zip(CAUSES, shares, shares.cumsum(0) - shares, _CAUSE_COLOURS, strict=False):
            hidden.barh(COCO.names, share, left=start, label=cause if share.any() else None, color=colour)
        hidden.set(title="Occlusion by joint", xlabel="share of people")
        hidden.invert_yaxis()
        hidden.legend(fontsize=8, loc="lower left")
        conditions.barh(*zip(*self.conditions.most_common()[::-1], strict=True))
        conditions.set(title="Conditions", xlabel="images")
        return png(figure)


def card(description: Description, poses: PoseCoverage) -> bytes:
    """The dataset's README.md."""
    job_text = json.dumps(description["job"])
    values = {"plots": PLOTS, "job_text": job_text, "poses": poses, "flatters": FLATTERS, "real_video": None}
    return render_template("card.md", **values | {**description}).encode()
