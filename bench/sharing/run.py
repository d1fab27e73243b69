"""Measures what sharing one pool costs and gains, beside apps that each have their own."""

import argparse
import collections
import contextlib
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence

from harness import SECOND, App, Harness, Outcome, Report, memory_bytes, processor_ns

ROUNDS = 3
FRAME_NS = SECOND // 100
ONE, MANY = 61001, 61002
MIX = ["gamma", "residual", "pooling"]
PRIVATE_POOLS: dict[str, list[tuple[str, str]]] = {
    "private pools, default": [],
    "private pools, no spinning": [("OMP_WAIT_POLICY", "passive")],
    "private pools, short spin": [("GOMP_SPINCOUNT", "2000")],
    "one thread each": [("OMP_NUM_THREADS", "1")],
}


def percentile_us(reports: Sequence[Report], percent: int) -> float:
    latencies = sorted(latency for report in reports for latency in report.latencies_ns)
    return latencies[len(latencies) * percent // 100] / 1000


def print_row(name: str, outcomes: Sequence[Outcome], apps: slice = slice(None)) -> None:
    """Each figure is the median over the rounds."""
    p50, p99 = (
        statistics.median(percentile_us(outcome.reports[apps], percent) for outcome in outcomes)
        for percent in (50, 99)
    )
    cores = statistics.median(outcome.cores for outcome in outcomes)
    memory = statistics.median(outcome.memory_bytes for outcome in outcomes) / 2**20
    print(f"  {name:34} p50 {p50:8.1f} us  p99 {p99:8.1f} us  {cores:.2f} cores {memory:6.1f} MiB")


def check_results(outcomes: Sequence[Outcome]) -> None:
    if len({tuple(report.checksum for report in outcome.reports) for outcome in outcomes}) != 1:
        raise SystemExit("the contenders' results differ")


@contextlib.contextmanager
def on_cores(cores: set[int]) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def print_ratio(name: str, pairs: Sequence[tuple[Outcome, Outcome]]) -> None:
    times = [[percentile_us(outcome.reports, 50) for outcome in pair] for pair in pairs]
    ours, theirs = (statistics.median(column) for column in zip(*times))
    ratio = statistics.median(pair[0] / pair[1] for pair in times)
    print(f"  {name:34} {ours:8.1f} us against {theirs:8.1f} us: {ratio:4.2f}x")


def tiny(harness: Harness) -> None:
    """A tiny request, against a bare echo over a Unix socket"""
    cores = os.sched_getaffinity(0)
    for name, allowed, period in (
        ("back to back", cores, 0),
        ("back to back, on one core", {min(cores)}, 0),
        ("1000 a second", cores, SECOND // 1000),
    ):
        with on_cores(allowed), harness.daemon():
            print_ratio(name, [
                (harness.run([App("shared", "tiny", period)]),
                 harness.run([App("echo", "tiny", period)]))
                for _ in range(ROUNDS)
            ])


def large(harness: Harness) -> None:
    """A job through the socket, against the same kernels in an OpenMP loop in process"""
    for work in ("large-gamma", "large-residual", "gamma", "small-residual"):
        for threads in ("1", "2"):
            private = App("private", work, environment=[("OMP_NUM_THREADS", threads)])
            with harness.daemon("--threads", threads):
                pairs = [
                    (harness.run([App("shared", work)]), harness.run([private]))
                    for _ in range(ROUNDS)
                ]
            check_results(pairs[0])
            print_ratio(f"{work}, --threads {threads}", pairs)


def latency(harness: Harness) -> None:
    """A small request, 1000 times a second"""
    small = App("shared", "tiny", SECOND // 1000)
    for name, hogs in (("alone", 0), ("beside 1 saturating client", 1), ("beside 4", 4)):
        with harness.daemon():
            apps = [small] + [App("shared", "large-gamma")] * hogs
            print_row(name, [harness.run(apps) for _ in range(ROUNDS)], slice(1))


def fairness(harness: Harness) -> None:
    """Two users, with 1 and with 16 saturating connections"""
    if os.geteuid() != 0:
        print("  left out: acting as two users needs root")
        return
    for backend, work in (("pipelined", "gamma"), ("shared", "large-gamma"), ("shared", "gamma")):
        with harness.daemon():
            outcome = harness.run([App(backend, work, user=user) for user in [ONE] + [MANY] * 16])
        one, many = (outcome.charged_ns[user] / SECOND for user in (ONE, MANY))
        frames = [len(report.latencies_ns) for report in outcome.reports]
        name = f"{work}, {'4 queued' if backend == 'pipelined' else 'one at a time'}"
        print(f"  {name:34} {one:.2f} s against {many:.2f} s of compute: {one / many:.2f}x"
              f" ({frames[0]} and {sum(frames[1:])} frames)")
        print_row("  the user with 1", [outcome], slice(1))
        print_row("  the user with 16", [outcome], slice(1, None))


def paced(harness: Harness) -> None:
    """8 apps at 100 frames a second: gamma, residual and pooling"""
    outcomes = collections.defaultdict(list)
    for seed in range(ROUNDS):
        phases = random.Random(seed).sample(range(FRAME_NS), 8)

        def apps(backend: str, environment: Sequence[tuple[str, str]]) -> list[App]:
            return [
                App(backend, MIX[index % len(MIX)], FRAME_NS, phase, environment=environment)
                for index, phase in enumerate(phases)
            ]

        with harness.daemon():
            outcomes["tensord"].append(harness.run(apps("shared", [])))
        for name, environment in PRIVATE_POOLS.items():
            outcomes[name].append(harness.run(apps("private", environment)))
    check_results([rounds[0] for rounds in outcomes.values()])
    for name, rounds in outcomes.items():
        print_row(name, rounds)


def crowded(harness: Harness) -> None:
    """The same 8 apps, beside an unrelated process that keeps one core busy"""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            paced(harness)
        finally:
            neighbour.kill()


def many(harness: Harness) -> None:
    """256 clients that each send 20 small requests a second, and then no client at all"""
    period = SECOND // 20
    with harness.daemon():
        apps = [App("shared", "tiny", period, period * index // 256) for index in range(256)]
        print_row("256 clients, with their processes", [harness.run(apps)])
        print(f"  {'the daemon, just after':34} {private_mib(harness):.2f} MiB private")
        time.sleep(2)
        before = processor_ns(harness.daemon_pid)
        time.sleep(harness.seconds)
        used = processor_ns(harness.daemon_pid) - before
        print(f"  {'idle':34} {private_mib(harness):.2f} MiB private, {used} ns of processor time")


def private_mib(harness: Harness) -> float:
    return memory_bytes(harness.daemon_pid, "Anonymous") / 2**20


def main() -> None:
    scenarios = {
        scenario.__name__: scenario
        for scenario in (tiny, large, latency, fairness, paced, crowded, many)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--daemon", required=True)
    parser.add_argument("--app", required=True)
    parser.add_argument("--seconds", type=float, default=2, help="for each measurement")
    parser.add_argument("scenario", nargs="*", help=f"any of {', '.join(scenarios)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenario) - set(scenarios):
        parser.error(f"unknown scenario {unknown.pop()}")
    for name in arguments.scenario or scenarios:
        print(scenarios[name].__doc__, flush=True)
        scenarios[name](Harness(arguments.daemon, arguments.app, arguments.seconds))


if __name__ == "__main__":
    main()
