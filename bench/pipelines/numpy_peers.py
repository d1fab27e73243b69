"""The detector-output and vibration pipelines in NumPy, with large arrays allocated beforehand."""

from __future__ import annotations

import functools

import numpy as np

from libraries.work import aligned_empty
from tensord import Array


class DetectorOutput:
    """Stays in 8 bits until the threshold, and decodes only the boxes that pass."""

    def __init__(self, head: Array, quantisation: tuple[float, int], frame_size: tuple[int, int],
                 side: int, threshold: float) -> None:
        self.boxes, self.scores = head[:4], head[4:]
        self.best = np.empty_like(self.scores[0])

        scale, zero_point = quantisation
        levels = np.arange(256).astype(np.int8)
        self.dequantised = (levels.astype(np.float32) - zero_point) * np.float32(scale)
        self.least_level = levels[self.dequantised > threshold].min()
        zoom = max(frame_size) / side
        corners = [[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]]
        self.to_corners = np.array(corners, np.float32) * np.float32(side * zoom)
        border = [(side - round(length / zoom)) // 2 * zoom for length in frame_size]
        self.border = np.array(border * 2, np.float32)
        self.limit = np.array(frame_size * 2, np.float32)

    def __call__(self) -> tuple[Array, Array, Array]:
        np.maximum.reduce(self.scores, out=self.best)
        (kept,) = (self.best >= self.least_level).nonzero()
        boxes = self.dequantised.take(self.boxes.take(kept, 1)).T @ self.to_corners
        boxes -= self.border
        np.minimum(np.maximum(boxes, 0, out=boxes), self.limit, out=boxes)
        return boxes, self.dequantised.take(self.best[kept]), self.labels(kept)

    def labels(self, kept: Array) -> Array:
        labels: Array = self.scores.take(kept, 1).argmax(0)
        return labels


class DetectorOutputLabellingAll(DetectorOutput):
    """Finds every box's class, not only those of the boxes that pass.

    `argmax` across rows is slow, so it takes the highest of the falling ranks of the classes that
    tie for best.
    """

    @functools.cached_property
    def ranks(self) -> Array:
        falling = (255 - np.arange(len(self.scores))).astype(np.uint8)
        return np.broadcast_to(falling[:, None], self.scores.shape).copy()

    @functools.cached_property
    def ties(self) -> Array:
        return aligned_empty(self.scores.shape, np.uint8)

    def labels(self, kept: Array) -> Array:
        np.equal(self.scores, self.best, out=self.ties.view(bool))
        np.multiply(self.ties, self.ranks, out=self.ties)
        labels: Array = ~np.maximum.reduce(self.ties)[kept]
        return labels


def features(power: Array, fourth: Array, top: Array, gain: Array) -> dict[str, Array]:
    """From the mean square, the mean fourth power and the largest square, all about the mean.

    The offset goes with the mean, and only the features are calibrated, not the samples.
    """
    rms, peak = np.sqrt(power), np.sqrt(top)
    return {"rms": rms * gain, "peak": peak * gain, "crest": peak / rms,
            "kurtosis": fourth / (power * power), "dbfs": 20 * np.log10(rms / 32768)}


class VibrationByRows:
    """Works on one contiguous row for each channel. It is the faster without a tuned BLAS."""

    def __init__(self, samples: Array, gain: list[float]) -> None:
        self.channels = samples.T
        self.gain = np.array(gain, np.float32)
        self.rows = aligned_empty(self.channels.shape, np.float32)

    def __call__(self) -> dict[str, Array]:
        rows, count = self.rows, self.rows.shape[1]
        np.copyto(rows, self.channels)
        rows -= (np.einsum("ij->i", rows) / count)[:, None]
        rows *= rows
        fourth = (rows[:, None] @ rows[..., None]).ravel() / count
        return features(np.einsum("ij->i", rows) / count, fourth, np.maximum.reduce(rows, 1),
                        self.gain)


class VibrationInterleaved:
    """Spares the transpose. It adds up long rows of whole samples with BLAS, and then folds one."""

    SAMPLES_A_ROW = 1600

    def __init__(self, samples: Array, gain: list[float]) -> None:
        self.channels = samples.shape[1]
        self.samples = samples.reshape(-1, self.SAMPLES_A_ROW * self.channels)
        self.gain = np.array(gain, np.float32)
        self.rows = aligned_empty(self.samples.shape, np.float32)
        self.weights = np.full(len(self.rows), 1 / len(samples), np.float32)
        self.fold = np.tile(np.eye(self.channels, dtype=np.float32), self.SAMPLES_A_ROW)

    def mean(self) -> Array:
        mean: Array = self.fold @ (self.weights @ self.rows)
        return mean

    def __call__(self) -> dict[str, Array]:
        rows = self.rows
        np.copyto(rows, self.samples)
        rows -= self.mean() @ self.fold
        rows *= rows
        power = self.mean()
        top = np.maximum.reduce(self.fold * np.maximum.reduce(rows), 1)
        rows *= rows
        return features(power, self.mean(), top, self.gain)
