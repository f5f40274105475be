"""Sends each screenshot through a project's masking, and compares the pixels that come out with those that went in."""

import base64
import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil
from PIL import Image, ImageChops

from coatcheck.project.media.attachments import RequestMedia
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.wire.attachments import Attachment
from evaluation.screenshots.rendering import Rectangle, Screenshot, ShownSecret

# A pixel counts as changed, or as ink, if a colour channel differs by more than this. JPEG's noise stays under it.
_DIFFERENT = 24
_MOSTLY = 0.7


@dataclass(frozen=True)
class Result:
    screenshot: Screenshot
    is_changed: bool
    shown: list[ShownSecret]
    """The secrets of which any character is left."""
    others_covered: int
    """How many characters that are no part of a secret were painted over."""
    cpu_seconds: float
    worker_megabytes: float


def measure(screenshots: list[Screenshot]) -> Iterator[Result]:
    """In one project, whose `.env` has the known values of all the screenshots."""
    known = [each.value for screenshot in screenshots for each in screenshot.secrets if each.group == "known"]
    with _project(known) as workspace:
        for screenshot in screenshots:
            began = _cpu_seconds()
            sent = _masked(workspace, screenshot.data)
            seconds = _cpu_seconds() - began
            memory = max(child.memory_info().rss for child in psutil.Process().children())
            before, after = (Image.open(io.BytesIO(each)).convert("RGB") for each in (screenshot.data, sent))
            changed = _differences(before, after)
            shown = [
                secret
                for secret in screenshot.secrets
                if not all(_is_covered(each, before, changed) for each in secret.characters)
            ]
            others = sum(_is_covered(each, before, changed) for each in screenshot.other_characters)
            yield Result(screenshot, sent != screenshot.data, shown, others, seconds, memory / 1e6)


@contextmanager
def _project(known: list[str]) -> Iterator[Workspace]:
    with TemporaryDirectory() as folder:
        home, project = Path(folder, "home"), Path(folder, "project")
        home.mkdir()
        project.mkdir()
        (project / ".env").write_text("".join(f"SECRET_{at}='{value}'\n" for at, value in enumerate(known)))
        environment = {"HOME": str(home), "COATCHECK_HOME": str(home / "state")}
        with patch.dict(os.environ, environment, clear=True), open_workspace(project) as workspace:
            yield workspace


def _masked(workspace: Workspace, data: bytes) -> bytes:
    attachment = Attachment("image/png", [base64.b64encode(data).decode()], 0, "", None)
    protection = workspace.protection
    media = RequestMedia([attachment], protection.media, protection.knowledge, protection.masker("s"), print)
    media.mask()
    if media.masked_files[0].outcome.status == "withheld":
        raise RuntimeError("a screenshot could not be read")
    return attachment.read()


def _cpu_seconds() -> float:
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def _differences(first: Image.Image, second: Image.Image) -> Image.Image:
    red, green, blue = ImageChops.difference(first, second).split()
    return ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda level: 255 * (level > _DIFFERENT))


def _is_covered(character: Rectangle, before: Image.Image, changed: Image.Image) -> bool:
    """Whether most of the pixels around the character's ink have changed."""
    left, top, right, bottom = map(round, character)
    cell = before.crop((left, top, max(right, left + 1), bottom))
    paper = tuple(round(median(band.tobytes())) for band in cell.split())
    if not (ink := _differences(cell, Image.new("RGB", cell.size, paper)).getbbox()):
        return False
    area = changed.crop((left + ink[0], top + ink[1], left + ink[2], top + ink[3]))
    return area.histogram()[255] >= area.width * area.height * _MOSTLY
