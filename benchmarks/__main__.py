"""Run the measures, or those named, and rewrite their tables in docs/performance.md.

It needs Linux and the `bench` dependency group, and uses no key and no network.
"""

import argparse
import gc
import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from . import measures
from .contenders import RAISED_THRESHOLD
from .harness.inputs import Inputs, MissingError
from .harness.page import publish

MEASURES = [module.name for module in iter_modules(measures.__path__)]
FOREIGN = "ANTHROPIC_", "OTEL_", "LANGCHAIN_", "LANGSMITH_", "TEMPORAL_", "PG"


def main() -> None:
    options, skipped = parse_arguments(), []
    # The fake API runs in this process, and its pauses would count against every contender.
    gc.set_threshold(RAISED_THRESHOLD)
    with tempfile.TemporaryDirectory() as scratch:
        isolate(scratch)
        inputs = Inputs(Path(scratch, "inputs") if options.quick else options.repos.resolve(), toy=options.quick)
        for name in options.names or MEASURES:
            try:
                run(name, inputs, options.quick)
            except MissingError as error:
                print(f"Skipped: {error}")
                skipped.append(name)
    if skipped and (options.names or os.environ.get("CI")):
        sys.exit(f"Not measured: {', '.join(skipped)}.")


def run(name: str, inputs: Inputs, quick: bool) -> None:
    print(f"\n## {name}\n", flush=True)
    began = time.monotonic()
    result = import_module(f".{name}", measures.__name__).measure(inputs, quick)
    print(f"{result.table}\n\n({time.monotonic() - began:.0f} s)", flush=True)
    publish(name, result, dry=quick)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MEASURES))
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--repos", type=Path, metavar="FOLDER", help="the inputs, as docs/performance.md lays them out")
    mode.add_argument("--quick", action="store_true", help="run at a toy size, and write nothing")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in MEASURES]:
        parser.error(f"There is no measure {unknown[0]}. Choose from: {', '.join(MEASURES)}.")
    return options


def isolate(folder: str) -> None:
    """No key, endpoint, server or collector of this machine may be used, by us or by a peer."""
    for name in list(os.environ):
        if name.upper().startswith(FOREIGN) or "_PROXY" in name.upper():
            del os.environ[name]
    os.environ |= dict.fromkeys(["ANTHROPIC_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"], folder)
    os.environ["PYDANTIC_AI_NO_BANNER"] = "1"


if __name__ == "__main__":
    main()
