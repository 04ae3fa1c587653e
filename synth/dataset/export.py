"""A dataset in the layout that a trainer reads. Nothing is rendered again."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from synth.anatomy.keypoints import KeypointSet
from synth.config.choices import ExportFormat
from synth.dataset.convert import dropped_causes, find_skeleton, read_as
from synth.dataset.formats import WRITERS
from synth.dataset.layout import CHECKSUMS, Dataset, Record, image_path
from synth.dataset.listing import listing, read_checksums
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.pages import render_template
from synth.storage.files import new_folder
from synth.storage.store import Store


def export(
    dataset: str | Path, out: str | Path, format: ExportFormat = "coco", skeleton: str = "coco", occluded: str = "keep"
) -> Path:
    """`occluded` is keep, drop, or the causes to drop, such as "object,person"."""
    source, points, dropped = Dataset(dataset), find_skeleton(skeleton), dropped_causes(occluded)
    with new_folder(Path(out)) as folder:
        write_export(source, Store.at(folder), None, format, points, dropped)
    return Path(out)


def write_export(
    dataset: Dataset, out: Store, manifest: Store | None, format: str, points: KeypointSet, dropped: tuple[str, ...]
) -> None:
    """With a manifest, the images are only listed, to be sent from the dataset."""
    if format not in WRITERS:
        raise SynthError(f"Unknown format '{format}'; choose from {', '.join(WRITERS)}.")
    checksums = read_checksums(dataset.root)
    total = dataset.description["counts"]["images"]
    with listing(out, manifest) as files, progress.task("Exporting", total, "images") as advance:

        def with_images(split: str) -> Iterator[tuple[Record, list[Record]]]:
            for image, annotations in read_as(dataset, split, points, dropped):
                path = image_path(split, image)
                files.add(path, (_checksum(path, checksums), (dataset.root / path).size()), borrowed=True)
                if manifest is None:
                    _link(dataset.root / path, out / path)
                yield image, annotations
                advance(1)

        WRITERS[format](files, {split: with_images(split) for split in dataset.splits}, points, dropped)
        note = render_template(
            "export.md", format=format, points=points, dropped=dropped, licences=dataset.description["licences"]
        )
        files.put("README.md", note.encode())


def _checksum(path: str, remaining: Iterator[tuple[str, str]]) -> str:
    """The dataset's own, so that no image is read, and a damaged one does not get a checksum that fits it."""
    for listed, checksum in remaining:
        if listed == path:
            return checksum
    raise SynthError(f"{path} is not where it should be in the dataset's {CHECKSUMS}. Run `synth validate` on it.")


def _link(source: Store, target: Store) -> None:
    """A hard link takes no room. Across file systems there is none, and the image is copied."""
    Path(target.url).parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        return os.link(source.url, target.url)
    source.copy_to(target)
