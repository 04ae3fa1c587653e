"""Routes that start a training and show its curves. It is watched, stopped and downloaded like any job."""

from typing import Any

from fastapi import APIRouter, HTTPException

from synth.service.api.access import ANY_TOKEN, FULL_TOKEN
from synth.service.api.service import TheJob, TheService
from synth.service.queue.jobstore import FullStatus
from synth.service.queue.training import Training

router = APIRouter(dependencies=ANY_TOKEN, tags=["training"])


@router.get("/training-schema", dependencies=FULL_TOKEN)
def training_schema(service: TheService) -> dict[str, Any]:
    """The JSON schema of a training, with the models that it can start from now."""
    schema = Training.model_json_schema()
    schema["properties"]["start"]["enum"] = service.starting_models()
    return schema


@router.post("/trainings", status_code=201, dependencies=FULL_TOKEN)
def submit_training(training: Training, service: TheService) -> FullStatus:
    """Train a model on finished datasets."""
    return service.dispatcher.status(service.train(training))


@router.get("/jobs/{job}/curves")
def curves(job: TheJob, service: TheService) -> dict[str, Any]:
    """A training's mean loss and validation error in each round so far, by the crops that it had seen."""
    if job.status.kind != "training":
        raise HTTPException(409, "That job makes a dataset, so it has no curves.")
    return service.store.training(job.status.id).curves()
