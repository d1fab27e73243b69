"""Saved results: a line of tab-separated fields for each rival in a race, as in table.c."""

from __future__ import annotations

from typing import NamedTuple


class Result(NamedTuple):
    work: str
    input: str
    threads: int
    isa: str
    fresh: bool
    spare_core: bool
    # Of the inputs and the outputs.
    size_bytes: int
    our_microseconds: float
    rival: str
    is_limit: bool
    microseconds: float
    # The rival's time over ours.
    ratio: float


def save(path: str, results: list[Result]) -> None:
    with open(path, "a") as file:
        for result in results:
            fields = (int(field) if isinstance(field, bool) else field for field in result)
            print(*fields, sep="\t", file=file)


def parse(line: str) -> Result:
    (work, shape, threads, isa, fresh, spare_core, size, ours, rival, is_limit, theirs,
     ratio) = line.split("\t")
    return Result(work, shape, int(threads), isa, fresh == "1", spare_core == "1", int(size),
                  float(ours), rival, is_limit == "1", float(theirs), float(ratio))


def load(path: str) -> list[Result]:
    results = []
    with open(path) as file:
        for number, line in enumerate(file, 1):
            try:
                results.append(parse(line))
            except ValueError as error:
                raise SystemExit(f"{path}:{number}: not a saved result: {error}") from None
    return results
