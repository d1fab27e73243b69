"""Turns `make --dry-run V=1` on stdin into a compile_commands.json on stdout, for clang-tidy.

Usage: compile_commands.py BUILD_DIR

A source that is compiled several times, as the kernels are for each instruction set, is listed
once, with the flags of its first compilation.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator

# Automake looks for a source in the build folder first, then in the source folder.
SOURCE_LOOKUP = re.compile(r"`test -f '[^']*' \|\| echo '([^']*)'`")
# The options that change how a file parses; the others may be GCC's alone.
PARSING_OPTIONS = ("-D", "-I", "-U", "-m", "-std=", "-fopenmp", "-pthread")
OPTIONS_WITH_VALUE = ("-include", "-isystem")


def compilations(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Each C source with the options that it is compiled with."""
    for line in lines:
        if " -c -o " not in line or not line.rstrip().endswith(".c"):
            continue
        *words, source = shlex.split(SOURCE_LOOKUP.sub(r"\1", line))
        options = []
        for word, following in zip(words, words[1:]):
            if word in OPTIONS_WITH_VALUE:
                options += [word, following]
            elif word.startswith(PARSING_OPTIONS):
                options.append(word)
        yield source, options


def main() -> None:
    build_dir = os.path.abspath(sys.argv[1])
    commands: dict[str, dict[str, object]] = {}
    for source, options in compilations(sys.stdin):
        path = os.path.normpath(os.path.join(build_dir, source))
        arguments = ["clang", *options, "-c", path]
        commands.setdefault(path, {"directory": build_dir, "file": path, "arguments": arguments})
    json.dump(list(commands.values()), sys.stdout, indent=1)


if __name__ == "__main__":
    main()
