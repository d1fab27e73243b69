"""From a quantised YOLO head, i8 `[4 + classes, boxes]`, to detections in frame coordinates."""

from __future__ import annotations

from numpy.typing import ArrayLike

import tensord

# Dequantising keeps the scores in order, so only the boxes that are kept need it.
PROGRAM = """
best = amax(head[4:], axis=0)
kept = flatnonzero(best > threshold / scale + zero_point, room)
count = sum(kept >= 0)
score = (take(best, kept) - zero_point) * scale
label = argmax(take(head[4:], kept, axis=1), axis=0)
box = take(head[:4], kept, axis=1)
centre = (box[:2] - zero_point) * (scale * span) - border[:, None]
half = (box[2:] - zero_point) * (scale * span / 2)
top_left = clip(centre - half, 0, frame_size[:, None])
bottom_right = clip(centre + half, 0, frame_size[:, None])
"""
FIRST_ROOM = 128


class Decoder:
    """For a model that sees frames of `frame_size` (width, height) letterboxed to `side`, and gives
    each box's centre and size as fractions of `side`.
    """

    def __init__(self, td: tensord.Client, head: tensord.Array, quantisation: tuple[float, int],
                 frame_size: tuple[int, int], side: int = 640, threshold: float = 0.25) -> None:
        zoom = max(frame_size) / side
        self.td = td
        self.inputs: dict[str, ArrayLike] = {
            "head": head, "scale": quantisation[0], "zero_point": quantisation[1],
            "threshold": threshold, "span": max(frame_size), "frame_size": frame_size,
            "border": [(side - round(length / zoom)) // 2 * zoom for length in frame_size]}
        self.make_room(FIRST_ROOM)

    def make_room(self, room: int) -> None:
        corners = self.td.empty((4, room))
        self.boxes = corners.T
        self.decode = self.td.prepare(PROGRAM, self.inputs, room=room, out={
            "top_left": corners[:2], "bottom_right": corners[2:],
            "count": None, "score": None, "label": None})

    def detections(self) -> tuple[tensord.Array, tensord.Array, tensord.Array]:
        """What `head` holds now: rows of `[left, top, right, bottom]`, their scores and labels.

        The next call overwrites them.
        """
        results = self.decode()
        count = int(results["count"])
        if count == len(self.boxes):
            self.make_room(2 * count)
            return self.detections()
        return self.boxes[:count], results["score"][:count], results["label"][:count]


def main() -> None:
    with tensord.connect(name="detector output") as td:
        head = td.empty((84, 8400), "i8")
        decoder = Decoder(td, head, (1 / 255, -128), (1920, 1080))
        head.fill(-128)
        head[:4, 4242] = 0, 0, -96, -64
        head[4 + 16, 4242] = 100
        for box, score, label in zip(*decoder.detections()):
            print(f"class {label}, score {score:.2f}, at {box.round()}")


if __name__ == "__main__":
    main()
