"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from synth.config import choices

Sources = Annotated[list[Path], Argument(help="Recordings, folders of them, or one job file.")]
DatasetFolder = Annotated[Path, Argument(help="A dataset's folder.")]
Out = Annotated[Path, Option(help="The folder to write.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Static = Annotated[Path | None, Option(help="The subject's static trial.")]
MarkerMap = Annotated[Path | None, Option(help="A YAML file that says where labels sit.")]
Hip = Annotated[
    choices.HipMethod | None,
    Option(case_sensitive=False, help="Hip equations; harrington by default."),
]
Body = Annotated[choices.BodyName | None, Option(case_sensitive=False, help="Body model; anny by default.")]
Count = Annotated[int | None, Option(help="Images in all; 1,000 by default, or every frame of a sequence.")]
Seed = Annotated[int | None, Option(help="The same seed gives the same images. It does not affect the splits.")]
Scene = Annotated[str | None, Option(help="A preset's name, or a scene file.")]
Calibration = Annotated[
    Path | None, Option(help="A lab's calibration: TOML, .qca.txt, .xcp, OpenCV's YAML, or OpenCap's folder.")
]
Plates = Annotated[Path | None, Option(help="A folder with a picture or video of the room from each camera.")]
Sequence = Annotated[bool | None, Option("--sequence", help="Consecutive frames from fixed cameras.")]
Quality = Annotated[choices.QualityName | None, Option(help="How carefully the images are rendered.")]
Assets = Annotated[list[str] | None, Option(help="An asset pack to draw on. May be repeated.")]
Device = Annotated[choices.Device, Option(case_sensitive=False, help="What Cycles renders on.")]
Skeleton = Annotated[
    str,
    Option(
        help=(
            "coco, anatomical, coco-annotator, body25, halpe26, mpii16, h36m17, "
            "or a list of keypoints (with commas, or in a file)."
        )
    ),
]
Occluded = Annotated[str, Option(help="keep, drop, or the causes to drop, such as object,person.")]
Workers = Annotated[int | None, Option(min=1, max=512, help="Processes; one a core by default.")]
