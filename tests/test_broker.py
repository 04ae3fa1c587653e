"""Faults of a real Redis are found at the start or shown while they last."""

import socket
import subprocess
from urllib.parse import quote

import pytest
import redis

import synth
from synth.service.queue import broker, celery_runner
from synth.service.queue.broker import QUEUE, URGENT, Broker
from synth.service.queue.celery_runner import CeleryRunner
from synth.service.queue.tasks import Task

from .farm import Farm, free_port
from .helpers import run, until

PASSWORD = "p@ss;w/rd#"


@pytest.fixture
def farm(tmp_path):
    with Farm(tmp_path) as farm:
        yield farm


def test_the_service_and_workers_exit_on_a_wrong_password_without_printing_it(farm):
    farm.start_redis("--requirepass", "right")
    environment = farm.environment | {"SYNTH_BROKER": farm.broker.replace("//", "//:mistyped@")}
    for command in ["serve", "--port", farm.ports["api"]], ["worker"]:
        result = run(*command, env=environment)
        assert result.returncode == 1
        assert result.stderr.startswith(f"Error: Redis at 127.0.0.1:{farm.ports['redis']} cannot be used: authent")
        assert "mistyped" not in result.stdout + result.stderr


def test_an_absent_old_or_read_only_redis_is_refused(farm, monkeypatch):
    monkeypatch.setattr(broker, "START_SECONDS", 0)
    with socket.socket() as deaf, pytest.raises(synth.SynthError, match="Connection refused"):
        deaf.bind(("127.0.0.1", 0))
        Broker(f"redis://127.0.0.1:{deaf.getsockname()[1]}")
    farm.start_redis("--min-replicas-to-write", 1)
    with pytest.raises(synth.SynthError, match="good replicas"):
        Broker(farm.broker)
    monkeypatch.setattr(broker, "OLDEST_VERSION", (99, 0))
    with pytest.raises(synth.SynthError, match=r"is version \d+\.\d+.*Upgrade it to 99\.0"):
        Broker(farm.broker)


def test_both_clients_verify_the_certificate_and_ignore_celerys_variables(farm, monkeypatch):
    certificate, key, port = farm.folder / "redis.pem", farm.folder / "redis.key", free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"
    farm.start_redis(*tls, "--requirepass", PASSWORD)
    url = f"rediss://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/3"
    trusting = f"{url}?ssl_ca_certs={certificate}"
    for wrong, cause in (
        (url, "CERTIFICATE_VERIFY_FAILED"),
        (trusting.replace("127.0.0.1", "localhost"), "Hostname mismatch"),
        (f"{url}?ssl_cert_reqs=none", "always verified"),
        (f"{url}?ssl_ca_cert={certificate}", "does not know"),
    ):
        with pytest.raises(synth.SynthError, match=cause):
            Broker(wrong)

    for name in "CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL":
        monkeypatch.setenv(name, farm.broker)
    runner = CeleryRunner(Broker(f"{trusting}&ssl_cert_reqs=CERT_REQUIRED"))
    runner.send(Task("job", "plan"), urgent=True)
    assert redis.Redis("127.0.0.1", farm.ports["redis"], 3, PASSWORD).llen(URGENT) == 1
    farm.start("worker", SYNTH_BROKER=trusting, CELERY_BROKER_URL=farm.broker)
    assert until(lambda: runner.collect(0.1))[0].task == Task("job", "plan")

    later = CeleryRunner(Broker(trusting.replace("/3?", "/4?")))  # only its plain client has connected yet
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    later.send(Task("job", "plan"), urgent=True)
    assert "CERTIFICATE_VERIFY_FAILED" in later.fault


def test_a_later_fault_shows_in_health_the_log_and_the_job_until_it_is_over(farm, samples):
    farm.start("redis")
    farm.start("api")
    job = farm.client.submit(samples["run"])
    assert "No worker is connected" in until(lambda: farm.client.status(job)["stalled"])
    farm.kill("redis")
    farm.start_redis("--requirepass", "new")
    until(lambda: "uthentic" in farm.request("/health").json().get("problem", ""))
    assert farm.request("/health").status_code == 503
    assert "uthentic" in farm.client.status(job)["stalled"]
    assert "uthentic" in farm.log("api")
    redis.Redis("127.0.0.1", farm.ports["redis"], password="new").config_set("requirepass", "")
    until(lambda: farm.request("/health").ok)
    assert farm.log("api").endswith("healthy again.\n")


def test_only_tasks_that_left_the_queue_unclaimed_are_given_up(farm, monkeypatch):
    monkeypatch.setattr(celery_runner, "UNCLAIMED_SECONDS", 0)
    farm.start("redis")
    connection = Broker(farm.broker)
    runner, tasks = CeleryRunner(connection), [Task("job", "shard", str(number)) for number in range(5)]
    for task in tasks:
        runner.send(task, urgent=task.part in "13")
    taken = [connection.redis.rpop(name) for name in (QUEUE, QUEUE, URGENT)]
    assert all(repr(tuple(tasks[number])).encode() in each for number, each in zip((0, 2, 1), taken, strict=True))
    assert {outcome.task for outcome in runner.collect(0.1)} == set(tasks[:3])
