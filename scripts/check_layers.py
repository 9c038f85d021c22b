#!/usr/bin/env python3
"""Checks that includes run one way: a folder includes only itself and the folders before it.

Usage: scripts/check_layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# Lowest first. A file belongs to the longest entry that holds it.
LAYERS = (
    "include",
    "backend/support",
    "backend/device",
    "backend/memory/policy",
    "backend/memory/cache",
    "backend/memory/debug",
    "backend/memory",
    "backend/fft",
    "backend/scheme",
    "backend/files",
    "backend/kernels",
    "backend/kernels/host",
    "backend/engine",
    "backend/context",
    "backend/integer",
    "backend/stages",
    "backend/server",
    "cuda/device",
    "cuda/fft",
    "cuda/merging",
    "cuda/dispatch",
    "cuda/linear",
    "cuda/keyswitch",
    "cuda/bootstrap/common",
    "cuda/bootstrap",
    "cuda",
    "bindings",
    "workloads",
    "benchmarks",
    "tuning/trace",
    "tuning/fit",
    "tuning/compare",
    "tuning/program",
    "tuning/report",
    "cli",
    "tests",
)
SOURCE_SUFFIXES = {".h", ".c", ".hpp", ".cpp", ".cuh", ".cu"}


def layer_of(path: PurePosixPath) -> int | None:
    holders = [layer for layer in LAYERS if path.is_relative_to(layer)]
    return LAYERS.index(max(holders, key=len)) if holders else None


def faults_in(path: PurePosixPath, text: str) -> Iterator[str]:
    own = layer_of(path)
    if own is None:
        yield f"{path}: its folder is not among the layers of scripts/check_layers.py"
        return
    for number, line in enumerate(text.splitlines(), 1):
        if not (match := re.match(r'\s*#\s*include\s*"(.+?)"', line)):
            continue
        other = None if ".." in match[1] else layer_of(PurePosixPath(match[1]))
        if other is None:
            yield f"{path}:{number}: name {match[1]} by its path from the root"
        elif other > own:
            yield f"{path}:{number}: {LAYERS[own]} may not include {LAYERS[other]}, a later layer"


def main(arguments: list[str]) -> int:
    root = Path(arguments[0]) if arguments else Path(__file__).resolve().parent.parent
    faults = [
        fault
        for top in sorted({layer.split("/")[0] for layer in LAYERS})
        for source in sorted((root / top).rglob("*"))
        if source.suffix in SOURCE_SUFFIXES
        for fault in faults_in(PurePosixPath(source.relative_to(root)), source.read_text())
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
