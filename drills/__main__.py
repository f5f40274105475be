"""`python -m drills [--short] [--seed N] [NAME...]`."""

import argparse
import time
from importlib import import_module

from drills.trial import Trial

DRILLS = ("kills", "storage", "providers", "leaks", "destinations", "media", "audit", "fuzzing", "limits")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m drills", description="Exits 1 if something did not hold.")
    parser.add_argument("--short", action="store_true", help="the small form that CI runs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(DRILLS)}")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in DRILLS]:
        parser.error(f"no drill is named {', '.join(unknown)}")
    failed = False
    for name in options.names or DRILLS:
        trial, began, summary = Trial(options.seed, options.short), time.monotonic(), "it could not finish"
        with trial.surviving("the drill"):
            summary = import_module(f"drills.{name}").run(trial)
        verdict = "FAILED" if trial.failures else "held"
        print(f"{name:<12} {verdict:<6} {time.monotonic() - began:4.0f} s  {summary}", flush=True)
        for failure in trial.failures:
            print(f"  {name}, seed {options.seed}: {failure}", flush=True)
        failed |= bool(trial.failures)
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
