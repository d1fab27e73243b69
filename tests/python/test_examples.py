"""The example pipelines, against the same jobs done with OpenCV and NumPy."""

import importlib

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from .scripts import PACKAGE, SOURCE, python

EXAMPLES = PACKAGE / "examples"
PIPELINES = ["detector_input", "motion_gate", "detector_output", "vibration"]


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_detector_input(td, example, rng):
    pipeline = example("detector_input")
    frame = td.array(rng.integers(256, size=(1632, 2048), dtype=np.uint8))
    rgb = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12)
    for region, (height, width), (top, left) in [
        ((0, 0, 1920, 1080), (360, 640), (140, 0)),
        ((101, 33, 481, 720), (640, 428), (0, 106)),
        ((140, 200, 481, 720), (640, 428), (0, 106)),
        ((1719, 981, 201, 99), (315, 640), (162, 0)),
    ]:
        x, y, w, h = region
        boxed = np.full((640, 640, 3), 114.0)
        boxed[top:top + height, left:left + width] = cv2.resize(rgb[y:y + h, x:x + w],
                                                                (width, height))
        planar = pipeline.detector_input(td, frame, region)
        levels = (planar.transpose(1, 2, 0) * pipeline.STD + pipeline.MEAN) * 255
        # The conversion and the resize may each be a level from OpenCV's.
        assert_allclose(levels, boxed, atol=2.001)
        assert abs(levels - boxed).mean() < 0.3

        quantised = pipeline.detector_input(td, frame, region, quantisation=(0.0187, -14))
        assert quantised.dtype == np.int8
        assert_array_equal(quantised, np.rint(planar / np.float32(0.0187) - 14).clip(-128, 127))


def test_motion_gate(td, example, rng):
    gate = example("motion_gate").MotionGate(td)
    luma = td.empty((1632, 2048), "u8")[:1080, :1920]
    background, counts = None, []
    for step in range(5):
        luma[:] = rng.integers(70, 110, luma.shape, np.uint8)
        if step >= 2:
            luma[401:600, 150 * step:150 * step + 123] = 220
        counts.append(gate.update(luma))

        small = cv2.resize(luma, (480, 270), interpolation=cv2.INTER_AREA)
        smooth = cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0)
        background = smooth.copy() if background is None else background
        change = cv2.absdiff(smooth, background)
        cv2.accumulateWeighted(smooth, background, 0.05)
        # The shrunken frame, and so the background, may each be a level from OpenCV's.
        surely, maybe = (cv2.dilate((change > limit).astype(np.uint8), None) for limit in (27, 23))
        assert (surely <= gate.mask).all() and (gate.mask <= maybe).all()
        assert counts[-1] == gate.mask.sum()
        assert_allclose(gate.background, background, atol=1.001)
    assert counts[:2] == [0, 0] and min(counts[2:]) > 1500


def test_detector_output(td, example, rng):
    head = td.array(rng.integers(-128, -70, (84, 8400), np.int8))
    head[:4] = rng.integers(-128, 128, (4, 8400))
    head[rng.integers(4, 84, 300), rng.integers(8400, size=300)] = rng.integers(-80, 128, 300)
    boxes, scores, labels = example("detector_output").Decoder(
        td, head, (1 / 255, -128), (1920, 1080)).detections()

    real = (head.T + 128.0) / 255
    kept = real[real[:, 4:].max(1) > 0.25]
    x, y, w, h = kept[:, :4].T * 640
    corners = np.stack([x - w / 2, y - h / 2 - 140, x + w / 2, y + h / 2 - 140], 1) * 3
    assert 200 < len(kept) < 300
    assert_array_equal(labels, kept[:, 4:].argmax(1))
    assert_allclose(scores, kept[:, 4:].max(1), rtol=1e-6)
    assert_allclose(boxes, corners.clip(0, [1920, 1080, 1920, 1080]), atol=1e-3)


def test_detector_output_makes_room_for_every_box(td, example):
    head = td.array(np.full((6, 1024), -128, np.int8))
    decoder = example("detector_output").Decoder(td, head, (1 / 255, -128), (640, 640))
    assert len(decoder.detections()[0]) == 0
    head[5, 10:13] = 0
    assert list(decoder.detections()[2]) == [1, 1, 1]
    head[4] = -1
    assert list(decoder.detections()[2]) == [0] * 10 + [1] * 3 + [0] * 1011


@pytest.mark.parametrize("count", [1000, 100_003])
def test_vibration(td, example, rng, count):
    samples = td.array(rng.normal([0, -900, 16000], [6000, 30, 500], (count, 3)).clip(
        -32768, 32767).astype(np.int16))
    offset, gain = [12, -7, 2048], [0.001, 0.002, 0.0005]
    features = example("vibration").monitor(td, samples, offset, gain)()

    signal = (samples - np.array(offset)) * gain
    ac = signal - signal.mean(0)
    rms, peak = signal.std(0), abs(ac).max(0)
    expected = {"rms": rms, "peak": peak, "crest": peak / rms, "kurtosis": (ac**4).mean(0) / rms**4,
                "dbfs": 20 * np.log10(samples.std(0) / 32768), "dc": signal.mean(0)}
    assert features.keys() == expected.keys()
    for name, values in expected.items():
        assert_allclose(features[name], values, rtol=1e-4, err_msg=name)


@pytest.mark.parametrize("name, printed", zip(PIPELINES, [
    "whole frame: float32 (3, 640, 640)", "frame 2: 0 pixels moved", "class 16, score 0.89",
    "kurtosis     1.50     1.50"]))
def test_examples_run_as_scripts(daemon, tmp_path, name, printed):
    assert printed in python(daemon, tmp_path, EXAMPLES / f"{name}.py")


@pytest.mark.parametrize("name", PIPELINES)
def test_the_recipes_show_the_examples_programs(example, name):
    assert f"```{example(name).PROGRAM}```" in (SOURCE / "docs" / "recipes.md").read_text()


def test_the_picture_shows_the_car_in_both_halves(daemon, tmp_path):
    python(daemon, tmp_path, EXAMPLES / "picture.py", "picture.png")
    picture = cv2.imread(str(tmp_path / "picture.png"))[..., ::-1].astype(int)
    frame, result = picture[:, :-640], picture[:, -640:]
    crimson = [220, 20, 60]
    assert_allclose(frame[430, 610], crimson, atol=3)
    assert_allclose(result[340, 320], crimson, atol=3)
    assert (result[:140] == 114).all()
