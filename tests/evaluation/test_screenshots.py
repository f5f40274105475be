"""The evaluation of screenshots, on a few that Chromium renders."""

import shutil
from dataclasses import replace

import pytest

from evaluation.screenshots.measuring import measure
from evaluation.screenshots.pages import Fonts
from evaluation.screenshots.rendering import ShownSecret, render
from tests.support.cli import require


@pytest.mark.slow
def test_it_tells_the_secrets_that_are_painted_over_from_text_that_is_left():
    require(shutil.which("chromium"), "Chromium is not installed")
    terminal, editor, dashboard = render(1, 3, Fonts(("monospace",), ("sans-serif",)), has_secrets=True)
    title = ShownSecret("token", "zsh", terminal.other_characters[:3])
    results = list(measure([replace(terminal, secrets=[*terminal.secrets, title]), editor, dashboard]))

    assert title in results[0].shown
    # The fonts differ from machine to machine, so one of the fifteen may be missed.
    assert sum(len(each.shown) for each in results) <= 2
    assert all(each.others_covered < len(each.screenshot.other_characters) / 10 for each in results)
