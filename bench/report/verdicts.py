"""The speed targets, and how each race stands against its own."""

from __future__ import annotations

from collections import defaultdict
from fnmatch import fnmatchcase
from operator import attrgetter
from typing import Callable, Iterator, NamedTuple

from results import Result

# A target that is out of reach gives way to this many times the limit's time.
NEAR_THE_LIMIT = 1.15


def given_nhwc(result: Result) -> bool:
    return result.rival.endswith("given NHWC")


def on_our_layout(result: Result) -> bool:
    return not result.is_limit and not given_nhwc(result)


def is_runtime(result: Result) -> bool:
    return result.rival in ("XNNPACK", "ONNX Runtime")


class Target(NamedTuple):
    # A pattern for the names of rows.
    work: str
    ratio: float
    # The row's own name, if this is empty.
    title: str = ""
    counts_peer: Callable[[Result], bool] = on_our_layout
    ratio_past_the_cache: float | None = None


TARGETS = [
    Target("pow", 4, "pow(x, 2.2)"),
    Target("pow clipped", 4, "clip(pow(a * x + b, 2.2), 0, 1)"),
    Target("maxpool i8 stride 1", 10),
    Target("maxpool i8 stride 1", 2, "maxpool i8 stride 1, peers given NHWC", given_nhwc),
    Target("maxpool i8 stride 2", 10),
    Target("maxpool i8 stride 2", 2, "maxpool i8 stride 2, peers given NHWC", given_nhwc),
    Target("normalise u8*", 2),
    Target("residual", 1, "relu(x * g + b + r)"),
    Target("residual", 2, "the same, against XNNPACK and ONNX Runtime", is_runtime),
    Target("add", 0.95, "x + y", ratio_past_the_cache=1.25),
    Target("relu", 0.95, "relu(x)", ratio_past_the_cache=1.25),
    Target("detector *", 2),
    Target("motion gate", 2),
    Target("vibration", 2),
    # No peer uses a socket, so the limit stands in: at most 1.25 times the echo's time.
    Target("tiny request", 0.8, "tiny request, against a bare echo", attrgetter("is_limit")),
]


class Mode(NamedTuple):
    isa: str
    fresh: bool
    spare_core: bool


class Verdict(NamedTuple):
    title: str
    target: float
    # The fastest of each kind.
    peer: Result
    limit: Result

    @property
    def mode(self) -> Mode:
        return Mode(self.peer.isa, self.peer.fresh, self.peer.spare_core)

    @property
    def word(self) -> str:
        if self.peer.ratio >= self.target:
            return "met"
        if self.limit is not self.peer and self.limit.ratio * NEAR_THE_LIMIT >= 1:
            return "at the limit"
        return "missed"


def races(results: list[Result]) -> list[list[Result]]:
    """A rival's later result replaces its earlier one, so a spoilt race can be run again."""
    rivals: dict[object, dict[str, Result]] = defaultdict(dict)
    for result in results:
        race = (result.work, result.input, result.threads, result.isa, result.fresh,
                result.spare_core)
        rivals[race][result.rival] = result
    return [list(race.values()) for race in rivals.values()]


def verdicts(results: list[Result], cache_bytes: int) -> Iterator[Verdict]:
    by_ratio = attrgetter("ratio")
    for target in TARGETS:
        for race in races([each for each in results if fnmatchcase(each.work, target.work)]):
            limits = [each for each in race if each.is_limit]
            peers = [each for each in race if target.counts_peer(each)]
            if not peers:
                continue
            ratio = target.ratio
            if race[0].size_bytes > cache_bytes:
                ratio = target.ratio_past_the_cache or ratio
            yield Verdict(target.title or race[0].work, ratio, min(peers, key=by_ratio),
                          min(limits, key=by_ratio))
