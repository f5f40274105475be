"""How long a session of 10,000 entries takes to open in Chromium. Run `python -m bench.viewer`."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from coatcheck.model.entries import Entry, TextPart, ToolCallPart
from tests.viewer.chromium import open_chromium
from tests.viewer.site import open_site

ENTRIES = 10_000
RUNS = 5


def _entries() -> Iterator[Entry]:
    for number in range(ENTRIES // 4):
        call, code = f"call_{number}", f"def step_{number}(items):\n    return sum(item.price for item in items)\n" * 5
        yield Entry("user", [TextPart(f"Look at step {number}.")])
        yield Entry("assistant", [ToolCallPart(call, "read", "pending", {"path": f"step_{number}.py"})])
        yield Entry("tool", [ToolCallPart(call, "read", "completed", result=code)])
        yield Entry("assistant", [TextPart(f"Step **{number}** adds up prices:\n\n```python\n{code}```")])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, open_site(Path(folder)) as site, open_chromium() as browser:
        site.write("large", list(_entries()))
        page, seconds = browser.new_page(), []
        page.goto(site.url)
        for _ in range(RUNS):
            page.evaluate("location.hash = '/records'")
            page.wait_for_selector(".storage button")
            began = time.perf_counter()
            page.evaluate("location.hash = '/sessions/large'")
            page.wait_for_selector(".answer:last-child .keyword")
            seconds.append(time.perf_counter() - began)
    print(f"open {ENTRIES:,} entries: first {seconds[0]:.2f} s, median {statistics.median(seconds):.2f} s")


if __name__ == "__main__":
    main()
