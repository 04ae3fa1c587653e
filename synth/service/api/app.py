"""The HTTP service."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from synth.processes.pool import usable_cores
from synth.reporting.errors import SynthError
from synth.service.api import builder_routes, reader_routes
from synth.service.api.context import Service
from synth.service.queue.broker import CeleryRunner
from synth.service.queue.jobstore import JobStore
from synth.service.queue.runners import LocalRunner


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    app = FastAPI(title="mocap-synth", version=version("mocap-synth"), lifespan=lifespan, redoc_url=None)
    app.state.service = service

    @app.exception_handler(SynthError)
    async def refused(_: Request, error: SynthError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(OSError)
    async def unavailable(_: Request, error: OSError) -> JSONResponse:
        return JSONResponse({"detail": f"The store cannot be used: {error.strerror or 'it is unreachable'}."}, 503)

    @app.get("/health", tags=["open"])
    async def health() -> JSONResponse:
        return JSONResponse({"healthy": service.dispatcher.healthy}, 200 if service.dispatcher.healthy else 503)

    for router in builder_routes.router, reader_routes.router, reader_routes.downloads:
        app.include_router(router)
    app.mount("/", StaticFiles(packages=[(__package__ or "", "web")], html=True))
    return app


def serve(host: str, port: int, workers: int | None, device: str) -> None:
    store, broker = JobStore.from_environment(), os.environ.get("SYNTH_BROKER")
    service = Service(store, CeleryRunner(broker) if broker else LocalRunner(store, workers or usable_cores(), device))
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
