import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_pages_types_are_those_of_the_description():
    generated = subprocess.run([sys.executable, ROOT / "scripts/viewer-types"], capture_output=True, text=True)
    kept = (ROOT / "src/coatcheck/viewer/static/api.d.ts").read_text()
    assert generated.stdout == kept, generated.stderr or "run scripts/viewer-types --write"
