"""Tables of results, and the checks that time and memory grow no faster than the data."""

from __future__ import annotations

import statistics
from typing import Iterable

from report.verdicts import NEAR_THE_LIMIT

from .case import Size
from .measure import Result

# Each size's results, by a number that a case keeps from size to size.
Results = dict[Size, dict[int, Result]]

# A round trip outweighs the work on anything smaller, so a loss there says nothing of the kernel.
CAMERA_PIXELS = 640 * 480
# Time for each byte may rise by this factor from one size to the next: leaving a cache costs that.
MOST_SLOWDOWN = 5
# The daemon's memory may be this much, and as much again as a case's own tensors.
FIXED_BYTES = 8 << 20


def row(result: Result) -> str:
    past = result.ratio_past_the_socket
    bracket = "" if past is None else f"({past:.2f}x)"
    return (f"{result.ratio:6.2f}x {bracket:7} {result.seconds * 1e6:8.0f} us "
            f"{result.tensor_bytes / result.seconds / 1e9:5.1f} GB/s  "
            f"{result.peer:6} {result.peer_seconds * 1e6:8.0f} us  {result.case}")


def summary_cell(results: Iterable[Result]) -> str:
    ratios = [result.ratio for result in results]
    if not ratios:
        return ""
    return f"{len(ratios)}: {statistics.median(ratios):.2f} / {min(ratios):.2f}"


def print_summary(results: Results) -> None:
    print("\nCases: median / worst speed-up over the faster of NumPy and OpenCV.\n")
    print("| Family |", " | ".join(size.name for size in results), "|")
    print("|---|" + "--:|" * len(results))
    families = dict.fromkeys(r.case.family for each in results.values() for r in each.values())
    for family in (*families, "all"):
        cells = (summary_cell(r for r in each.values() if family in (r.case.family, "all"))
                 for each in results.values())
        print(f"| {family} |", " | ".join(cells), "|")


def print_losses(results: Results) -> None:
    for size, each in results.items():
        if size.pixels >= CAMERA_PIXELS:
            losses = sorted((r for r in each.values() if r.ratio < 1), key=lambda r: r.ratio)
            print(f"\nAt {size.name}, {len(losses)} of {len(each)} cases are slower than a peer.")
            near = sum((r.ratio_past_the_socket or 0) * NEAR_THE_LIMIT >= 1 for r in losses)
            print(f"{near} of them are within {NEAR_THE_LIMIT - 1:.0%} of that peer with a round "
                  "trip added, which is the ratio in brackets.")
            for result in losses:
                print(row(result))


def time_grows_linearly(results: Results) -> bool:
    linear = True
    large = [size for size in results if size.pixels >= CAMERA_PIXELS]
    for smaller, larger in zip(large, large[1:]):
        slowdowns = {}
        for number, after in results[larger].items():
            before = results[smaller].get(number)
            if before is None:
                continue
            slowdowns[str(after.case)] = (after.seconds / after.tensor_bytes
                                          / (before.seconds / before.tensor_bytes))
        if slowdowns:
            print(f"\nFrom {smaller.name} to {larger.name}, the time for each byte changes by "
                  f"{statistics.median(slowdowns.values()):.2f}x in the median and "
                  f"{max(slowdowns.values()):.2f}x at most.")
        for case, slowdown in slowdowns.items():
            if slowdown > MOST_SLOWDOWN:
                print(f"Not linear: {slowdown:.1f}x for {case}")
                linear = False
    return linear


def memory_grows_linearly(results: Results) -> bool:
    linear = True
    print()
    for size, each in results.items():
        held = [0, *(result.private_bytes for result in each.values())]
        print(f"At {size.name}, the daemon's own memory peaks at {max(held) / 2**20:.1f} MiB.")
        for result, before in zip(each.values(), held):
            added = result.private_bytes - before
            if added > FIXED_BYTES + result.tensor_bytes:
                print(f"Not linear: {added / 2**20:.0f} MiB for {result.case}")
                linear = False
    return linear
