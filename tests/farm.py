"""Real Redis, API and worker processes on loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import pytest
import requests

import synth
from synth.processes.worker import resident_bytes

from .helpers import SYNTH, until

TOKEN, READ_TOKEN = "full-token-for-tests", "read-token-for-tests"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def mounted(folder, size="16m"):
    """An empty file system of its own at this folder."""
    folder.mkdir()
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]).returncode:
        pytest.skip("a small disk needs the right to mount")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += [each for child in map(int, listing.read_text().split()) for each in (child, *descendants(child))]
    return found


def workers_of(parent):
    found = []
    for pid in descendants(parent):
        with suppress(OSError):
            found += [pid] * (b"child.serve" in Path(f"/proc/{pid}/cmdline").read_bytes())
    return found


def resident_megabytes(pid):
    return resident_bytes(pid) / 2**20


class Farm:
    def __init__(self, folder, broker=True, **environment):
        self.folder, self.store, self.processes = folder, folder / "store", {}
        self.ports = {"api": free_port(), "redis": free_port()}
        self.url, self.broker = f"http://127.0.0.1:{self.ports['api']}", f"redis://127.0.0.1:{self.ports['redis']}/0"
        self.environment = os.environ | {
            "SYNTH_STORE": str(self.store),
            "SYNTH_TOKEN": TOKEN,
            "SYNTH_READ_TOKEN": READ_TOKEN,
            "SYNTH_URL": self.url,
        }
        self.environment |= {"SYNTH_BROKER": self.broker if broker else ""} | environment
        self.client = synth.Client(self.url, TOKEN)

    def start(self, name, *command, **environment):
        if name == "redis" and not command:
            return self.start_redis()
        usual = {"api": [SYNTH, "serve", "--port", self.ports["api"], "--workers", 1]}
        command = command or usual.get(name, [SYNTH, "worker", "--concurrency", 1])
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                map(str, command),
                env=self.environment | environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if name in self.ports:
            until(lambda: listening(self.ports[name]))

    def start_s3(self):
        """Puts the store in a bucket of moto's S3 server, for what is started afterwards. Returns a client."""
        port = self.ports["s3"] = free_port()
        address = f"http://127.0.0.1:{port}"
        self.environment |= {
            "SYNTH_STORE": "s3://bucket/synth",
            "AWS_ENDPOINT_URL": address,
            "FSSPEC_S3_ENDPOINT_URL": address,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.start("s3", sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port)
        s3 = boto3.client(
            "s3", "us-east-1", endpoint_url=address, aws_access_key_id="test", aws_secret_access_key="test"
        )
        s3.create_bucket(Bucket="bucket")
        return s3

    def start_redis(self, *options):
        self.start(
            "redis", "redis-server", "--port", self.ports["redis"], "--bind", "127.0.0.1", "--save", "", *options
        )

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def kill(self, name, everything=False):
        process = self.processes.pop(name)
        (os.killpg if everything else os.kill)(process.pid, signal.SIGKILL)
        process.wait()

    def blenders(self, name):
        return workers_of(self.processes[name].pid)

    def request(self, path, method="GET", token=TOKEN, headers=None, **arguments):
        return requests.request(
            method,
            self.url + path,
            headers={"Authorization": f"Bearer {token}"} | (headers or {}),
            timeout=120,
            **arguments,
        )

    def reaches(self, job, seconds=90, **wanted):
        def check():
            status = self.client.status(job)
            assert status["state"] != "failed" or wanted.get("state") == "failed", status["error"]
            return (
                all(
                    status[key] >= value if key == "images_done" else status[key] == value
                    for key, value in wanted.items()
                )
                and status
            )

        return until(check, seconds)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name, everything=True)
