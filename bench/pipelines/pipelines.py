"""Times the example pipelines, through the Python client and the socket, against OpenCV and NumPy.

Each side may use the same number of threads, on that many processors. They take turns in short
rounds, so that a change in the machine's load falls on all alike; the table gives medians.
"""

from __future__ import annotations

import argparse
import contextlib
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Iterator

import cv2
import numpy as np

import tensord
from races import Contender, Race, races

CHECKED_FRAMES = 4
WARMING_FRAMES = 10
FRAMES_A_ROUND = 40


@contextlib.contextmanager
def private_daemon(command: list[str]) -> Iterator[tensord.Client]:
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "socket")
        with subprocess.Popen([*command, "--socket", path], stderr=subprocess.PIPE) as daemon:
            assert daemon.stderr
            try:
                # It logs its first line once it is listening, or to say why it is not.
                greeting = daemon.stderr.readline().decode()
                if not os.path.exists(path):
                    raise SystemExit(greeting)
                with tensord.connect(path) as td:
                    yield td
            finally:
                daemon.terminate()
                daemon.communicate()


def seconds_a_frame(contender: Contender, first: int) -> float:
    """The first frames are not timed. They bring the contender's data back into the caches and wake
    its threads, while those of the contender before stop spinning.
    """
    timed = first + WARMING_FRAMES
    for number in range(first, timed):
        contender(number)
    start = time.perf_counter()
    for number in range(timed, timed + FRAMES_A_ROUND):
        contender(number)
    return (time.perf_counter() - start) / FRAMES_A_ROUND


def run(race: Race, threads: int, seconds: float) -> str:
    """One row of the table."""
    for number in range(CHECKED_FRAMES):
        ours = race.ours(number)
        for peer in race.peers:
            race.check(ours, peer(number))

    rounds: list[list[float]] = []
    end = time.monotonic() + seconds
    while not rounds or time.monotonic() < end:
        first = CHECKED_FRAMES + len(rounds) * (WARMING_FRAMES + FRAMES_A_ROUND)
        rounds.append([seconds_a_frame(each, first) for each in (race.ours, *race.peers)])
    our_times, *peer_times = zip(*rounds)
    best = min(peer_times, key=statistics.median)
    ratio = statistics.median(theirs / ours for theirs, ours in zip(best, our_times))
    return (f"| {race.name} | {threads} | {statistics.median(our_times) * 1e6:.0f} "
            f"| {race.library} | {statistics.median(best) * 1e6:.0f} | {ratio:.2f}x |")


def print_rows(options: argparse.Namespace, threads: int) -> None:
    cv2.setNumThreads(threads)
    isa = ["--isa", options.isa] if options.isa else []
    with private_daemon([options.daemon, "--threads", str(threads), *isa]) as td:
        for race in races(td):
            if options.only.lower() in race.name.lower():
                print(run(race, threads, options.seconds), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--daemon", required=True, help="the tensord program to start")
    parser.add_argument("--isa", help="the daemon's instruction set (default: its best)")
    parser.add_argument("--threads", type=int, action="append",
                        help="may be repeated (default: 1 and 2)")
    parser.add_argument("--seconds", type=float, default=1, help="for each row (default: 1)")
    parser.add_argument("only", nargs="?", default="", help="run the rows whose name has this")
    options = parser.parse_args()

    processors = sorted(os.sched_getaffinity(0))
    print(f"OpenCV {cv2.__version__}, NumPy {np.__version__}. Times are for one frame.\n")
    print("| Pipeline | Threads | tensord, us | Peer | Peer, us | Speed-up |")
    print("|---|--:|--:|---|--:|--:|", flush=True)
    for threads in options.threads or (1, 2):
        os.sched_setaffinity(0, processors[:threads])
        # A new process, because OpenCV sizes its pool by the processors that it first sees.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(print_rows, options, threads).result()


if __name__ == "__main__":
    main()
