"""The HTTP service."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from synth.pipeline.job import Job
from synth.processes.pool import usable_cores
from synth.reporting.errors import SynthError
from synth.service.api import (
    dataset_routes,
    form_routes,
    job_routes,
    library_routes,
    training_routes,
    upload_routes,
    viewer_routes,
)
from synth.service.api.service import Service
from synth.service.queue.broker import Broker
from synth.service.queue.celery_runner import CeleryRunner
from synth.service.queue.dispatcher import store_fault
from synth.service.queue.jobstore import JobStore
from synth.service.queue.runners import LocalRunner, Runner

ROUTES = upload_routes, library_routes, form_routes, job_routes, training_routes, viewer_routes, dataset_routes


class PageFiles(StaticFiles):
    """Browsers ask whether each file has changed, so that they never mix the modules of two releases."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_app(service: Service) -> FastAPI:
    """The API and the web page. It closes the service when it shuts down."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    app = FastAPIOffline(title="mocap-synth", version=version("mocap-synth"), lifespan=lifespan, redoc_url=None)
    app.state.service = service

    @app.exception_handler(SynthError)
    async def refused(_: Request, error: SynthError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(OSError)
    async def unavailable(_: Request, error: OSError) -> JSONResponse:
        return JSONResponse({"detail": store_fault(error)}, 503)

    @app.get("/health", tags=["open"])
    async def health() -> JSONResponse:
        """200, or 503 with the `problem` while Redis or the store cannot be used."""
        fault = service.dispatcher.fault
        return JSONResponse({"healthy": False, "problem": fault}, 503) if fault else JSONResponse({"healthy": True})

    for routes in ROUTES:
        app.include_router(routes.router)
    described = app.openapi

    @cache
    def with_job() -> dict[str, Any]:
        """The routes read a job themselves, so FastAPI does not know its schema."""
        description, job = described(), Job.model_json_schema(ref_template="#/components/schemas/{model}")
        description["components"]["schemas"] |= job.pop("$defs") | {"Job": job}
        return description

    app.openapi = with_job  # type: ignore[method-assign]
    app.mount("/viewer", PageFiles(packages=[("synth.assets", "viewer")]))
    app.mount("/", PageFiles(packages=[(__package__ or "", "web")], html=True))
    return app


def serve(host: str, port: int, workers: int | None, device: str) -> None:
    """Serve SYNTH_STORE until a signal ends it. `workers` and `device` apply when SYNTH_BROKER is not set."""
    store, broker = JobStore.from_environment(), os.environ.get("SYNTH_BROKER")
    runner: Runner = CeleryRunner(Broker(broker)) if broker else LocalRunner(store, workers or usable_cores(), device)
    service = Service(store, runner)
    print(
        f"Serving http://{host}:{port}/ from {store.root}, with jobs on "
        f"{'Celery workers' if broker else 'local processes'}."
    )
    for name, variable, token in (
        ("Token", "SYNTH_TOKEN", service.token),
        ("Read-only token", "SYNTH_READ_TOKEN", service.read_token),
    ):
        print(f"{name}: {f'as in {variable}' if os.environ.get(variable) else token}", flush=True)
    uvicorn.run(create_app(service), host=host, port=port, log_level="warning", timeout_graceful_shutdown=5)
