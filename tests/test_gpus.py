"""No GPU is needed: stand-ins for finding cards and for rendering run in the pool's real processes."""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import AuthenticationError

import numpy as np
import pytest

from synth import SynthError
from synth.render import cycles
from synth.render.cycles import Card
from synth.render.gpus import PROCESSES_PER_CARD, GpuPool
from synth.render.renderer import Renderer
from synth.scene.posing import pose_people

from .helpers import scene_sampler

CARDS = [Card("CUDA", "first", "Stand-in A"), Card("CUDA", "second", "Stand-in B")]


def found(cards):
    return partial(dict.get, dict.fromkeys(("auto", "cuda"), cards))


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    (tmp_path / "stand_ins.py").write_text(
        "import os, time\n"
        "def who(frame, card):\n"
        "    time.sleep(0.05)\n"
        "    return frame, card.id, os.getpid()\n"
        "def first_is_full(frame, card):\n"
        "    if card.id == 'first':\n"
        "        raise RuntimeError('out of GPU memory')\n"
        "    return card.id\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return __import__("stand_ins")


def test_sixteen_workers_share_a_few_processes_on_each_card_and_each_gets_its_own_frame(stand_ins):
    with GpuPool("auto", found(CARDS), stand_ins.who) as pool, ThreadPoolExecutor(16) as workers:
        assert pool.describe("high") == "Stand-in A (CUDA), Stand-in B (CUDA)"
        answers = list(workers.map(pool.link.render, range(32)))
        with pytest.raises(AuthenticationError):
            replace(pool.link, key=b"wrong").render(0)
    assert [frame for frame, *_ in answers] == list(range(32))
    processes = defaultdict(set)
    for _, card, pid in answers:
        processes[card].add(pid)
    assert [len(processes[card.id]) for card in CARDS] == [PROCESSES_PER_CARD] * 2
    assert not processes["first"] & processes["second"]
    assert not any(os.path.lexists(f"/proc/{pid}") for *_, pid in answers)


def test_a_card_that_fails_is_left_with_a_message_and_no_frame_is_lost(stand_ins, caplog):
    with GpuPool("cuda", found(CARDS), stand_ins.first_is_full) as pool:
        assert [pool.link.render(frame) for frame in range(4)] == ["second"] * 4
    assert "Stand-in A failed" in caplog.text
    assert "out of GPU memory" in caplog.text


def test_when_no_card_works_the_cpu_renders_and_says_so(stand_ins, sources, caplog):
    shot = scene_sampler(sources["walk"], size=(96, 72)).shot(0)
    with GpuPool("cuda", found(CARDS[:1]), stand_ins.first_is_full) as pool:
        image = Renderer(pool.link).radiance(shot, pose_people(shot))[0]
    assert "goes on with the CPU" in caplog.text
    assert np.array_equal(image, Renderer().radiance(shot, pose_people(shot))[0])


def test_a_whole_frame_that_is_sent_to_a_card_comes_back_as_cycles_renders_it(sources):
    shot = scene_sampler(sources["walk"], size=(64, 64)).shot(0)
    with GpuPool("auto", found([None]), cycles.path_trace) as pool:  # to `path_trace`, no card means the CPU
        sent = Renderer(pool.link).radiance(shot, pose_people(shot), "high")[0]
    here = Renderer().radiance(shot, pose_people(shot), "high")[0]
    assert np.abs(sent - here).mean() < 0.02 * here.mean()


def test_auto_looks_for_no_card_until_the_high_quality_needs_one(caplog):
    caplog.set_level("INFO", "synth")
    with GpuPool("auto") as pool:
        assert (pool.describe("standard"), caplog.text) == ("CPU", "")
        if pool.describe("high") == "CPU":
            assert "finds no GPU" in caplog.text
            assert pool.link.render(None) is None


def test_a_named_device_that_is_absent_is_an_error():
    with pytest.raises(SynthError, match="no metal device"):
        GpuPool("metal")
