"""Screenshots of the made-up pages, taken with Chromium, and where each character stands in them."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice, product
from random import Random

from playwright.sync_api import sync_playwright

from evaluation.screenshots.pages import Fonts, Scene

Rectangle = tuple[float, float, float, float]

# Each character that is not a space: the number of its secret or -1, then its left, top, right and bottom.
_CHARACTERS = """() => {
  const found = [], range = document.createRange(), nodes = document.createTreeWalker(document.body, 4);
  while (nodes.nextNode()) {
    const node = nodes.currentNode, secret = Number(node.parentElement.dataset.secret ?? -1);
    for (let at = 0; at < node.length; at++) {
      range.setStart(node, at); range.setEnd(node, at + 1);
      const box = [...range.getClientRects()].at(-1);
      if (box && node.data[at].trim()) found.push([secret, box.left, box.top, box.right, box.bottom]);
    }
  }
  return JSON.stringify(found);
}"""


@dataclass(frozen=True)
class ShownSecret:
    group: str
    """`known`, `token` or `password`."""
    value: str
    characters: list[Rectangle]


@dataclass(frozen=True)
class Screenshot:
    traits: tuple[str, ...]
    data: bytes
    secrets: list[ShownSecret]
    other_characters: list[Rectangle]


def render(seed: int, count: int, fonts: Fonts, *, has_secrets: bool) -> Iterator[Screenshot]:
    """The kinds, shades, scales and formats come round in turn, so that 24 screenshots hold every mix of them."""
    mixes = product(("png", "jpeg"), (1, 2), ("dark", "light"), ("terminal", "editor", "dashboard"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tabs = {scale: browser.new_page(device_scale_factor=scale) for scale in (1, 2)}
        for number, (file_format, scale, shade, kind) in enumerate(islice(cycle(mixes), count)):
            scene, tab = Scene(Random(f"{seed} {number} {has_secrets}"), shade, fonts, has_secrets), tabs[scale]
            tab.set_content(getattr(scene, kind)())
            boxes: dict[int, list[Rectangle]] = {}
            for secret, *edges in json.loads(tab.evaluate(_CHARACTERS)):
                boxes.setdefault(secret, []).append(tuple(edge * scale for edge in edges))
            quality = scene.random.choice((70, 80, 90)) if file_format == "jpeg" else None
            clip = tab.locator("#window").bounding_box()
            yield Screenshot(
                (kind, shade, f"{scale}x", file_format),
                tab.screenshot(type=file_format, quality=quality, clip=clip, full_page=True),
                [ShownSecret(group, value, boxes[at]) for at, (group, value) in enumerate(scene.secrets)],
                boxes[-1],
            )
        browser.close()
