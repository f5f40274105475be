"""The command: exits 1 if a target is missed."""

import argparse
import subprocess
import sys
from statistics import median

import evaluation.screenshots
from evaluation.screenshots.measuring import Result, measure
from evaluation.screenshots.pages import Fonts
from evaluation.screenshots.rendering import render

_FONTS = Fonts(
    ("DejaVu Sans Mono", "Liberation Mono", "JetBrains Mono", "Inconsolata", "Fira Code", "Hack", "Noto Sans Mono"),
    ("Liberation Sans", "Inter", "DejaVu Sans", "Roboto", "Open Sans"),
)
_TARGETS = {"known": 0.98, "token": 0.9, "password": 0.9}
_MOST_CHANGED = 0.02
_TRAITS = ("terminal", "editor", "dashboard", "dark", "light", "1x", "2x", "png", "jpeg")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m evaluation.screenshots", description=evaluation.screenshots.__doc__)
    parser.add_argument("--seed", type=int, default=4, help="the matching was tuned on what 1 to 3 gave")
    parser.add_argument("--count", type=int, default=120, help="of screenshots with secrets, and of those without")
    parser.add_argument("--misses", action="store_true", help="also list each secret that is left")
    options = parser.parse_args(arguments)
    seed, fonts = options.seed, _FONTS
    installed = subprocess.run(["fc-list", ":", "family"], capture_output=True, text=True, check=True).stdout
    if missing := [name for name in (*fonts.fixed, *fonts.proportional) if name not in installed]:
        parser.error(f"install these fonts first: {', '.join(missing)}")

    screenshots = [each for kind in (True, False) for each in render(seed, options.count, fonts, has_secrets=kind)]
    results = list(measure(screenshots))
    print("| Screenshots | Known values | Unknown tokens | Labelled passwords | Changed, with no secret |")
    print("|---|---|---|---|---|")
    for trait in ("all", *_TRAITS):
        chosen = [each for each in results if trait in ("all", *each.screenshot.traits)]
        shares = [*(_hidden(chosen, group) for group in _TARGETS), _changed(chosen)]
        print(
            f"| {trait} | {' | '.join(f'{part} of {whole} ({part / max(whole, 1):.1%})' for part, whole in shares)} |"
        )
    print(_costs(results))
    for result in results if options.misses else ():
        is_false_alarm = result.is_changed and not result.screenshot.secrets
        for line in [f"{each.group} {each.value}" for each in result.shown] + ["changed"] * is_false_alarm:
            print(results.index(result), *result.screenshot.traits, line)
    hides_enough = all(_share(_hidden(results, group)) >= target for group, target in _TARGETS.items())
    return 0 if hides_enough and _share(_changed(results)) < _MOST_CHANGED else 1


def _hidden(results: list[Result], group: str) -> tuple[int, int]:
    total = sum(secret.group == group for each in results for secret in each.screenshot.secrets)
    return total - sum(secret.group == group for each in results for secret in each.shown), total


def _changed(results: list[Result]) -> tuple[int, int]:
    clean = [each for each in results if not each.screenshot.secrets]
    return sum(each.is_changed for each in clean), len(clean)


def _share(counts: tuple[int, int]) -> float:
    return counts[0] / counts[1]


def _costs(results: list[Result]) -> str:
    painted = [each for each in results if each.screenshot.secrets]
    others = sum(each.others_covered for each in painted) / sum(
        len(each.screenshot.other_characters) for each in painted
    )
    seconds = [each.cpu_seconds for each in painted]
    return (
        f"\nOf the other characters in screenshots with secrets, {others:.1%} were painted over.\n"
        f"CPU seconds for one of those: median {median(seconds):.2f}, most {max(seconds):.2f}.\n"
        f"The worker's memory after a screenshot: at most {max(each.worker_megabytes for each in results):.0f} MB."
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
