"""The connection to Redis, and the names of what is kept there. Losing any of it is safe."""

import os
import ssl
import time
from typing import Any
from urllib.parse import quote

import redis
from celery import Celery
from kombu.exceptions import OperationalError

from synth.reporting.errors import SynthError
from synth.service.queue.tasks import Task

URGENT, QUEUE = "synth", "synth:1"
"""The lists in which Celery keeps the two priorities of its queue."""
OUTCOMES, HEARTBEAT, PROBE = "synth:outcomes", "synth:heartbeat", "synth:probe"
WORKERS = "synth:workers"
"""Each running `synth worker` keeps a key that begins so, with how many tasks it runs at once."""
TASK_NAME = "synth.step"
OLDEST_VERSION = (6, 2)
"""The first whose LPOP takes a count."""
START_SECONDS = 3
"""For how long a Redis that is starting at the same time is waited for."""
TIMEOUTS: dict[str, Any] = {"socket_timeout": 10, "socket_connect_timeout": 3}
BROKER_ERRORS = (redis.RedisError, OperationalError, OSError)
_OWN_CA = "To trust your own authority, end the URL with ?ssl_ca_certs=/path/to/ca.pem."


def lease_key(task: Task) -> str:
    """Exists while a worker is running the task."""
    return f"synth:lease:{task.name}"


def stop_key(job: str) -> str:
    """Is set while the job's tasks must stop."""
    return f"synth:stop:{job}"


class Broker:
    """Celery and a plain client on the same Redis. Raises SynthError if that Redis cannot be used."""

    def __init__(self, url: str) -> None:
        settings = _parse(url)
        tls = {name: value for name, value in settings.items() if name.startswith("ssl_")}
        host = settings["host"]
        self.address = f"{f'[{host}]' if ':' in host else host}:{settings['port']}"
        self.redis: Any = redis.Redis.from_pool(redis.ConnectionPool(**TIMEOUTS | settings))
        self._check()
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]  # they are another program's, and Celery ranks them above its arguments
        login = ":".join(quote(settings.get(name, ""), safe="") for name in ("username", "password"))
        self.celery = Celery("synth", broker=f"redis://{login}@{self.address}/{settings['db']}")
        self.celery.conf.update(
            broker_use_ssl=tls or False,
            task_default_queue=URGENT,
            accept_content=["json"],
            task_serializer="json",
            task_ignore_result=True,
            task_acks_late=True,
            # Leases replace acknowledgements: one that fails while Redis is down costs a worker its slot for good.
            broker_transport_options={"ack_emulation": False, "priority_steps": [0, 1], "sep": ":", "max_retries": 0}
            | TIMEOUTS,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_enable_prefetch_count_reduction=False,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
        )

    def _check(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                found = str(self.redis.info("server")["redis_version"])
                if tuple(map(int, found.split(".")[:2])) < OLDEST_VERSION:
                    needed = ".".join(map(str, OLDEST_VERSION))
                    raise SynthError(f"Redis at {self.address} is version {found}. Upgrade it to {needed} or later.")
                return self.probe()
            except BROKER_ERRORS as error:
                starting = isinstance(error, redis.BusyLoadingError) or "refused" in str(error)
                if not starting or time.monotonic() > deadline:
                    raise SynthError(f"{self.describe(error)} {_remedy(error)}") from None
                time.sleep(0.2)
            except TypeError as error:
                raise SynthError(f"SYNTH_BROKER has an option that Redis's client does not know: {error}.") from None

    def probe(self) -> None:
        """Write and read, which a Redis that is full or read-only refuses although it answers."""
        self.redis.rpush(PROBE, 1)
        self.redis.lpop(PROBE, 100)

    def describe(self, error: Exception) -> str:
        """A sentence for users, without the password."""
        cause = "authentication failed" if isinstance(error, redis.AuthenticationError) else str(error).rstrip(". ")
        return f"Redis at {self.address} cannot be used: {cause}."

    def close(self) -> None:
        self.celery.close()
        self.redis.close()


def _parse(url: str) -> dict[str, Any]:
    """One reading of the URL for both clients, which would each read it differently."""
    try:
        if not url.startswith(("redis://", "rediss://")):
            raise ValueError
        settings = {"host": "localhost", "port": 6379, "db": 0} | dict(redis.connection.parse_url(url))
    except ValueError:
        raise SynthError(
            "Set SYNTH_BROKER to a Redis URL, such as redis://:password@localhost:6379/0. "
            "In the password, write / as %2F, ? as %3F and # as %23."
        ) from None
    if url.startswith("redis://"):
        if any(name.startswith("ssl_") for name in settings):
            raise SynthError("SYNTH_BROKER has TLS options, so it must start with rediss://.")
        return settings
    if "required" not in str(settings.get("ssl_cert_reqs", "required")).lower():
        raise SynthError(f"Redis's certificate is always verified: take ssl_cert_reqs out of SYNTH_BROKER. {_OWN_CA}")
    return settings | {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}


def _remedy(error: Exception) -> str:
    if isinstance(error, redis.AuthenticationError):
        return "Check the user and password in SYNTH_BROKER."
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return _OWN_CA
    return "Check SYNTH_BROKER, and that the server is running Redis {}.{} or later.".format(*OLDEST_VERSION)
