"""Times the example pipelines, through the Python client and the socket, against OpenCV and NumPy.

Each side may use the same number of threads, on that many processors. The limit is one thread's
share of the bytes that the pipeline must move, and the round trip of a request that does nothing.
"""

from __future__ import annotations

import argparse
from functools import partial

import numpy as np

import libraries
import racing
import results
import tensord
from libraries.work import aligned_empty
from races import Contender, Race, races

CHECKED_FRAMES = 4
LIMIT = "bytes and a round trip"


def limit(td: tensord.Client, race: Race, threads: int) -> Contender:
    round_trip = td.prepare("x", x=td.zeros(1))
    reads = [frame.reshape(-1).view(np.uint8)[:race.read_bytes // threads] for frame in race.frames]
    out = aligned_empty([race.written_bytes], np.uint8)
    written = out[:len(out) // threads]

    def move_bytes(number: int) -> tensord.Array | None:
        round_trip()
        np.maximum.reduce(reads[number % len(reads)])
        written.fill(0)
        return out if race.gives_array else None

    return move_bytes


def frame_after_frame(contender: Contender, race: Race, fresh: bool) -> racing.Call:
    number = CHECKED_FRAMES

    def call() -> object:
        nonlocal number
        number += 1
        return contender(number - 1)

    if not fresh:
        return call
    calls = [racing.with_fresh_data(call, [frame]) for frame in race.frames]
    return lambda: calls[number % len(calls)]()


def run(td: tensord.Client, race: Race, options: argparse.Namespace) -> list[results.Result]:
    for number in range(CHECKED_FRAMES):
        answer = race.ours(number)
        for peer in race.peers.values():
            race.check(answer, peer(number))

    threads = td.info["threads"]
    rivals = {**race.peers, LIMIT: limit(td, race, threads)}
    calls = [frame_after_frame(each, race, options.fresh) for each in (race.ours, *rivals.values())]
    ours, *standings = racing.race(calls, options.seconds)
    return [results.Result(race.name, race.input, threads, td.info["isa"], options.fresh,
                           options.spare_core, race.read_bytes + race.written_bytes,
                           ours.microseconds, name, name == LIMIT, *standing)
            for name, standing in zip(rivals, standings)]


def table_row(rivals: list[results.Result]) -> str:
    *peers, least = rivals
    cells = [f"{rival.ratio:.2f}x {rival.rival} ({rival.microseconds:.0f})" for rival in peers]
    return (f"| {least.work} | {least.input} | {least.threads} | {least.our_microseconds:.0f} "
            f"| {least.ratio:.2f}x ({least.microseconds:.0f}) | {', '.join(cells)} |")


def print_rows(options: argparse.Namespace, threads: int) -> None:
    versions = libraries.load(threads, ["NumPy", "OpenCV"])
    with racing.private_daemon(options.daemon, threads, options.isa) as td:
        print(f"\nMedian microseconds a frame, on {td.info['isa']}. {versions}\n")
        print("| Pipeline | Input | Threads | tensord | Against the limit | Against peers |")
        print("|---|---|--:|--:|--:|---|", flush=True)
        for race in races(td):
            if options.only.lower() in race.name.lower():
                rivals = run(td, race, options)
                print(table_row(rivals), flush=True)
                if options.save:
                    results.save(options.save, rivals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--daemon", required=True, help="the tensord program to start")
    parser.add_argument("--isa", help="for the daemon, and for the peers if it is avx2")
    parser.add_argument("--threads", type=int, action="append",
                        help="may be repeated (default: 1 and 2)")
    parser.add_argument("--seconds", type=float, default=1, help="for each row (default: 1)")
    parser.add_argument("--fresh", action="store_true",
                        help="time writing the input and reading the result too")
    parser.add_argument("--spare-core", action="store_true",
                        help="allow a processor more than there are threads, for the client")
    parser.add_argument("--save", metavar="FILE", help="add the results to FILE, for a report")
    parser.add_argument("only", nargs="?", default="", help="run the rows whose name has this")
    options = parser.parse_args()

    for threads in options.threads or (1, 2):
        libraries.set_environment(threads, options.isa)
        racing.on_processors(threads + options.spare_core, partial(print_rows, options, threads))


if __name__ == "__main__":
    main()
