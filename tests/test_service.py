"""The API, with jobs on local processes."""

import hashlib
import io
import json
import os
import re
import subprocess
import tarfile

import jsonschema
import numpy as np
import pytest
import yaml
from docker.utils.build import exclude_paths

import synth
from synth.mocap.simulation import write_c3d

from .farm import READ_TOKEN, Farm, mounted
from .helpers import SECRET, SMALL, holds, labels_of, load, run, save, tracks, until

OTHER_PARTS = {"pack": "x", "kind": "job", "path": "dataset.json"}


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with Farm(tmp_path_factory.mktemp("service"), broker=False) as farm:
        farm.start("api")
        yield farm


@pytest.fixture(scope="module")
def job(farm, job_file):
    job = run("submit", job_file, env=farm.environment).stdout.strip()
    farm.reaches(job, state="finished")
    return job


@pytest.fixture(scope="module")
def recording(farm, samples):
    return farm.request(
        "/recordings", "POST", data=samples["run"].read_bytes(), params={"name": f"../{SECRET}\r\n.c3d"}
    ).json()["id"]


def test_the_commands_give_the_dataset_of_a_local_run(farm, job, dataset, tmp_path):
    assert "finished" in run("status", env=farm.environment).stdout
    assert json.loads(run("status", job, "--json", env=farm.environment).stdout)["images_done"] == 20
    assert run("download", job, "--out", tmp_path / "ds", "--wait", env=farm.environment).returncode == 0
    assert labels_of(tmp_path / "ds") == labels_of(dataset)
    assert synth.validate(tmp_path / "ds") == []


def test_an_export_is_downloaded_as_it_would_be_made(farm, job, dataset, tmp_path):
    implied = farm.client.download(job, tmp_path / "implied", occluded="drop")  # a COCO export, as `export` gives
    assert labels_of(implied) == labels_of(synth.export(dataset, tmp_path / "dropped", occluded="drop"))
    fetched = farm.client.download(job, tmp_path / "fetched", format="yolo", skeleton="halpe26", occluded="drop")
    made = synth.export(dataset, tmp_path / "made", "yolo", "halpe26", "drop")
    assert {p.name: p.read_bytes() for p in fetched.glob("labels/*/*")} == {
        p.name: p.read_bytes() for p in made.glob("labels/*/*")
    }
    assert len(list(fetched.glob("images/*/*"))) == 20


def test_a_download_can_start_at_any_byte_and_damage_is_caught(farm, job, tmp_path):
    whole = farm.request(f"/jobs/{job}/archive")
    for start in 1, 511, 512, 700, 5000, len(whole.content) - 1030, len(whole.content) - 1:
        assert (
            farm.request(f"/jobs/{job}/archive", headers={"Range": f"bytes={start}-"}).content == whole.content[start:]
        )
    part = tmp_path / f".ds.{hashlib.sha256(whole.headers['ETag'].encode()).hexdigest()[:12]}.tar"
    part.write_bytes(whole.content[:600] + b"spoilt")
    with pytest.raises(synth.SynthError, match="damaged"):
        farm.client.download(job, tmp_path / "ds")
    part.write_bytes(whole.content[:9000])
    assert synth.validate(farm.client.download(job, tmp_path / "ds")) == []


def test_an_archive_with_a_top_folder_holds_the_same_files_under_a_name_of_its_own(farm, job):
    farm.client.rename(job, "Caf\u00e9 ../" + "walk " * 14)
    options = {"format": "coco", "skeleton": "coco-annotator", "occluded": "object,clothing,person"}
    flat, nested = (farm.request(f"/jobs/{job}/archive", params=options | {"folder": each}) for each in (False, True))
    top = nested.headers["Content-Disposition"].split('"')[1].removesuffix(".tar")
    assert re.fullmatch(f"cafe(-walk)+-wa-{job}-coco-coco-annotator-drop-object-clothing-person", top)
    with tarfile.open(fileobj=io.BytesIO(flat.content)) as one, tarfile.open(fileobj=io.BytesIO(nested.content)) as two:
        assert min(len(name) for name in two.getnames()) > tarfile.LENGTH_NAME
        assert [(f"{top}/{each.name}", one.extractfile(each).read()) for each in one] == [
            (each.name, two.extractfile(each).read()) for each in two
        ]
    for start in 600, 1100, 1600, 70_000:
        part = farm.request(nested.request.path_url, headers={"Range": f"bytes={start}-"})
        assert part.content == nested.content[start:]


def test_single_files_and_labels_are_the_datasets_own_and_its_working_files_are_not_served(farm, job, dataset):
    assert farm.request(f"/jobs/{job}/files/README.md").text.startswith("# ")
    for path in (
        ".work/schedule.json",
        "images/%2E%2E/.work/revision",
        "%2E%2E/key.json",
        farm.store / "store.json",
        "images",
    ):
        assert farm.request(f"/jobs/{job}/files/{path}", token=READ_TOKEN).status_code in (404, 422), path
    stored = load(dataset)["annotations"]
    ids = sorted({each["image_id"] for each in stored}, reverse=True)
    sent = farm.request(f"/jobs/{job}/labels", params={"image": ids}).json()
    assert [person["keypoints"] for image in sent[::-1] for person in image["people"]] == [
        each["keypoints"] for each in stored
    ]
    assert farm.request(f"/jobs/{job}/labels", params={"image": 21}).status_code == 404


def test_the_description_has_the_jobs_schema_and_an_example_that_fits_it(farm):
    description = farm.request("/openapi.json").json()
    body = description["paths"]["/jobs"]["post"]["requestBody"]["content"]["application/json"]
    schema = body["schema"] | {"components": description["components"]}
    jsonschema.validate(body["example"], schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(body["example"] | {"splits": {"train": 2}}, schema)


def test_a_loaded_job_file_opens_no_path_and_says_what_it_left_out(farm, recording, samples):
    text = (
        f"recordings: ['C:\\lab\\{recording[30:]}', other.c3d]\nplates: room\ncalibration: {samples['run']}\ncount: 5"
    )
    read = farm.request("/parse/job", "POST", files={"files": ("job.yaml", text)}).json()
    assert read["job"] == {"count": 5, "recordings": [{"path": recording}]}
    assert [note.split()[0] for note in read["left_out"]] == ["plates:", "calibration:", "other.c3d"]
    for name, content, cause in (
        ("../job.yaml", text, "name of a file"),
        ("job.yaml", "cuont: 5", "^job.yaml: .*'count'"),
    ):
        assert re.search(cause, farm.request("/parse/job", "POST", files={"files": (name, content)}).json()["detail"])


def test_a_calibration_becomes_cameras_that_a_job_takes_and_plates_need_them(farm):
    text = "[a]\nname='front'\nsize=[64,64]\nmatrix=[[80,0,32],[0,80,32],[0,0,1]]\ndistortions=[0,0,0,0]\n"
    text += f"rotation=[{np.pi / 2},0,0]\ntranslation=[0,1,4]"
    read = farm.request("/parse/calibration", "POST", files={"files": ("Calib.toml", text)}).json()
    (camera,) = read["calibration"]
    np.testing.assert_allclose(camera["R"], [[1, 0, 0], [0, 0, -1], [0, 1, 0]], atol=1e-9)
    saved = yaml.safe_load(farm.request("/job-file", "POST", json=read | {"recordings": ["walk.c3d"]}).text)
    assert (saved["calibration"], saved["floor"]["up"]) == ([camera], [0, 0, 1])
    refusal = farm.request("/plates", "POST", files={"files": ("front.png", b"any")}).json()["detail"]
    assert "need their cameras" in refusal
    assert "synth-" not in refusal


def test_a_training_names_only_what_the_service_holds(farm, job, dataset):
    for datasets, options, cause in (
        (str(dataset), {}, "not the id of a finished dataset"),
        (job, {"start": "microsoft/resnet-18"}, "start: "),
        (job, {"start": "uploads"}, "no starting model"),
        (job, {"real": "photos.json"}, "unknown key 'real'"),
    ):
        with pytest.raises(synth.SynthError, match=cause):
            farm.client.train(datasets, **options)


def test_every_route_but_health_needs_a_token(farm, job):
    routes = [
        (path, method) for path, methods in farm.request("/openapi.json").json()["paths"].items() for method in methods
    ]
    assert len(routes) > 14
    for path, method in routes:
        code = farm.request(path.format(job=job, recording="x", **OTHER_PARTS), method, token="wrong").status_code
        assert code == (200 if path == "/health" else 401), path
    assert farm.request(f"/jobs/{job}/archive", token="", params={"signature": "9999999999.00"}).status_code == 401
    assert 'synth_jobs{state="finished"}' in farm.request("/metrics").text


def test_the_read_only_token_sees_no_planted_name_and_changes_nothing(farm, job, recording, tmp_path):
    spoilt = save(tmp_path / "one marker.c3d", {"LASI": np.ones((50, 3))}).read_bytes()
    bad = farm.request("/recordings", "POST", data=spoilt, params={"name": f"{SECRET}.c3d"}).json()["id"]
    failed = farm.request("/jobs", "POST", json={"recordings": [bad]}).json()["id"]
    assert SECRET in farm.reaches(failed, state="failed")["error"]
    for path, methods in farm.request("/openapi.json").json()["paths"].items():
        for method, name in ((method, name) for method in methods for name in (job, failed)):
            answer = farm.request(path.format(job=name, recording=recording, **OTHER_PARTS), method, token=READ_TOKEN)
            assert SECRET.lower() not in (str(answer.headers) + answer.text).lower()
            assert answer.status_code == 403 or (
                method == "get" and not re.search("key|recordings|library|submitted", path)
            )
    assert holds(synth.Client(farm.url, READ_TOKEN).download(job, tmp_path / "ds"), SECRET) == []
    assert SECRET in json.dumps(farm.client.key(job))


def test_a_job_cannot_name_paths_or_urls_or_pass_the_limits(farm, job, recording, samples):
    outside = str(samples["walk"])
    for change in (
        {"recordings": [outside]},
        {"recordings": [f"{farm.url}/health"]},
        {"recordings": [f"{recording[:16]}/../../store.json"]},
        {"static": outside},
        {"marker_map": outside},
        {"calibration": outside},
        {"plates": outside},
        {"scene": "../pyproject"},
        {"assets": ["makehuman"]},
        {"count": 10**8},
        {"size": [9000, 100]},
        {"scene": json.loads("[" * 99 + "]" * 99)},
        {"scene": {"places": [[]]}},
    ):
        assert farm.request("/jobs", "POST", json={"recordings": [recording]} | change).status_code == 422, change
    assert farm.request("/jobs", "POST", data=b" " * 5_000_000).status_code == 413
    assert (
        farm.request(f"/jobs/{job}/archive", params={"format": "coco", "skeleton": outside})
        .json()["detail"]
        .startswith("Unknown skeleton")
    )


def test_a_corrupt_upload_is_refused_and_the_api_lives(farm, samples):
    assert "not a C3D" in farm.request("/recordings", "POST", data=b"hello").json()["detail"]
    content = samples["run"].read_bytes()
    assert farm.request("/recordings", "POST", data=content[: len(content) // 2]).status_code == 422
    upload = farm.request("/recordings", "POST", data=content, params={"name": "rotten.c3d"}).json()["id"]
    (farm.store / "uploads" / upload).write_bytes(content[:600])
    answer = farm.request(f"/recordings/{upload}")
    assert (answer.status_code, answer.json()["detail"].split()[0]) == (422, "rotten.c3d")
    assert farm.request("/packs", "POST", data=b"PK no", params={"name": "p"}).status_code == 422
    assert farm.request("/health").ok


def test_a_trc_file_is_inspected_and_rendered_whatever_it_is_called(farm, samples, tmp_path):
    markers, rate = tracks(samples["run"])
    names, rows = list(markers), np.concatenate(list(markers.values()), 1)[:60]
    lines = [
        "PathFileType\t4\t(X/Y/Z)\trun.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames",
        f"{rate}\t{rate}\t60\t{len(names)}\tmm\t{rate}\t1\t60",
        "Frame#\tTime\t" + "\t\t\t".join(names),
        "\t\t" + "\t".join(f"{axis}{number + 1}" for number in range(len(names)) for axis in "XYZ"),
        *("\t".join(map(str, [frame + 1, frame / rate, *row])) for frame, row in enumerate(rows)),
    ]
    (tmp_path / "run.trc").write_text("\n".join(lines))
    upload = farm.request("/recordings", "POST", data="\n".join(lines), params={"name": "run.yaml"}).json()["id"]
    found = farm.request(f"/recordings/{upload}")
    (person,), (local,) = found.json()["people"], synth.inspect(tmp_path / "run.trc")["people"]
    assert (person["verdict"], person["warnings"]) == (local["verdict"], local["warnings"])
    assert person["fit"]["picture"].startswith("data:image/png")
    assert str(farm.store) not in found.text
    job = farm.client.submit(tmp_path, count=2, size=(64, 64), quality="draft")
    assert farm.client.wait(job)["images_done"] == 2


def test_a_pack_goes_with_its_job(farm, data, samples, tmp_path):
    index = synth.add_assets(data / "textures", "walls", "CC0")
    job = farm.client.submit(samples["run"], count=2, size=SMALL, assets=["walls"])
    description = json.loads((farm.client.download(job, tmp_path / "ds", wait=True) / "dataset.json").read_text())
    assert description["assets"] == {"walls": index["sha256"]}
    assert [each["jobs"] for each in farm.client.uploads() if each["name"] == "walls"] == [[job]]
    farm.client.delete(job)
    assert not (farm.store / "jobs" / job).exists()
    assert not list(farm.store.glob("uploads/pack-*"))


def test_a_store_gets_lasting_private_tokens_and_is_missed_when_it_goes(tmp_path):
    (tmp_path / "store/uploads").mkdir(0o755, parents=True)
    with Farm(tmp_path, broker=False, SYNTH_TOKEN="", SYNTH_READ_TOKEN="") as farm:
        farm.start("api")
        token = (tmp_path / "api.log").read_text().split("Token: ")[1].split()[0]
        farm.kill("api")
        farm.start("api")
        assert (farm.request("/jobs", token=token).status_code, farm.request("/jobs", token="").status_code) == (
            200,
            401,
        )
        assert [(farm.store / name).stat().st_mode & 0o077 for name in ("store.json", "uploads", "jobs")] == [0] * 3
        farm.store.rename(tmp_path / "away")
        assert "The store cannot be used" in until(lambda: farm.request("/health").json().get("problem"))


def test_compose_publishes_only_the_api_on_loopback_and_the_image_is_not_root(pytestconfig):
    docker = pytestconfig.rootpath / "docker"
    services = yaml.safe_load((docker / "compose.yaml").read_text())["services"]
    assert {name: each["ports"] for name, each in services.items() if "ports" in each} == {
        "api": ["127.0.0.1:8000:8000"]
    }
    assert "\nUSER synth\n" in (docker / "Dockerfile").read_text()


def test_a_full_disk_fails_clearly_and_resumes(job_file, dataset, tmp_path):
    with mounted(tmp_path / "store", "2400k") as disk, Farm(tmp_path, broker=False) as farm:
        farm.start("api")
        job = farm.client.submit(job_file)
        assert "disk is full" in farm.reaches(job, state="failed")["error"]
        subprocess.run(["mount", "-o", "remount,size=64m", disk], check=True)
        farm.client.resume(job)
        assert labels_of(farm.client.download(job, tmp_path / "ds", wait=True)) == labels_of(dataset)


def test_a_full_temporary_folder_is_not_blamed_on_a_recording(samples, tmp_path):
    with mounted(tmp_path / "tmp", "64k") as disk, Farm(tmp_path, broker=False, TMPDIR=str(disk)) as farm:
        farm.start("api")
        with pytest.raises(synth.SynthError, match=r"^The service's temporary folder .* No space left on device\.$"):
            farm.client.submit(samples["walk"].parent)


def test_a_download_fills_a_mount_point_that_is_the_working_directory(farm, job, tmp_path):
    with mounted(tmp_path / "disk") as disk:
        assert run("download", job, "--out", ".", env=farm.environment, cwd=disk).returncode == 0
        assert synth.validate(disk) == []
        assert not [*disk.glob(".*"), *tmp_path.glob(".*")]


def test_uploads_are_listed_and_go_with_the_last_job_that_uses_them(farm, samples):
    query = {"folder": "f" * 16, "name": "shared.c3d"}
    shared, spare = (
        farm.request("/recordings", "POST", data=samples[name].read_bytes(), params=query).json()["id"]
        for name in ("walk", "run")
    )
    content = {"recordings": [shared], "count": 10**5, "size": SMALL}
    first, second = (farm.request("/jobs", "POST", json=content).json()["id"] for _ in range(2))
    assert {f"{shared}  {first}, {second}", f"{spare}  unused"} <= set(
        run("uploads", env=farm.environment).stdout.splitlines()
    )
    with pytest.raises(synth.SynthError, match=f"Job {first} is using it"):
        farm.client.delete_upload(shared)
    farm.client.delete(first)
    assert (farm.store / "uploads" / shared).exists()
    farm.client.delete(second)
    assert list((farm.store / "uploads" / query["folder"]).iterdir()) == [farm.store / "uploads" / spare]
    assert farm.request(f"/recordings/{shared}", "DELETE").status_code == 204
    assert "no such job or upload" in run("delete", shared, env=farm.environment).stderr
    assert run("delete", spare, env=farm.environment).returncode == 0
    assert not (farm.store / "uploads" / query["folder"]).exists()


def test_a_job_whose_upload_was_deleted_is_not_resumed_without_it(farm, samples):
    job = farm.client.submit(samples["run"], count=10**5)
    farm.client.cancel(job)
    (upload,) = (each["id"] for each in farm.client.uploads() if job in each["jobs"])
    farm.client.delete_upload(upload)
    with pytest.raises(synth.SynthError, match=f"{upload} has been deleted"):
        farm.client.resume(job)
    farm.client.delete(job)


def test_a_job_is_extended_in_place_and_a_refused_extension_changes_nothing(farm, samples, tmp_path):
    options = {"size": (64, 64), "quality": "draft", "splits": {"train": 1}}
    job = farm.client.submit(samples["run"], count=3, **options)
    small = farm.client.download(job, tmp_path / "small", wait=True, format="coco")
    uploads = farm.client.uploads()
    for source, seed, cause in (samples["run"], 1, "other settings"), (samples["walk"], 0, "which this job lacks"):
        with pytest.raises(synth.SynthError, match=cause):
            farm.client.submit(source, extend=job, count=6, seed=seed, **options)
    assert (farm.client.uploads(), farm.client.status(job)["state"]) == (uploads, "finished")

    assert farm.client.submit(samples["run"], extend=job, count=6, **options) == job
    large = farm.client.download(job, tmp_path / "large", wait=True, format="coco")
    before, after = ({p.name: p.read_bytes() for p in each.glob("images/*/*")} for each in (small, large))
    assert len(after) == 6
    assert before.items() < after.items()
    shown = farm.request(f"/jobs/{job}/previews", params={"start": 2, "count": 3}).json()
    assert [each["path"] for each in shown] == [f"images/train/{number:08d}.jpg" for number in (3, 4, 5)]
    assert sum(job in upload["jobs"] for upload in farm.client.uploads()) == 2
    farm.client.delete(job)
    assert farm.client.uploads() == [upload for upload in uploads if job not in upload["jobs"]]


def test_two_thousand_recordings_with_a_marker_map_are_taken(tmp_path):
    markers = {f"M{number}": "ignore" for number in range(80)}
    (tmp_path / "map.yaml").write_text(yaml.safe_dump(markers))
    write_c3d(tmp_path / "many/0.c3d", ["M0"], np.ones((2, 1, 3)), 100)
    for number in range(1, 2000):
        os.link(tmp_path / "many/0.c3d", tmp_path / f"many/{number}.c3d")
    with Farm(tmp_path, broker=False) as farm:
        farm.start("api")
        job = farm.client.submit(tmp_path / "many", marker_map=tmp_path / "map.yaml")
        entries = json.loads((farm.store / "jobs" / job / "job.json").read_text())["recordings"]
    assert [entry["marker_map"]["markers"] for entry in entries] == [markers] * 2000


def test_a_token_that_no_header_can_carry_is_explained(farm, tmp_path):
    environment = farm.environment | {"SYNTH_TOKEN": "“пароль”", "SYNTH_STORE": str(tmp_path)}
    for command in ["status"], ["serve", "--port", farm.ports["api"]]:
        result = run(*command, env=environment)
        assert result.stderr.startswith("Error: SYNTH_TOKEN holds the character '“' (U+201C)")


def test_only_the_program_reaches_the_docker_build(pytestconfig, tmp_path):
    root = pytestconfig.rootpath
    needed = {"LICENSE", "README.md", "constraints.txt", "pyproject.toml", "scripts/setup.sh"} | {
        str(path.relative_to(root))
        for folder in ("synth", "assets", "scenes")
        for path in (root / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    private = "WALK.C3D", "a.trc", "job.yaml", "ds/images/1.jpg", "fits/a.npz", "ds.key.json", "assets/a.csv", ".env"
    for name in *needed, *private, "synth/fits/a.json":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    patterns = [line for line in (root / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert {name for name in exclude_paths(str(tmp_path), patterns) if (tmp_path / name).is_file()} == needed
