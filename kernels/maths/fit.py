"""Prints coefficients.h: the tables and minimax polynomials of the functions in this folder.

All arithmetic is mpmath's, so the output is the same on every machine.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

from mpmath import mp

Real = Any
Function = Callable[[Real], Real]

GRID_POINTS = 300
# A whole number below 256 plus a multiple of this is exact in a float.
LOG_HEAD_STEP = 2.0**-16
TANH_SERIES_LIMIT = 0.625

mp.prec = 160


def rounded(x: Real, bits: int = 24) -> Real:
    with mp.workprec(bits):
        return +x


def literal(x: Real) -> str:
    return re.sub(r"\.?0*p", "p", float(rounded(x)).hex()) + "f"


def print_array(name: str, values: Sequence[Real], comment: str) -> None:
    print(f"\n/* {comment} */\nstatic const float {name}[{len(values)}] = {{")
    for start in range(0, len(values), 5):
        print("    " + " ".join(literal(x) + "," for x in values[start:start + 5]))
    print("};")


def print_split(name: str, value: Real, head_bits: int, comment: str) -> None:
    head = rounded(value, head_bits)
    print_array(name, [head, value - head], f"{comment}: a {head_bits}-bit head, and the rest.")


def alternating_peaks(errors: Sequence[Real], count: int) -> list[int]:
    """The index of the largest error in each run of one sign, less the smallest outer ones."""
    peaks = [0]
    for i, error in enumerate(errors):
        if (error < 0) != (errors[peaks[-1]] < 0):
            peaks.append(i)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(points: Sequence[tuple[Real, Real, Real]], terms: int) -> tuple[list[Real], Real]:
    """The polynomial with the least weighted error over (x, value, weight), and that error."""
    peaks = [i * (len(points) - 1) // terms for i in range(terms + 1)]
    while True:
        chosen = [points[i] for i in peaks]
        rows = [[x**j for j in range(terms)] + [(-1)**i / weight]
                for i, (x, _, weight) in enumerate(chosen)]
        series = list(mp.lu_solve(rows, [value for _, value, _ in chosen]))[:terms]
        errors = [(mp.polyval(series[::-1], x) - value) * weight for x, value, weight in points]
        previous, peaks = peaks, alternating_peaks(errors, terms + 1)
        if peaks == previous:
            return series, max(abs(error) for error in errors)


def print_series(name: str, formula: str, function: Function, weight: Function,
                 interval: tuple[Real, Real], bits: float) -> None:
    """Prints the shortest polynomial whose weighted error is below 2^-bits."""
    low, high = interval
    angles = [(i + mp.mpf(0.5)) / GRID_POINTS for i in range(GRID_POINTS)]
    grid = [(low + high) / 2 - (high - low) / 2 * mp.cospi(angle) for angle in angles]
    points = [(x, function(x), abs(weight(x))) for x in grid]
    terms, error = 1, 1
    while error > 2.0**-bits:
        terms += 1
        series, error = remez(points, terms)
    print_array(name, series, f"{formula}, on [{float(low):.4f}, {float(high):.4f}], "
                f"to 2^{float(mp.log(error, 2)):.1f}.")


def short_inverse(low: Real, high: Real) -> Real:
    """The best 1/c for which z/c - 1 is exact in a float, for every float z in [low, high]."""
    def reach(inverse: Real) -> Real:
        return max(abs(low * inverse - 1), abs(high * inverse - 1))

    candidates = [(rounded(2 / (low + high), bits), bits) for bits in range(1, 13)]
    return min((inverse for inverse, bits in candidates if reach(inverse) <= 2.0**(1 - bits)),
               key=reach)


def print_log2(size: int) -> None:
    half = mp.mpf(0.5) / size
    pieces = [(1 + (2 * i - 1) * half, 1 + (2 * i + 1) * half) for i in range(1, size)]
    inverses = [mp.one] + [short_inverse(*piece) for piece in pieces]
    pieces.insert(0, (1 - half / 2, 1 + half))
    logs = [-mp.log(inverse, 2) for inverse in inverses]
    heads = [mp.nint(log / LOG_HEAD_STEP) * LOG_HEAD_STEP for log in logs]
    print_array("log2_inverses", inverses, "1/c, for a c near 1 + i/TABLE_SIZE.")
    print_array("log2_heads", heads, "log2(c), to 16 binary places.")
    print_array("log2_tails", [log - head for log, head in zip(logs, heads)], "The rest of it.")

    ends = [z * inverse - 1 for piece, inverse in zip(pieces, inverses) for z in piece]
    interval = (min(ends), max(ends))
    print_series("log2_series", "log2(1 + r) = r P(r)", lambda r: mp.log(1 + r, 2) / r,
                 lambda r: r, interval, 27.5)
    print_series("log2_cubic_series", "log2(1 + r) = (r - r^2/2) / ln(2) + r^3 P(r)",
                 lambda r: (mp.log1p(r) - r + r * r / 2) / mp.ln2 / r**3,
                 lambda r: r * r, interval, 33.5)


def print_exponential(name: str, base: str, log_base: Real, step: Real) -> None:
    # The step is chosen from a rounded product, so it can be a little off the nearest.
    reach = 0.501 * step
    print_series(name, f"{base}^f = 1 + f P(f)", lambda f: mp.expm1(f * log_base) / f,
                 lambda f: f / mp.exp(f * log_base), (-reach, reach), 27)


def print_exp2(size: int) -> None:
    powers = [mp.mpf(2)**(mp.mpf(i) / size) for i in range(size)]
    print_array("exp2_heads", powers, "2^(i/TABLE_SIZE).")
    print_array("exp2_tails", [power / rounded(power) - 1 for power in powers],
                "What rounding took from each, as a fraction of it.")

    print_exponential("exp2_step_series", "2", mp.ln2, mp.one / size)


def print_logarithm(name: str, base: Real, slope: float) -> None:
    print_split(f"{name}_of_2", mp.log(2, base), 11, f"{name}(2)")
    print_series(f"{name}_series", f"{name}(1 + r) = {slope} r + r P(r)",
                 lambda r: mp.log(1 + r, base) / r - slope, lambda r: r / mp.log(1 + r, base),
                 (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1), 26.5)


def main() -> None:
    print("/* Printed by fit.py. Polynomials start with the constant term. */")
    print('#pragma once\n\n#include "kernels/simd/table.h"\n\n/* clang-format off */')
    print(f"\n#define TANH_SERIES_LIMIT {TANH_SERIES_LIMIT}f")
    print_split("log2_of_e", 1 / mp.ln2, 24, "log2(e)")
    print_exponential("exp_series", "e", mp.one, +mp.ln2)
    print_exponential("exp2_series", "2", mp.ln2, mp.one)
    print_logarithm("ln", mp.e, 1)
    print_logarithm("log10", 10, 0.5)
    print_series("tanh_series", "tanh(x) = x + x s P(s), where s = x^2",
                 lambda s: (mp.tanh(mp.sqrt(s)) / mp.sqrt(s) - 1) / s, lambda s: s,
                 (mp.zero, mp.mpf(TANH_SERIES_LIMIT)**2), 26)
    for bits in (3, 5):
        print(f"\n#if TABLE_BITS == {bits}")
        print_log2(2**bits)
        print_exp2(2**bits)
        print("\n#endif")


if __name__ == "__main__":
    main()
