"""The property behind these tests: for any password, a place's real consumer reads it back, or the call is blocked.

`PASSWORDS=50 pytest tests/masking/syntax/read_back` draws fifty times as many.
"""

import os
import random
import shutil
import string
import subprocess
from dataclasses import dataclass

from tests.masking.syntax.calls import unless_refused
from tests.support.cli import require

PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " "
BEYOND_ASCII = "éßñЖ中😀\u00a0\u2028"
# What means something in some syntax, but which single characters would rarely add up to.
SEQUENCES = r"""\n \u0041 \1 ${x} $x $(id) #{x} @x {0} {{ }} %s %41 %(x)s &amp; ]]> ??/ -- /* */ $$ $& ?> <? %{x}"""
IDIOMS = [*"\\\\''\"\"$`\t\n\r", *SEQUENCES.split(), ": ", " #", " ;", '"""', "'''", '"#', "\\'", "\\\\"]
# As password generators make them. No place may block these.
EVERYDAY = ["Xk9$mP2!vL@q7&Rt", "wJalr/K7MDENG+bPxRf3k=", "Summer#2024!", "q[7*Zp:w(3?hN<e2", "z^4;Tn|8{x}~,>"]
SEPARATOR = "\x1e"


def passwords(seed, count):
    chance = random.Random(seed)
    drawn = [chance.choice(EVERYDAY), 'k7&Rz"9Tm\\n%41x']
    for _ in range(count * int(os.environ.get("PASSWORDS", 1))):
        alphabet = chance.choice([PRINTABLE, string.punctuation + " ", [*IDIOMS, *"ab"], PRINTABLE + BEYOND_ASCII * 4])
        drawn.append("".join(chance.choices(alphabet, k=chance.randint(2, 10))))
    return list(dict.fromkeys(drawn))


@dataclass
class Case:
    template: str
    password: str
    filled: str


def cases(templates, fill, count):
    """The cases that are not blocked. `fill` gets a template and a password, and returns None for a block."""
    found = []
    for template in templates:
        assert [each for each in EVERYDAY if fill(template, each) is None] == [], f"blocked in {template}"
        tried = [Case(template, each, fill(template, each)) for each in passwords(template, count)]
        found += [case for case in tried if case.filled is not None]
    return found


def in_file(path, before="", after=""):
    """Fills a template as a piece of a file that is written whole."""

    def fill(template, password):
        call = unless_refused("write", {"path": path, "content": before + template + after}, password)
        return call and call["content"].removeprefix(before).removesuffix(after)

    return fill


def in_command(template, password):
    call = unless_refused("bash", {"command": template}, password)
    return call and call["command"]


def assert_read_back(tried, read, expected=lambda case: case.password):
    read = list(read)
    wrong = [(case, got) for case, got in zip(tried, read, strict=False) if got != expected(case)]
    assert not wrong, "\n".join(f"{case.password!r} in {case.filled!r} gave {got!r}" for case, got in wrong[:8])
    assert len(read) == len(tried) > 0


def search_path():
    return os.pathsep.join([os.environ["PATH"], "/usr/sbin"])


def need(*programs):
    for program in programs:
        require(shutil.which(program, path=search_path()), f"{program} is not installed")


def output(command, folder, stdin="", **variables):
    """What a shell command prints. It must succeed."""
    env = {"PATH": search_path(), "HOME": str(folder), "LC_ALL": "C.UTF-8", **variables}
    done = subprocess.run(["bash", "-c", command], cwd=folder, env=env, input=stdin.encode(), capture_output=True)
    assert done.returncode == 0, (done.stdout[-200:] + done.stderr[:3000]).decode(errors="replace")
    return done.stdout.decode(errors="replace")


def outputs_of_each(texts, name, command, folder, **variables):
    """Writes each text to a file of this name in a folder of its own, and runs the command there."""
    for number, text in enumerate(texts):
        (folder / f"{number:05}").mkdir()
        (folder / f"{number:05}" / name).write_bytes(text.encode())
    loop = f'for d in [0-9]*/; do (cd "$d"; {command}) </dev/null 2>&1; printf {SEPARATOR}; done'
    return output(loop, folder, **variables).split(SEPARATOR)[:-1]
