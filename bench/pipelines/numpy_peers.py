"""The detector-output and vibration pipelines in NumPy, with large arrays allocated beforehand."""

from __future__ import annotations

import numpy as np

from tensord import Array


class DetectorOutput:
    """Stays in 8 bits until the threshold, and finds coordinates only for the boxes that pass.

    With `labels_all`, it finds every box's class, as the daemon's program does. `argmax` across
    rows is slow, so it takes the highest of the falling ranks of the classes that tie for best.
    """

    def __init__(self, head: Array, quantisation: tuple[float, int], frame_size: tuple[int, int],
                 side: int, threshold: float, labels_all: bool) -> None:
        self.boxes, self.scores = head[:4], head[4:]
        self.labels_all = labels_all
        self.best = np.empty_like(self.scores[0])
        self.rank = np.empty(self.best.shape, np.uint8)
        self.ties = np.empty(self.scores.shape, np.uint8)
        self.ranks = np.empty_like(self.ties)
        self.ranks[...] = 255 - np.arange(len(self.scores))[:, None]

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
        if self.labels_all:
            np.equal(self.scores, self.best, out=self.ties.view(bool))
            self.ties *= self.ranks
            labels = ~np.maximum.reduce(self.ties, out=self.rank)[kept]
        else:
            labels = self.scores.take(kept, 1).argmax(0)
        boxes = self.dequantised.take(self.boxes.take(kept, 1)).T @ self.to_corners
        boxes -= self.border
        np.minimum(np.maximum(boxes, 0, out=boxes), self.limit, out=boxes)
        return boxes, self.dequantised.take(self.best[kept]), labels


class Vibration:
    """Works on one contiguous row for each channel, and calibrates the features, not the samples.

    The offset goes with the mean, and the peak is the root of the largest square.
    """

    def __init__(self, samples: Array, gain: list[float]) -> None:
        self.channels = samples.T
        self.gain = np.array(gain, np.float32)
        self.rows = np.empty(self.channels.shape, np.float32)

    def __call__(self) -> dict[str, Array]:
        rows, count = self.rows, self.rows.shape[1]
        np.copyto(rows, self.channels)
        rows -= (np.einsum("ij->i", rows) / count)[:, None]
        rows *= rows
        power = np.einsum("ij->i", rows) / count
        rms, peak = np.sqrt(power), np.sqrt(np.maximum.reduce(rows, 1))
        return {
            "rms": rms * self.gain,
            "peak": peak * self.gain,
            "crest": peak / rms,
            "kurtosis": np.einsum("ij,ij->i", rows, rows) / (count * power * power),
            "dbfs": 20 * np.log10(rms / 32768),
        }
