"""The command: exits 1 if a target is missed."""

import argparse
import sys
from pathlib import Path

import evaluation
from evaluation import report
from evaluation.corpora import in_folder, pinned_packages
from evaluation.examples import all_examples
from evaluation.false_alarms import measure_false_alarms
from evaluation.outputs import all_cases
from evaluation.recall import measure_recall
from evaluation.scanner import isolated_scan


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "python -m evaluation", description=evaluation.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the figures as JSON")
    output.add_argument("--misses", action="store_true", help="also list the open half's misses and the changed lines")
    parser.add_argument("--recall-only", action="store_true", help="skip the real code, which takes most of the time")
    parser.add_argument("--corpus", type=Path, metavar="FOLDER", help="count false alarms in this folder's code too")
    options = parser.parse_args(arguments)

    corpora = [] if options.recall_only else [pinned_packages()]
    corpora += [in_folder(options.corpus)] if options.corpus else []
    with isolated_scan() as scan:
        recall = measure_recall([*all_cases(), *all_examples()], scan)
        alarms = [measure_false_alarms(corpus, scan) for corpus in corpora]

    print(report.as_json(recall, alarms) if options.json else "\n".join(report.tables(recall, alarms)))
    if options.misses:
        print("\n".join(report.mistakes(recall, alarms)))
    return 0 if all(row.met for row in recall) and all(row.met for row in alarms) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
