"""The real code on this machine."""

import shutil
import sysconfig
from dataclasses import dataclass
from pathlib import Path

TEST_FOLDERS = frozenset({"test", "tests", "idle_test"})


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    files: list[Path]
    has_target: bool = True


def find_corpora() -> list[Corpus]:
    """A corpus that is not installed has no files."""
    npm = shutil.which("npm")
    # npm's command is a link to bin/npm-cli.js in its package.
    npm_roots = [Path(npm).resolve().parents[1]] if npm and Path(npm).resolve().name == "npm-cli.js" else []
    sources = (
        ("standard library", [Path(sysconfig.get_path("stdlib"))], {".py"}),
        ("installed packages", [Path(sysconfig.get_path("purelib"))], {".py"}),
        ("npm", npm_roots, {".js", ".cjs", ".mjs"}),
    )
    corpora, tests = [], Corpus("their test folders", [], has_target=False)
    for name, roots, suffixes in sources:
        corpus = Corpus(name, [])
        for root in roots:
            for path in sorted(path for path in root.rglob("*") if path.suffix in suffixes and path.is_file()):
                folders = path.relative_to(root).parent.parts
                if "site-packages" not in folders:
                    (corpus if TEST_FOLDERS.isdisjoint(folders) else tests).files.append(path)
        corpora.append(corpus)
    return [*corpora, tests]
