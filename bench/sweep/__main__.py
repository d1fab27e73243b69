"""Times every function of the language, through the Python client and the socket, against the
faster of NumPy and OpenCV, over dtypes, layouts, shapes, special values and sizes.

It fails if a function has no case, if a result is wrong, or if time or memory outgrow the data.
"""

from __future__ import annotations

import argparse
import os
import pathlib
import re

import cv2
import numpy as np

import racing
import tensord

from . import elementwise, images, movement, reductions, report
from .case import Case, Size
from .measure import Bench, Result, WrongResult

SIZES = (
    Size("1K", 24, 40),
    Size("240p", 240, 320),
    Size("1080p", 1080, 1920),
    Size("4K", 2160, 3840, core_only=True),
    Size("10x4K", 6840, 12160, core_only=True),
)


def all_cases(size: Size) -> list[Case]:
    return [case for part in (elementwise, reductions, movement, images)
            for case in part.cases(size)]


def check_coverage(td: tensord.Client) -> None:
    called = {name for case in all_cases(SIZES[0]) for name in re.findall(r"(\w+)\(", case.program)}
    missing = {function["name"] for function in td.functions()} - called
    if missing:
        raise SystemExit(f"no case calls {', '.join(sorted(missing))}")


def sweep(size: Size, options: argparse.Namespace, wrong: list[WrongResult]) -> dict[int, Result]:
    """Each size has a daemon of its own, so that its memory can be told from the others'."""
    results = {}
    with racing.private_daemon(options.daemon, options.threads, options.isa) as td:
        check_coverage(td)
        only_child = pathlib.Path(f"/proc/self/task/{os.getpid()}/children").read_text()
        bench = Bench(td, int(only_child), options.cpu_time)
        for number, case in enumerate(all_cases(size)):
            suits_size = case.core or options.every_case or not size.core_only
            if not suits_size or not re.search(options.pattern, str(case)):
                continue
            try:
                results[number] = bench.measure(case)
            except WrongResult as error:
                wrong.append(error)
                continue
            if options.all:
                print(report.row(results[number]), flush=True)
    return results


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sweep", description=__doc__)
    parser.add_argument("--daemon", required=True, help="the tensord program to start")
    parser.add_argument("--isa", help="the daemon's instruction set (default: its best); the peers "
                                      "always use their best")
    parser.add_argument("--threads", type=int, default=1,
                        help="for each side, on as many processors (default: 1)")
    parser.add_argument("--spare-core", action="store_true",
                        help="allow one processor more, for the client")
    parser.add_argument("--size", action="append", choices=[size.name for size in SIZES],
                        help="may be repeated (default: all; the largest needs 6 GB)")
    parser.add_argument("--every-case", action="store_true",
                        help="at 4K and above too, where the default is a few of each function")
    parser.add_argument("--cpu-time", action="store_true",
                        help="compare processor time, for one thread on a busy machine")
    parser.add_argument("--all", action="store_true", help="print the wins as well as the losses")
    parser.add_argument("pattern", nargs="?", default="",
                        help="a regular expression that chooses cases, such as '^view.* u8'")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    processors = options.threads + options.spare_core
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:processors])
    cv2.setNumThreads(options.threads)
    np.seterr(all="ignore")
    print(f"OpenCV {cv2.__version__}, NumPy {np.__version__}; threads: {options.threads}.")

    wrong: list[WrongResult] = []
    results = {size: sweep(size, options, wrong) for size in SIZES
               if not options.size or size.name in options.size}
    report.print_summary(results)
    report.print_losses(results)
    linear = [report.time_grows_linearly(results), report.memory_grows_linearly(results)]
    for error in wrong:
        print(f"Wrong: {error}")
    if wrong or not all(linear):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
