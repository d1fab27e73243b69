"""From a quantised YOLO head, i8 `[4 + classes, boxes]`, to detections in frame coordinates."""

from __future__ import annotations

import tensord

# Dequantising keeps the scores in order, so only each box's best needs it.
PROGRAM = """
label = argmax(head[4:], axis=0)
score = (amax(head[4:], axis=0) - zero_point) * scale
keep = score > threshold
box = (head[:4] - zero_point) * scale * side
corners = concat([box[:2] - box[2:] / 2, box[:2] + box[2:] / 2])
boxes = clip((corners - border[:, None]) * zoom, 0, limit[:, None])
"""


def detections(td: tensord.Client, head: tensord.Array, quantisation: tuple[float, int],
               frame_size: tuple[int, int], side: int = 640,
               threshold: float = 0.25) -> tuple[tensord.Array, tensord.Array, tensord.Array]:
    """Boxes as rows of `[left, top, right, bottom]`, with their scores and labels.

    The model saw a frame of `frame_size` (width, height) letterboxed to `side`, and gives each
    box's centre and size as fractions of `side`.
    """
    scale, zero_point = quantisation
    zoom = max(frame_size) / side
    border = [(side - round(length / zoom)) // 2 for length in frame_size]
    boxes, score, label, keep = td.run(
        PROGRAM, out=["boxes", "score", "label", "keep"], head=head, scale=scale,
        zero_point=zero_point, threshold=threshold, side=side, zoom=zoom, border=border * 2,
        limit=frame_size * 2)
    (kept,) = keep.view(bool).nonzero()
    return boxes[:, kept].T, score[kept], label[kept]


def main() -> None:
    with tensord.connect(name="detector output") as td:
        head = td.empty((84, 8400), "i8")
        head.fill(-128)
        head[:4, 4242] = 0, 0, -96, -64
        head[4 + 16, 4242] = 100
        for box, score, label in zip(*detections(td, head, (1 / 255, -128), (1920, 1080))):
            print(f"class {label}, score {score:.2f}, at {box.round()}")


if __name__ == "__main__":
    main()
