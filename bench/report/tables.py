"""Markdown tables: a line for each work and input, with a figure for each number of threads."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Callable, Iterable, Iterator

from report.verdicts import Mode, Verdict

Line = tuple[str, str]


def lines_of(verdicts: Iterable[Verdict]) -> dict[Line, list[Verdict]]:
    lines: dict[Line, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        lines[verdict.title, verdict.peer.input].append(verdict)
    return {line: sorted(each, key=lambda verdict: verdict.peer.threads)
            for line, each in lines.items()}


def figures(verdicts: list[Verdict], cell: Callable[[Verdict], str]) -> str:
    return " / ".join(map(cell, verdicts))


def words(verdicts: list[Verdict], cell: Callable[[Verdict], str]) -> str:
    """One word serves for all, if they agree."""
    return " / ".join(dict.fromkeys(map(cell, verdicts)))


def ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 2 else f"{ratio:.1f}"


def against_peer(verdict: Verdict) -> str:
    text = ratio_text(verdict.peer.ratio)
    return f"**{text}**" if verdict.peer.ratio < 1 else text


def against_limit(verdict: Verdict) -> str:
    return ratio_text(verdict.limit.ratio)


def library(verdict: Verdict) -> str:
    """Without the notes that tell its forms apart."""
    return re.sub(r" \[.*?\]| given NHWC", "", verdict.peer.rival)


def table(headings: dict[str, str], rows: Iterable[list[str]]) -> Iterator[str]:
    """`headings` gives each column's alignment. A title that repeats is left blank."""
    yield f"| {' | '.join(headings)} |"
    yield f"|{'|'.join(headings.values())}|"
    previous = None
    for title, *cells in rows:
        shown = f"`{title}`" if re.search(r"\(| \+ ", title) else title
        yield f"| {' | '.join(['' if title == previous else shown, *cells])} |"
        previous = title


def main_table(verdicts: list[Verdict]) -> Iterator[str]:
    headings = {"Work": "---", "Input": "---", "tensord, µs": "--:", "Fastest peer": "---",
                "Against it": "--:", "Target": "--:", "Against the limit": "--:", "Verdict": "---"}
    return table(headings, (
        [*line, figures(each, lambda verdict: f"{verdict.peer.our_microseconds:.0f}"),
         words(each, library), figures(each, against_peer), f"{each[0].target:g}",
         figures(each, against_limit), words(each, lambda verdict: verdict.word)]
        for line, each in lines_of(verdicts).items()))


def modes_table(verdicts: list[Verdict], usual: Mode) -> Iterator[str]:
    """The ratios alone, side by side for each mode."""
    modes = dict.fromkeys(verdict.mode for verdict in verdicts)
    headings = {"Work": "---", "Input": "---"}
    for mode in modes:
        notes = (["fresh data"] * mode.fresh + ["a spare core"] * mode.spare_core
                 + [mode.isa] * (mode.isa != usual.isa))
        name = ", ".join(notes) or "warm data"
        headings.update({f"With {name}: peer": "--:", f"With {name}: limit": "--:"})
    return table(headings, (
        [*line, *(figures([verdict for verdict in each if verdict.mode == mode], cell)
                  for mode in modes for cell in (against_peer, against_limit))]
        for line, each in lines_of(verdicts).items()))
