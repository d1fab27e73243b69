"""Condition-monitoring features for each axis of an accelerometer, or channel of a microphone."""

from __future__ import annotations

import numpy as np

import tensord

PROGRAM = """
signal = (samples - offset) * gain
ac = signal - mean(signal, axis=0)
energy = ac * ac
power = mean(energy, axis=0)
rms = sqrt(power)
peak = amax(abs(ac), axis=0)
crest = peak / rms
kurtosis = mean(energy * energy, axis=0) / (power * power)
dbfs = 20 * log10(rms / (32768 * gain))
"""
FEATURES = ("rms", "peak", "crest", "kurtosis", "dbfs")


def features(td: tensord.Client, samples: tensord.Array, offset: list[float],
             gain: list[float]) -> dict[str, tensord.Array]:
    """One value a channel for each feature, from i16 `[N, channels]`."""
    return td.run(PROGRAM, out=dict.fromkeys(FEATURES), samples=samples, offset=offset, gain=gain)


def main() -> None:
    with tensord.connect(name="vibration") as td:
        seconds = np.arange(25_600)[:, None] / 25_600
        samples = td.empty((len(seconds), 3), "i16")
        samples[:] = [4000, 2000, 500] * np.sin(2 * np.pi * 50 * seconds)
        samples[::640, 2] += 6000  # A damaged bearing knocks.
        for name, values in features(td, samples, [12, -7, 2048], [1 / 2048] * 3).items():
            print(f"{name:>8}", *(f"{value:8.2f}" for value in values))


if __name__ == "__main__":
    main()
