"""Jobs on Celery survive what farms suffer, and end with the labels of an undisturbed local run."""

import json
import os
import signal
import time

import pytest

import synth
from synth.service.queue.broker import QUEUE, Broker

from .farm import Farm
from .helpers import SECRET, SMALL, holds, labels_of, until


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with Farm(tmp_path_factory.mktemp("farm")) as farm:
        for name in "redis", "api", "worker":
            farm.start(name)
        yield farm


def kill_worker(farm, job):
    orphans = farm.blenders("worker")
    farm.kill("worker")
    farm.start("worker")
    until(lambda: not any(os.path.exists(f"/proc/{pid}/fd/0") for pid in orphans), 10)  # noqa: PTH110


def kill_blender(farm, job):
    os.kill(until(lambda: farm.blenders("worker"))[0], signal.SIGKILL)


def restart(name):
    def mishap(farm, job):
        farm.kill(name)
        time.sleep(1)
        farm.start(name)

    return mishap


def deliver_twice(farm, job):
    app = Broker(farm.broker).celery
    for shard in range(10):
        app.send_task("synth.step", (job, "shard", str(shard)))


def lose_store(farm, job):
    away = farm.store.rename(farm.folder / "away")
    farm.store.write_text("not a folder, for now")
    assert "The store cannot be used" in until(lambda: farm.client.status(job)["stalled"], 30)
    time.sleep(2)
    farm.store.unlink()
    away.rename(farm.store)


MISHAPS = {
    "worker killed": kill_worker, "blender killed": kill_blender, "redis emptied": restart("redis"),
    "api restarted": restart("api"), "delivered twice": deliver_twice, "store away": lose_store,
}  # fmt: skip


def assert_same(farm, job, dataset, out):
    farm.client.download(job, out)
    assert labels_of(out) == labels_of(dataset)
    assert sorted(p.name for p in out.glob("images/*/*")) == [f"{number:08d}.jpg" for number in range(1, 21)]
    assert synth.validate(out) == []


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_job_survives(farm, job_file, dataset, tmp_path, mishap):
    job = farm.client.submit(job_file)
    assert farm.reaches(job, images_done=2)["state"] == "rendering"
    MISHAPS[mishap](farm, job)
    farm.reaches(job, 60, state="finished")
    assert_same(farm, job, dataset, tmp_path / "ds")


def test_a_shard_that_always_crashes_fails_the_job_with_its_cause(farm, samples):
    job = farm.client.submit(samples["run"], count=2, size=(2000, 2000), quality="high")
    farm.reaches(job, state="rendering")

    def crash():
        for pid in farm.blenders("worker"):
            os.kill(pid, signal.SIGSEGV)
        return farm.client.status(job)["state"] == "failed"

    until(crash)
    status = farm.client.status(job)
    assert "shard 0" in status["error"]
    assert "signal 11" in status["error"]
    assert len(status["retries"]) == 3


def test_a_huge_job_keeps_redis_small_lets_a_small_one_by_and_stops_at_once(farm, samples):
    huge = farm.client.submit(samples["run"], count=1_000_000, size=(64, 64), quality="draft")
    farm.reaches(huge, state="rendering")
    farm.start("second worker")
    small = farm.client.submit(samples["run"], count=2, size=SMALL, quality="draft")
    assert Broker(farm.broker).redis.llen(QUEUE) < 10
    farm.reaches(small, 120, state="finished")
    farm.client.cancel(huge)
    time.sleep(3)
    images = sorted(farm.store.glob(f"jobs/{huge}/dataset/images/*/*.jpg"))
    time.sleep(2)
    assert sorted(farm.store.glob(f"jobs/{huge}/dataset/images/*/*.jpg")) == images != []
    farm.kill("second worker", everything=True)


def test_celery_accepts_json_only(farm):
    assert Broker(farm.broker).celery.conf.accept_content == ["json"]


def test_a_job_runs_on_s3_through_an_outage_and_is_then_deleted_everywhere(job_file, samples, dataset, tmp_path):
    caches = [tmp_path / name for name in ("api-cache", "worker-cache")]
    with Farm(tmp_path) as farm:
        s3 = farm.start_s3()
        farm.start("redis")
        for name, cache in zip(("api", "worker"), caches, strict=True):
            (cache / "downloads/0123").mkdir(parents=True)
            (cache / f"downloads/0123/{SECRET}.c3d").write_text("a copy that release 0.1.0 made")
            (cache / "bodies").symlink_to(os.environ["SYNTH_CACHE"] + "/bodies")
            farm.start(name, SYNTH_CACHE=str(cache))
        job = farm.client.submit(job_file)
        farm.reaches(job, images_done=2)
        farm.processes["s3"].send_signal(signal.SIGSTOP)
        time.sleep(3)
        farm.processes["s3"].send_signal(signal.SIGCONT)
        farm.reaches(job, state="finished")
        assert_same(farm, job, dataset, tmp_path / "ds")
        upload = farm.client.uploads()[0]["id"]
        assert farm.request(f"/recordings/{upload}").ok
        assert all(holds(cache, SECRET) for cache in caches)
        assert list(caches[1].glob("service/*/fits/*/*"))

        for prefix in "synth/uploads", "synth/jobs":
            deny = {"Effect": "Deny", "Principal": "*", "Action": "s3:DeleteObject"}
            policy = {"Statement": [deny | {"Resource": f"arn:aws:s3:::bucket/{prefix}/*"}]}
            s3.put_bucket_policy(Bucket="bucket", Policy=json.dumps(policy))
            if prefix == "synth/uploads":
                with pytest.raises(synth.SynthError, match="refused to delete 1 file"):
                    farm.client.delete_upload(upload)
            with pytest.raises(synth.SynthError, match="refused to delete"):
                farm.client.delete(job)
            assert "could not be deleted" in farm.client.status(job)["error"]
        s3.delete_bucket_policy(Bucket="bucket")
        farm.client.delete(job)
        left = {each["Key"] for each in s3.list_objects_v2(Bucket="bucket")["Contents"]}
        assert left == {"synth/store.json", "synth/last-deletion"}
        until(lambda: not any(list(cache.glob("service/*/*/*")) for cache in caches), 15)
        assert not any(holds(cache, SECRET) for cache in caches)
    assert not farm.store.exists()
