"""The life of the worker process."""

import subprocess
import sys
import time

import psutil
import pytest
from PIL import Image

from coatcheck.media.process import MediaWorker, WorkerError
from tests.support.media import png, saved

pytestmark = pytest.mark.slow

BLANK = saved(Image.new("L", (4, 4)))


def workers():
    return [each for each in psutil.Process().children() if "coatcheck.media.worker" in " ".join(each.cmdline())]


def test_it_starts_on_first_use_ends_when_idle_and_starts_again(tmp_path, monkeypatch):
    (tmp_path / "msgspec.py").write_text("raise SystemExit('a module of the project was imported')")
    monkeypatch.chdir(tmp_path)
    before, worker = workers(), MediaWorker(idle_seconds=1)
    assert workers() == before
    for _ in range(2):
        assert len(worker.read(BLANK).pages) == 1
        (process,) = set(workers()) - set(before)
        while process.is_running():
            time.sleep(0.05)


def test_a_file_that_takes_too_long_is_refused():
    reading = MediaWorker(cpu_seconds=0.01).read(png(*(f"line {number} of a long log" for number in range(40))))
    assert reading.problem == "it takes over the limit of 0.01 seconds to read"


def test_a_worker_that_fails_is_an_error_and_no_verdict_on_the_file(tmp_path, monkeypatch):
    (tmp_path / "tesserocr.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(WorkerError, match="text recognition is not installed"):
        MediaWorker().read(png("Some words"))


def test_the_gateway_loads_no_imaging_library():
    code = "import sys, coatcheck.gateway.hosting; print({'PIL', 'pypdf', 'rapidfuzz', 'tesserocr'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
