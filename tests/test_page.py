"""The service's page in Chromium, with a Redis worker and the store in S3, and the viewer that `synth preview` writes.

The tests of the page tell one story, in order, since each step is too slow to repeat.
"""

import json
import random
import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from pycocotools import mask as coco_mask

import synth
from synth.pipeline.job import load_job

from .farm import READ_TOKEN, TOKEN, Farm
from .helpers import SECRET, SMALL, holds, load, save, tracks
from .networks import save_tiny

HOSTILE = '<img src=x onerror="document.title=1">'
WALK, STATIC, RUN = f"{HOSTILE} {SECRET}.c3d", f"{SECRET} static.c3d", f"{SECRET}_run.c3d"
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


def watched(browser, allowed):
    """A tab that must have no script error, and fetch from nowhere else."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 860}), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("request", lambda each: each.url.startswith((allowed, "data:", "blob:")) or faults.append(each.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with Farm(tmp_path_factory.mktemp("page")) as farm:
        farm.s3 = farm.start_s3()
        for name in "redis", "worker", "api":
            farm.start(name)
        yield farm


@pytest.fixture(scope="module")
def page(browser, farm):
    yield from watched(browser, farm.url)


@pytest.fixture
def offline(browser):
    yield from watched(browser, "file:")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).last.click()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def choose(page, label, files):
    named = [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    page.get_by_label(label, exact=True).last.set_input_files(named)


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value


def row(page, name):
    return page.locator(".recordings li", has=page.get_by_role("button", name=name, exact=True))


def dataset_job(farm):
    (job,) = (job for job in farm.client.jobs() if job["kind"] == "dataset")
    return job


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_viewport_size({"width": 1280, "height": 860})


def test_the_library_keeps_recordings_and_pairs_a_static_trial_that_comes_later(farm, page, samples, tmp_path):
    page.goto(farm.url)
    sign_in(page, "wrong")
    expect(page.locator("#refusal")).to_contain_text("does not know that token")
    sign_in(page, TOKEN)
    follow(page, "Recordings")
    choose(page, "Choose files", {WALK: samples["walk"].read_bytes(), "notes.c3d": b"not a recording"})
    expect(page.get_by_text("notes.c3d is not a C3D file")).to_be_visible()
    expect(row(page, WALK).locator(".badge")).to_have_text("good")

    markers, rate = tracks(samples["walk"])
    standing = {label: np.repeat(track[:1], 20, 0) for label, track in markers.items()}
    choose(page, "Choose files", {STATIC: save(tmp_path / "static.c3d", standing, rate).read_bytes()})
    expect(row(page, WALK)).to_contain_text(f"static trial {STATIC}")
    press(page, "Assign a subject")
    page.get_by_label("Subject").last.fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(row(page, WALK)).to_contain_text(f"subject {HOSTILE}")

    press(page, STATIC)
    expect(page.locator("img.fit")).to_be_visible()
    page.get_by_text("Marker map", exact=True).click()
    page.get_by_label("Place of LFHD").fill("forehead left")
    press(page, "Save")
    expect(page.locator("dialog .notice.bad:visible")).to_contain_text("names no known place")
    page.get_by_label("Place of LFHD").fill("ignore")
    page.locator("dialog").get_by_label("Split").select_option("train")
    press(page, "Save")
    expect(page.locator("dialog tr", has_text="LFHD")).to_contain_text("ignored")
    page.reload()
    expect(row(page, STATIC)).to_contain_text("marker map")
    assert_fits_a_phone(page)
    assert [each["verdict"] for each in farm.client.recordings() if each["static"]] == ["good"]


def test_the_form_shows_samples_saves_and_loads_and_starts_one_job_with_every_file(farm, page, samples, tmp_path):
    follow(page, "New dataset")
    for name, value in {"name": HOSTILE, "count": "6"}.items():
        page.fill(f"[name={name}]", value)
    for place, side in enumerate(SMALL, 1):
        page.get_by_label(f"Size {place}", exact=True).fill(str(side))
    page.select_option("[name=quality]", "draft")
    page.evaluate("for (const each of document.querySelectorAll('.section')) each.open = true")
    for name, value in {"occluder": "0", "train": "0.5", "val": "0.5", "test": "", "footwear.barefoot": "0.5"}.items():
        page.fill(f"[name='{name}']", value)
    page.get_by_label("amodal").check()
    for share in page.locator(".section", has_text="Upside down").locator("[type=number]").all():
        share.clear()
    press(page, "Show samples")
    expect(page.locator("aside .notice.bad")).to_contain_text("footwear: the shares must add up to 1")
    page.fill("[name='footwear.barefoot']", "1")
    expect(page.locator("aside .notice.bad")).to_be_hidden()
    press(page, "Show samples")
    expect(page.locator(".samples img")).to_have_count(8)
    expect(page.locator(".estimate")).to_contain_text(re.compile(r"About \d+ .* for 6 images.*on 1 worker"))
    assert_fits_a_phone(page)

    saved = downloaded(page, "Save as a job file").path().read_bytes()
    for name in WALK, STATIC:
        (tmp_path / name).touch()
    (tmp_path / "job.yaml").write_bytes(saved)
    local = load_job(tmp_path / "job.yaml")
    page.reload()
    assert page.input_value("[name=seed]") != str(local.seed)
    choose(page, "Load a job file", {"job.yaml": saved})
    expect(page.locator("[name=name]")).to_have_value(HOSTILE)

    held = []
    page.route("**/recordings?*", lambda route: held.append(route))
    choose(page, "Choose files", {RUN: samples["run"].read_bytes()})
    render = page.get_by_role("button", name="Render", exact=True)
    expect(render).to_be_disabled()
    render.click(force=True)
    page.unroute("**/recordings?*")
    expect(render).to_be_enabled()
    render.dblclick()
    expect(page.locator("main h1")).to_have_text(HOSTILE)
    submitted = farm.request(f"/jobs/{dataset_job(farm)['id']}/submitted").json()
    assert len(submitted["recordings"]) == 3
    assert {key: submitted[key] for key in local.settings()} == local.settings()
    assert (local.hard_cases.occluder, local.people.footwear, local.truth) == (0, {"barefoot": 1}, ["amodal"])
    assert local.hard_cases.group > 0
    assert not local.poses.beyond_recordings


def test_a_dataset_is_cancelled_resumed_extended_viewed_and_downloaded(farm, page):
    press(page, "Cancel")
    press(page, "Resume")
    expect(page.locator(".summary .badge")).to_have_text("finished")
    follow(page, "Extend")
    page.fill("[name=count]", "8")
    press(page, "Extend")
    expect(page.locator(".tile")).to_have_count(8)
    expect(page.locator(".summary .badge")).to_have_text("finished")
    page.reload()
    page.locator(".tile").first.click()
    page.locator(".closeup").get_by_label("Skeleton", exact=True).select_option("halpe26")
    expect(page.locator(".closeup table").first.locator("tbody tr")).to_have_count(26)
    page.keyboard.press("Escape")
    assert_fits_a_phone(page)
    follow(page, "Card")
    expect(page.locator(".readme")).to_contain_text("8 rendered images")
    follow(page, "Coverage")
    expect(page.locator(".plots img")).not_to_have_js_property("naturalWidth", 0)

    page.get_by_label("Format").select_option("yolo")
    page.route("**/archive?*", lambda route: route.fulfill(status=429, json={"detail": "Too many exports."}), times=1)
    press(page, "Download")
    expect(page.get_by_text("Too many exports.")).to_be_visible()
    download = downloaded(page, "Download")
    expect(page.get_by_text("Too many exports.")).to_be_hidden()
    top = download.suggested_filename.removesuffix(".tar")
    with tarfile.open(download.path()) as archive:
        assert f"{top}/data.yaml" in archive.getnames()
        assert sum(name.startswith(f"{top}/images/") for name in archive.getnames()) == 8
    assert top.endswith(f"{dataset_job(farm)['id']}-yolo-coco-keep")


def test_a_model_is_trained_and_the_read_only_token_gets_it_without_a_name(farm, page, tmp_path):
    for file in Path(save_tiny("resnet", tmp_path / "tiny")).iterdir():
        farm.s3.upload_file(file, "bucket", f"synth/starting-models/tiny/{file.name}")
    follow(page, "Train a model")
    page.select_option("[name=start]", "tiny")
    for name, value in {"name": "First", "epochs": "2", "batch": "2"}.items():
        page.fill(f"[name={name}]", value)
    press(page, "Train")
    expect(page.locator("main h1")).to_have_text("First")
    with pytest.raises(synth.SynthError, match=r"\(First\) is using it"):
        farm.client.delete(dataset_job(farm)["id"])
    training = page.url.rpartition("/")[2]
    farm.reaches(training, 300, state="finished")
    expect(page.locator(".chart").first.locator("circle")).to_have_count(2)

    press(page, "Sign out")
    sign_in(page, READ_TOKEN)
    with tarfile.open(downloaded(page, "Download").path()) as archive:
        assert f"first-{training}-model/model.onnx" in archive.getnames()
    follow(page, HOSTILE)
    expect(page.locator(".tile")).to_have_count(8)
    assert SECRET not in page.content()
    assert not {"Recordings", "Delete", "Messages"} & set(page.locator("a, button").all_inner_texts())
    model = synth.Client(farm.url, READ_TOKEN).download(training, tmp_path / "model")
    assert holds(model, SECRET) == []
    assert json.loads((model / "report.json").read_text())["losses"] == farm.client.curves(training)["losses"]
    assert "'/path/to/model/model.onnx'" in (model / "pose2sim.toml").read_text()


def test_errors_go_when_they_are_over_and_deleting_leaves_nothing(farm, page):
    page.route("**/*", lambda route: route.abort())
    press(page, "Download")
    expect(page.locator("main").get_by_text("does not answer")).to_be_visible()
    page.mouse.wheel(0, 2000)
    expect(page.locator("#outage")).to_be_in_viewport()
    page.unroute("**/*")
    expect(page.get_by_text("does not answer")).to_have_count(0)
    page.evaluate("sessionStorage.setItem('token', 'revoked')")
    expect(page.locator("#refusal")).to_contain_text("stopped working")
    sign_in(page, TOKEN)

    press(page, "Delete")
    expect(page.locator("dialog[open] h2")).to_have_text(f"Delete “{HOSTILE}”?")
    press(page, "Delete")
    expect(page.get_by_text("There are no datasets yet.")).to_be_visible()
    follow(page, "Recordings")
    page.get_by_label("0 of 3 selected").check()
    press(page, "Delete")
    press(page, "Delete")
    expect(page.locator(".recordings li")).to_have_count(0)
    farm.client.delete(farm.client.jobs()[0]["id"])
    left = {each["Key"].split("/")[1] for each in farm.s3.list_objects_v2(Bucket="bucket")["Contents"]}
    assert left == {"store.json", "last-deletion", "starting-models"}
    follow(page, "API")
    expect(page.get_by_text("/trainings")).to_be_visible()


def test_the_viewers_filters_and_marks_agree_with_the_annotations(offline, dataset, tmp_path):
    offline.goto(synth.preview(dataset, tmp_path / "sheet", count=20)[1].as_uri())
    files = {split: load(dataset, split=split) for split in ("train", "val", "test")}
    names = files["train"]["categories"][0]["keypoints"]
    people = [each | {"split": split} for split, file in files.items() for each in file["annotations"]]
    draw = random.Random(0)
    for person in draw.sample(people, 6):
        joint, subject = draw.randrange(17), person["source"]["subject"]
        cause = person["occlusion"][joint]
        hidden = [each for each in people if each["occlusion"][joint] == cause]
        offline.get_by_label("Joint").select_option(names[joint])
        offline.get_by_label("Subject").select_option(label="any")
        count = len({each["image_id"] for each in hidden})
        offline.get_by_label("Cause").select_option(label=f"{cause} ({count})")
        ids = sorted({each["image_id"] for each in hidden if each["source"]["subject"] == subject})
        offline.get_by_label("Subject").select_option(label=f"{subject} ({len(ids)})")
        expect(offline.locator(".tile span")).to_have_text([re.compile(f"^Image {each} ") for each in ids])
        offline.get_by_label("Subject").select_option(label="any")
    press(offline, "Clear the filters")

    offline.locator(".tile").first.press("Enter")
    large = offline.locator(".closeup")
    large.get_by_label("Masks").check()
    offline.keyboard.press("ArrowRight")
    expect(large.locator("h2")).to_contain_text("Image 2")
    shown = [each for each in people if each["image_id"] == 2]
    inside = """(path, [height, width]) => Array.from({length: height}, (_, y) =>
        Array.from({length: width}, (_, x) => path.isPointInFill(new DOMPoint(x, y))))"""
    for place, person in enumerate(shown):
        drawn = large.locator(".mask").nth(place).evaluate(inside, person["segmentation"]["size"])
        np.testing.assert_array_equal(drawn, coco_mask.decode(person["segmentation"]))
        cells = large.locator("table").nth(place).locator("td").all_inner_texts()
        assert [int(text[0]) for text in cells[1::4]] == person["keypoints"][2::3]
        assert cells[2::4] == person["occlusion"]
        np.testing.assert_allclose(
            [int(text[:-1]) / 100 for text in cells[3::4]], person["visible_fraction"], atol=0.0051
        )
    place, row, (x, y, v) = next(
        (place, row, point)
        for place, person in enumerate(shown)
        for row, point in enumerate(np.reshape(person["keypoints"], (-1, 3)))
        if point[2] and row
    )
    mark, picture = large.locator(f".mark[data-person='{place}'][data-name={names[row]}]"), large.locator("image")
    offline.keyboard.press("+")
    rectangle = "(node) => node.getBoundingClientRect().toJSON()"
    at, whole = mark.locator(".core").evaluate(rectangle), picture.evaluate(rectangle)
    scale = whole["width"] / shown[0]["segmentation"]["size"][1]
    centre = [
        (at[start] + at[size] / 2 - whole[start]) / scale - 0.5 for start, size in (("x", "width"), ("y", "height"))
    ]
    np.testing.assert_allclose(centre, (x, y), atol=0.05)
    key = large.locator(".legend .mark").nth(int(names[row].startswith("right")))
    colour = "(node) => getComputedStyle(node).stroke"
    assert mark.locator(".core" if v == 2 else ".rim").evaluate(colour) == key.locator(".core").evaluate(colour)


def test_a_sequence_plays_to_its_end(offline, sequences, tmp_path):
    offline.goto(synth.preview(sequences, tmp_path / "sheet", count=500)[1].as_uri())
    images = load(sequences)["images"]
    last = [image for image in images if image["sequence_id"] == images[0]["sequence_id"]][-1]
    offline.locator(".tile").first.click()
    press(offline, "Play")
    expect(offline.locator(".closeup h2")).to_contain_text(f"frame {last['frame_index']}, {last['time']:.2f} s")
    expect(offline.get_by_role("button", name="Play")).to_be_visible()
    assert last["frame_index"] > 3
