"""Runs one case: checks the result against each peer's, and times it against the fastest.

Noise only ever adds time, so each side is given its best. The sides take turns, and a case that
looks like a loss gets more turns before it is called one.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import math
import pathlib
import time
from typing import Any, Callable

import cv2
import numpy as np

import tensord

from .case import INPUT_NAMES, Case
from .operands import Arena, Array

# The most runs in each turn. A last-level cache can take six to fill with one side's data.
TURNS = (3, 10, 10)
MOST_TURN_SECONDS = 0.01
CLEAR_WIN = 1.5
# A peer whose first run takes this many times another's, and is long, is not timed again.
HOPELESS = 3
LONG_SECONDS = 0.001
# Of a result that may differ in its last bits, about this many elements are compared.
COMPARED_ELEMENTS = 50_000


class WrongResult(Exception):
    pass


@dataclasses.dataclass(frozen=True)
class Result:
    case: Case
    seconds: float
    peer: str
    peer_seconds: float
    # For a loss: the ratio when the peer, too, makes a request, of one element, with each call.
    ratio_past_the_socket: float | None
    # Of the inputs and the output.
    tensor_bytes: int
    # The daemon's own memory, afterwards. It keeps a run's scratch for the next.
    private_bytes: int

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def agree(ours: Array, theirs: Any, tolerance: float) -> bool:
    theirs = np.asarray(theirs)
    if ours.shape != theirs.shape:
        return False
    if tolerance == 0:
        return np.array_equal(ours, theirs) or np.array_equal(ours, theirs, equal_nan=True)
    step = ours.size // COMPARED_ELEMENTS | 1
    relative = tolerance if ours.dtype == np.float32 else 0
    return np.allclose(ours.ravel()[::step].astype(np.float64), theirs.ravel()[::step], relative,
                       tolerance, equal_nan=True)


class Bench:
    """Each side has its own copy of the data, in the memory that its users would have."""

    def __init__(self, td: tensord.Client, pid: int, cpu_time: bool) -> None:
        self._td = td
        self._round_trip = td.prepare("x", x=td.zeros(1))
        self._status = pathlib.Path(f"/proc/{pid}/status")
        self._shared = [Arena(td.empty) for _ in range(len(INPUT_NAMES) + 1)]
        self._private = [Arena(np.empty) for _ in self._shared]
        # What clock_getcpuclockid() gives, which Python does not wrap.
        daemon_clock = ~pid << 3 | 2
        self._clock: Callable[[], float] = time.perf_counter
        if cpu_time:
            self._clock = lambda: time.process_time() + time.clock_gettime(daemon_clock)

    def measure(self, case: Case) -> Result:
        inputs = {name: operand.build(self._shared[index], index)
                  for index, (name, operand) in enumerate(zip(INPUT_NAMES, case.inputs))}
        dtype, shape = self._td.plan(case.program, inputs).outputs["out"]
        out = self._shared[-1].array(shape, dtype)
        ours = self._td.prepare(case.program, inputs, out=out)
        ours()
        peers = self._agreeing_peers(case, out)

        seconds = math.inf
        peer_seconds = dict.fromkeys(peers, math.inf)
        for runs in TURNS:
            seconds = min(seconds, self._turn(ours, runs))
            for name, peer in peers.items():
                peer_seconds[name] = min(peer_seconds[name], self._turn(peer, runs))
            fastest = min(peers, key=peer_seconds.__getitem__)
            if peer_seconds[fastest] > CLEAR_WIN * seconds:
                break
        tensor_bytes = sum(array.nbytes for array in (out, *inputs.values()))
        loses = peer_seconds[fastest] < seconds
        return Result(case, seconds, fastest, peer_seconds[fastest],
                      self._race_with_round_trip(ours, peers[fastest]) if loses else None,
                      tensor_bytes, self._private_bytes())

    def _race_with_round_trip(self, ours: Callable[[], Any], peer: Callable[[], Any]) -> float:
        """A switch between processes also slows the work after it, so its time cannot be added."""
        def peer_with_request() -> None:
            self._round_trip()
            peer()

        turns = [(self._turn(ours, runs), self._turn(peer_with_request, runs)) for runs in TURNS]
        our_times, their_times = zip(*turns)
        return float(min(their_times) / min(our_times))

    def _agreeing_peers(self, case: Case, ours: Array) -> dict[str, Callable[[], Any]]:
        """OpenCV does not count where it refuses a dtype, or where it drops a NaN."""
        inputs = [operand.build(self._private[i], i) for i, operand in enumerate(case.inputs)]
        out = self._private[-1].array(ours.shape, ours.dtype)
        first_runs = {}
        for name, peer in (("NumPy", case.numpy), ("OpenCV", case.opencv)):
            if peer is None:
                continue
            run = functools.partial(peer, out, *inputs)
            with contextlib.suppress(cv2.error, NotImplementedError):
                start = self._clock()
                theirs = run()
                seconds = self._clock() - start
                if agree(ours, theirs, case.tolerance):
                    first_runs[name] = seconds, run
        if not first_runs:
            raise WrongResult(f"no peer gives the same result for {case}")
        limit = max(HOPELESS * min(seconds for seconds, _ in first_runs.values()), LONG_SECONDS)
        return {name: run for name, (seconds, run) in first_runs.items() if seconds <= limit}

    def _turn(self, run: Callable[[], Any], runs: int) -> float:
        times: list[float] = []
        while len(times) < runs and sum(times) < MOST_TURN_SECONDS:
            start = self._clock()
            run()
            times.append(self._clock() - start)
        return min(times)

    def _private_bytes(self) -> int:
        lines = self._status.read_text().splitlines()
        return next(int(line.split()[1]) << 10 for line in lines if line.startswith("RssAnon:"))
