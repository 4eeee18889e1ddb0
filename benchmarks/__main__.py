"""Measure laneaudit beside its peers against the fake API, and rewrite the tables and chart of docs/performance.md.

Without names it runs every measure. `all` also runs the scripts, which print tables for other pages.
It needs Linux and the `bench` dependency group, and uses no key and no network.
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .contenders import RAISED_THRESHOLD
from .harness.page import publish, targets
from .harness.repositories import Repositories
from .measures import MEASURES
from .scripts import SCRIPTS, command_for


def main() -> None:
    options, repositories = parse_arguments()
    names = options.names or list(MEASURES)
    if "all" in names or (options.quick and not options.names):
        names = [*MEASURES, *SCRIPTS]
    # The fake API runs in this process, and its pauses would count against every contender.
    gc.set_threshold(RAISED_THRESHOLD)
    results = {}
    for name in names:
        print(f"\n## {name}\n", flush=True)
        began = time.monotonic()
        if name in MEASURES:
            results[name] = MEASURES[name](repositories, options.quick)
            print(results[name].table)
            publish({name: results[name]}, dry=options.quick)
        else:
            subprocess.run(command_for(name, repositories, options.quick), check=True)
        print(f"\n({time.monotonic() - began:.0f} s)", flush=True)
    if results and not options.quick:
        print(f"\n{targets(results)}")


def parse_arguments() -> tuple[argparse.Namespace, Repositories]:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    known = [*MEASURES, *SCRIPTS, "all"]
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--repos", type=Path, metavar="FOLDER", help="the real code, as docs/performance.md lays it out")
    mode.add_argument("--quick", action="store_true", help="run everything at a toy size, and write nothing")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"There is no benchmark {unknown[0]}. Choose from: {', '.join(known)}.")
    repositories = Repositories.example() if options.quick else Repositories.under(options.repos.resolve())
    if missing := [str(each.path) for each in repositories if not each.path.is_dir()]:
        parser.error(f"Missing: {', '.join(missing)}. docs/performance.md says how to get them.")
    return options, repositories


def isolate(folder: str) -> None:
    """No key, endpoint or collector of this machine may be used, by us or by a peer."""
    for name in list(os.environ):
        if name.upper().startswith(("ANTHROPIC_", "OTEL_", "LANGCHAIN_", "LANGSMITH_")) or "_PROXY" in name.upper():
            del os.environ[name]
    os.environ.update(ANTHROPIC_CONFIG_DIR=folder, XDG_STATE_HOME=folder, XDG_CACHE_HOME=folder)
    os.environ["PYDANTIC_AI_NO_BANNER"] = "1"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        isolate(scratch)
        try:
            main()
        except subprocess.CalledProcessError as error:
            sys.exit(f"{error.cmd[1]} failed.")
