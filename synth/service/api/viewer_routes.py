"""Routes that show a job's images and labels, also while it runs. Either token will do."""

import gzip
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import APIRouter, HTTPException, Query, Response

from synth.anatomy.keypoints import ANATOMICAL, ANNOTATOR, KEYPOINT_SETS, KeypointSet
from synth.dataset.convert import parse_skeleton, select
from synth.dataset.shards import ShardEntry
from synth.dataset.viewer import Row, image_index, image_labels, skeleton_record
from synth.geometry.arrays import spread
from synth.pipeline.stored_schedule import ShardIndex, StoredSchedule
from synth.pipeline.workspace import Workspace
from synth.reporting.errors import SynthError
from synth.service.api.access import ANY_TOKEN
from synth.service.api.archives import find_archive, generation
from synth.service.api.service import TheDataset, TheService
from synth.storage.store import Store

MOST_INDEXED, QUICKLY_INDEXED = 250_000, 1000
"""The most images in the index of a finished dataset, and of one that is still being made."""
router = APIRouter(dependencies=ANY_TOKEN, tags=["viewer"])


def _compressed_index(workspace: Workspace, images: int, most: int) -> bytes:
    """Of evenly spaced shards that hold about `most` of the job's `images`."""
    shards = np.array(sorted(workspace.shards.finished()), int)
    chosen = spread(shards, len(shards) * most // images).tolist() if images > most else shards.tolist()
    rows = ((each["split"], each["image"], each["annotations"]) for each in workspace.shards.entries(chosen))
    return gzip.compress(orjson.dumps(image_index(rows, ANATOMICAL)), 3)


def write_index(workspace: Workspace, images: int, folder: Store, name: str) -> None:
    """Store a finished dataset's index, in place of any earlier one, unless it is there."""
    if not (folder / name).exists():
        index = _compressed_index(workspace, images, MOST_INDEXED)
        folder.remove()
        if workspace.manifest.exists():  # or the job has been deleted meanwhile
            (folder / name).write(index)


@router.get("/skeletons")
async def skeletons() -> dict[str, Any]:
    """The names of each skeleton's keypoints, and the pairs that lines join."""
    return {name: skeleton_record(points) for name, points in KEYPOINT_SETS.items()}


@router.get("/jobs/{job}/index", response_class=Response)
def index(job: TheDataset, service: TheService) -> Response:
    """What the viewer filters, as compressed JSON. A large dataset's is made on the first request, and then kept."""
    status, workspace = job.status, service.store.workspace(job.status.id)
    if status.state != "finished" or status.images_done <= QUICKLY_INDEXED:
        content = _compressed_index(workspace, status.images_done, QUICKLY_INDEXED)
    else:
        folder = service.store.folder(status.id) / "viewer"
        name = f"{generation(find_archive(service.store, status).revision)}.json.gz"
        if not (folder / name).exists():
            service.indexer(write_index, workspace, status.images_done, folder, name)
        content = (folder / name).read()
    return Response(content, headers={"Content-Encoding": "gzip"}, media_type="application/json")


@lru_cache(maxsize=64)
def _shard_index(workspace: Workspace, images: int) -> ShardIndex:
    stored = StoredSchedule.read(workspace)
    return ShardIndex(stored.batches if stored else [images])  # release 0.1.0 stored no schedule


def _in_skeleton(entry: ShardEntry, points: KeypointSet) -> Row:
    image, people = entry["image"], entry["annotations"]
    if points is not ANNOTATOR:
        return entry["split"], image, [select(person, image, points) for person in people]
    if not all("annotator" in person for person in people):
        raise SynthError(f"This dataset has no {ANNOTATOR.name} keypoints.")
    return entry["split"], image, [{**person, **person["annotator"]} for person in people]


def _entries(workspace: Workspace, images: int, ids: Iterable[int]) -> Iterator[ShardEntry]:
    shards = _shard_index(workspace, images)
    for shard, wanted in groupby(ids, lambda each: shards.shard(each - 1)):
        held = {entry["image"]["id"]: entry for entry in workspace.shards.entries([shard])}
        yield from (held[each] for each in wanted)


@router.get("/jobs/{job}/labels", response_class=Response)
def labels(
    job: TheDataset,
    service: TheService,
    image: Annotated[list[int], Query(max_length=100, description="The ids of images.")],
    skeleton: Annotated[str, Query(max_length=2000)] = "coco",
) -> Response:
    """Each image's path, conditions and people. `/jobs/ID/files/PATH` has its picture."""
    workspace, points, images = service.store.workspace(job.status.id), parse_skeleton(skeleton), job.status.images or 0
    missing = HTTPException(404, "One of those images has not been made.")
    if not all(1 <= each <= images for each in image):
        raise missing
    try:
        found = [image_labels(*_in_skeleton(entry, points)) for entry in _entries(workspace, images, image)]
    except FileNotFoundError:
        raise missing from None
    return Response(orjson.dumps(found), media_type="application/json")
