"""Datasets in the layout that a trainer reads. Nothing is rendered again."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from itertools import zip_longest
from pathlib import Path

import orjson

from synth.anatomy.keypoints import ANNOTATOR, KeypointSet
from synth.dataset.convert import dropped_causes, find_skeleton
from synth.dataset.drawing import painted_over
from synth.dataset.formats import Export, ExportFormat, find_format
from synth.dataset.holdout import Holdout, choose_holdout
from synth.dataset.layout import SPLITS, Dataset, image_path
from synth.dataset.leaks import refuse_leaks
from synth.dataset.listing import Listing, listing
from synth.dataset.merging import Merged, Picture, Source
from synth.dataset.real import RealFile
from synth.dataset.records import CocoRow
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.pages import render_template
from synth.storage.files import Paths, new_folder, require_empty
from synth.storage.store import Store

log = logging.getLogger("synth")
ORIGINS = "origins.jsonl"


def export(
    dataset: Paths,
    out: str | Path,
    format: ExportFormat = "coco",
    skeleton: str | None = None,
    occluded: str = "keep",
    *,
    real: Paths = (),
    real_images: Paths = (),
    different_people: bool = False,
    mix_conventions: bool = False,
) -> Path:
    """Writes one or more datasets, and any real photographs, in a trainer's format. Returns `out`.

    Args:
        dataset: A dataset's folder, or several. A JSON file among them counts as one of `real`.
        out: A new or empty folder.
        format: `coco`, `yolo` or `mmpose`.
        skeleton: A skeleton's name, or a list of keypoints. It is `coco` by default, or `coco-annotator` with `real`.
        occluded: `keep`, `drop`, or the causes of occlusion to drop, such as "object,person".
        real: COCO keypoint files of photographs.
        real_images: The folder of each file's pictures, if they are not in `images/` beside it.
        different_people: Says that nobody was recorded for two of the datasets, where that cannot be checked.
        mix_conventions: Allows an anatomical skeleton with `real`, whose annotators click elsewhere.

    Example:
        >>> synth.export(["lab", "street"], "yolo", "yolo", real="photos/person_keypoints_train.json")
    """
    given = _listed(dataset)
    files = [path for path in given if Path(path).suffix.lower() == ".json" and not Path(path).is_dir()]
    datasets, files = [Dataset(path) for path in given if path not in files], files + _listed(real)
    if not datasets:
        raise SynthError("Give the folder of at least one dataset to export.")
    if len(_listed(real_images)) not in (0, len(files)):
        raise SynthError("Give --real-images once for each real COCO file, in the same order, or not at all.")
    points, dropped = _skeleton(skeleton, datasets, bool(files), mix_conventions), dropped_causes(occluded)
    require_empty(Path(out))
    refuse_leaks(datasets, different_people)
    photographs = [RealFile(*pair) for pair in zip_longest(files, _listed(real_images))]
    for each in photographs:
        log.info("The %d images of %s go to %s.", each.sizes[each.split], each.path, each.split)
    with new_folder(Path(out)) as folder:
        write_export(datasets[0], Store.at(folder), None, format, points, dropped, [*datasets[1:], *photographs])
    return Path(out)


def _listed(paths: Paths) -> list[str | Path]:
    """Unlike `path_list`, it leaves text as it is, since a dataset may be an s3:// address."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _skeleton(name: str | None, datasets: list[Dataset], with_real: bool, mix: bool) -> KeypointSet:
    """Annotators click hips centimetres from the joint centres, so one output cannot learn both."""
    points = find_skeleton(name or (ANNOTATOR.name if with_real and not mix else "coco"))
    if with_real and not mix:
        lacking = [each for each in datasets if ANNOTATOR.name not in each.description["annotation_files"]]
        if points != ANNOTATOR or lacking:
            raise SynthError(
                f"{lacking[0].root if lacking else points.name} has joints only at their anatomical centres, but "
                "annotators of photographs click elsewhere, at the hips above all. "
                + ("Add" if lacking else f"Use --skeleton {ANNOTATOR.name}, which follows them, or add")
                + " --mix-conventions to export both as they are."
            )
        if name is None:
            log.info("To match the photographs, keypoints are where COCO's annotators click (%s).", ANNOTATOR.name)
    return points


def write_export(
    dataset: Dataset,
    out: Store,
    manifest: Store | None,
    format: str,
    points: KeypointSet,
    dropped: tuple[str, ...],
    others: Sequence[Source] = (),
) -> None:
    """Writes an export into `out`. With a manifest, the images are only listed, to be sent from the dataset."""
    writer, merged, holdout = find_format(format), Merged([dataset, *others], points, dropped), None
    if getattr(writer, "NEEDS_VAL", False) and "val" not in merged.splits:
        holdout = choose_holdout(picture.row for picture in merged.read("train"))
        log.warning(
            "There is no val split, which %s needs to train. %s To choose your own, pin a subject to val in the job.",
            format,
            f"{holdout.images} train images, chosen by {holdout.unit}, go to val instead."
            if holdout
            else "There are too few train images to spare any.",
        )
    splits = [split for split in SPLITS if split in merged.splits or (holdout and split == "val")]
    left = sum(merged.sizes.values())
    with (
        listing(out, manifest) as files,
        progress.task("Exporting", left, "images") as advance,
        files.writer(ORIGINS) if others else nullcontext() as origins,
    ):

        def rows(split: str) -> Iterator[CocoRow]:
            nonlocal left
            for picture in _pictures(merged, split, holdout):
                path = image_path(split, picture.row[0])
                if (crowds := picture.row[0].get("crowds")) and getattr(writer, "HIDES_CROWDS", False):
                    files.put(path, painted_over(picture.file.read(), crowds), early=True)
                else:
                    _add_image(files, path, picture, manifest is not None and picture.file == dataset.root / path)
                if origins:
                    image = picture.row[0]
                    entry = {"file": path, **image["origin"], "license": merged.licence_of(image)}
                    origins.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
                yield picture.row
                advance(1)
                left -= 1

        export = Export(files, {split: rows(split) for split in splits}, points, dropped, merged.licences)
        usage = writer.write(export)
        note = render_template("export.md", format=format, usage=usage, merged=merged, holdout=holdout)
        files.put("README.md", note.encode())
    if others and left:
        log.warning("%d images were copies of others in their split, and were left out.", left)


def _pictures(merged: Merged, split: str, holdout: Holdout | None) -> Iterator[Picture]:
    if holdout is None or split == "test":
        return merged.read(split)
    return (picture for picture in merged.read("train") if holdout.holds(picture.row) == (split == "val"))


def _add_image(files: Listing, path: str, picture: Picture, borrowed: bool) -> None:
    """A hard link takes no room. Across file systems there is none, and the image is copied."""
    files.add(path, picture.fingerprint, borrowed)
    if borrowed:
        return
    target = files.root / path
    if target.is_local:
        Path(target.url).parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            return os.link(os.path.realpath(picture.file.url), target.url)
    picture.file.copy_to(target)
