"""Filling calls in which `PH` stands for one value, and running the result."""

import re
import shutil
import subprocess

from hypothesis import strategies as st

from coatcheck.masking.syntax import Insertion, Originals, UncertainQuoting, read_call
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Encoding, Secret, Spelling
from tests.support.cli import require

AWKWARD = "tr0ub'4dor $x&\"Zq"
WORSE = "p@ss\"w0rd\\ $HOME`id`&'x9"
PIECES = [
    *"\\\\''\"\"$`!#&|;<>(){}[]*?~=%:,/ \n\t-anh1é😀",
    "EOF",
    "\nEOF\n",
    "${x}",
    "$(id)",
    "\\n",
    "\\c",
    ": ",
    " #",
    "\r",
]
values = st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join)


def spelled(value, text=None, encoding=Encoding.ESCAPED):
    secret = Secret(value, "PASSWORD", "SECRET", "listed")
    return Spelling(value, secret) if text is None else Spelling(text, secret, encoding)


def fill_call(tool, arguments, value, files=None, results=()):
    """`files` are those on disk, and `results` what the model was shown."""
    spelling = spelled(value) if isinstance(value, str) else value

    def find(text):
        return [Insertion(*match.span(), spelling) for match in re.finditer("PH", text)]

    return read_call(ToolCall("call_1", tool, arguments), find).fill(Originals((files or {}).get, lambda: results))


def filled(tool, arguments, value, files=None, results=()):
    return fill_call(tool, arguments, value, files, results).arguments


def unless_refused(tool, arguments, value, files=None):
    try:
        return filled(tool, arguments, value, files)
    except UncertainQuoting:
        return None


def command(template, value):
    return filled("bash", {"command": template}, value)["command"]


def run(argv, folder, stdin=""):
    require(shutil.which(argv[0]), f"{argv[0]} is not installed")
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(folder), "LC_ALL": "C.UTF-8", "V": "v"}
    done = subprocess.run(
        [shutil.which(argv[0]), *argv[1:]], cwd=folder, env=env, input=stdin.encode(), capture_output=True, timeout=60
    )
    return done.stdout.decode(errors="replace")
