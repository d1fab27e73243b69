"""Prints each target's verdict from saved results, as Markdown, and draws them.

The first results in the file get the full table and the chart. Those of other modes, such as fresh
data, share a second table.
"""

import argparse
import importlib
import importlib.util
import sys

import results
from report import tables
from report.verdicts import verdicts


def main() -> None:
    parser = argparse.ArgumentParser(prog="report", description=__doc__)
    parser.add_argument("results", help="a file that the benchmarks' --save has written")
    parser.add_argument("--chart", metavar="FILE", help="an SVG or a PNG, drawn by matplotlib")
    parser.add_argument("--cache-mib", type=int, default=32,
                        help="the last-level cache, past which some targets rise (default: 32)")
    options = parser.parse_args()
    try:
        judged = list(verdicts(results.load(options.results), options.cache_mib << 20))
    except OSError as error:
        parser.error(str(error))
    if not judged:
        parser.error(f"{options.results} has no peer's result for a row with a target")

    usual = [verdict for verdict in judged if verdict.mode == judged[0].mode]
    others = [verdict for verdict in judged if verdict.mode != judged[0].mode]
    print(*tables.main_table(usual), sep="\n")
    if others:
        print("", *tables.modes_table(others, judged[0].mode), sep="\n")
    if options.chart and importlib.util.find_spec("matplotlib"):
        importlib.import_module("report.chart").draw(usual, options.chart)
    elif options.chart:
        print("No chart is drawn: matplotlib is not installed.", file=sys.stderr)


main()
