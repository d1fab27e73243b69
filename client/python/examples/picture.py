"""Writes a picture of a camera frame beside the detector input that the daemon makes from it."""

from __future__ import annotations

import argparse

import numpy as np
from PIL import Image, ImageDraw  # type: ignore[import]

import tensord
from detector_input import MEAN, STD, detector_input

WIDTH, HEIGHT = 1920, 1080
PITCH, ROWS = 2048, 1088
REGION = (520, 420, 1000, 560)
SIDE = 640


def street_scene() -> Image.Image:
    scene = Image.new("RGB", (WIDTH, HEIGHT), "skyblue")
    draw = ImageDraw.Draw(scene)
    draw.ellipse((1580, 90, 1780, 290), "gold")
    draw.ellipse((-400, 430, 1100, 1200), "seagreen")
    draw.ellipse((800, 500, 2400, 1200), "olivedrab")
    draw.rectangle((0, 760, WIDTH, HEIGHT), "darkslategray")
    for left in range(40, WIDTH, 240):
        draw.rectangle((left, 930, left + 130, 946), "white")
    draw.polygon([(820, 700), (910, 570), (1150, 570), (1260, 700)], "crimson")
    draw.polygon([(865, 690), (925, 595), (1138, 595), (1215, 690)], "lightcyan")
    draw.rounded_rectangle((680, 690, 1380, 830), 40, "crimson")
    for left in (780, 1160):
        draw.ellipse((left, 765, left + 130, 895), "silver", "black", 32)
    return scene


def as_nv12(td: tensord.Client, scene: Image.Image) -> tensord.Array:
    """The scene as a decoder would deliver it."""
    full_range = np.asarray(scene.convert("YCbCr"))
    frame = td.zeros((ROWS * 3 // 2, PITCH), "u8")
    pairs = frame[ROWS:].reshape(ROWS // 2, PITCH // 2, 2)
    td.run("u8(16 + x * (219 / 255))", x=full_range[..., 0], out=frame[:HEIGHT, :WIDTH])
    td.run("u8(128 + (x - 128) * (224 / 255))", x=full_range[::2, ::2, 1:],
           out=pairs[:HEIGHT // 2, :WIDTH // 2])
    return frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the PNG file to write")
    output = parser.parse_args().output

    scene = street_scene()
    with tensord.connect(name="picture") as td:
        planar = detector_input(td, as_nv12(td, scene), REGION, SIDE)
        visible = td.run("u8((transpose(x, [1, 2, 0]) * std + mean) * 255)",
                         x=planar, mean=MEAN, std=STD)

    left, top, width, height = REGION
    ImageDraw.Draw(scene).rectangle((left, top, left + width, top + height), None, "yellow", 6)
    scene.thumbnail((WIDTH, SIDE))
    picture = Image.new("RGB", (scene.width + 16 + SIDE, SIDE), "white")
    picture.paste(scene)
    picture.paste(Image.fromarray(visible), (scene.width + 16, 0))
    picture.save(output, "PNG")
    print(f"{output}: a 1080p NV12 frame, and its marked region as a {SIDE}x{SIDE} detector input")


if __name__ == "__main__":
    main()
