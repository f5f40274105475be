"""Secrets under a name that stands for several: `tokens:` in YAML, `API_KEYS = {...}`, a `[secrets]` section."""

import re
from collections.abc import Iterator
from itertools import islice

from coatcheck.detect.context.candidates import Candidate
from coatcheck.detect.context.lines import lines_from, lines_under
from coatcheck.detect.context.literals import argument_starts, opens_literal, read_literal
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.context.readers.bare import read_word
from coatcheck.detect.names import Grade, grade_name, is_about_a_secret, word_set

OPENING = rb"""(?i:(?<=s))(?:["']? ?[:=] ?(?P<braces>\{)|(?:(?P<section>\])|:)[ \t]*(?: #[^\n]{0,200})?\r?\n)"""

_ENTRY = re.compile(rb"""(?:- )?["']?(?P<name>[\w.@-]{1,60}+)["']? ?(?:=>|[:=]) ?(?=[^\s{\[|>=])""")
# Lock files list packages with names such as `js-tokens`.
_OF_A_PACKAGE = word_set("integrity hash narHash rev revision commit shasum resolution")
_MOST_ENTRIES = 40


def read_group(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """The entries are named after their owners, so the value must speak for itself."""
    grade = Grade.POSSIBLE if mention.grade is Grade.PASSWORD else Grade.FAINT
    found = []
    for start in islice(_entry_starts(text, mention, link), _MOST_ENTRIES):
        entry = _ENTRY.match(text, start)
        name = entry["name"].decode() if entry else ""
        # An entry with a telling name is read on its own account.
        if not entry or grade_name(name) or is_about_a_secret(name) or name in _OF_A_PACKAGE:
            continue
        value = (read_literal if opens_literal(text, entry.end()) else read_word)(text, entry.end())
        if value:
            found.append(Candidate(f"{mention.name}_{name}", grade, value, "group", may_be_words=False))
    return found


def _entry_starts(text: bytes, mention: Mention, link: re.Match[bytes]) -> Iterator[int]:
    if link["braces"]:
        yield from argument_starts(text, link.end())
    elif not link["section"]:
        yield from (line.start for line in lines_under(text, mention.start))
    elif mention.before.lstrip(b"0123456789 \t") == b"[":
        for line in lines_from(text, link.end()):
            if line.content.startswith(b"["):
                return
            yield line.start
