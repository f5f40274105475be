"""A write or an edit: its new text is read in its place in the file, and what the model copied stays as it was."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from coatcheck.masking.syntax.files.names import syntax_of_file
from coatcheck.masking.syntax.files.yaml import is_typed
from coatcheck.masking.syntax.holes import HOLE, Hole, Holes, UncertainQuoting, without_markers
from coatcheck.masking.syntax.layers import Layer, unknown
from coatcheck.masking.syntax.reader import FileChange, PatternInFile, Syntax, TextReader
from coatcheck.model.findings import Spelling

_MOST_PLACES = 20
_LINE_NUMBER = re.compile(r"\A(?:[\w./-]+:(?=\S))?\s*(?:\d+(?:[\t→|]|: ?))?")
_WORD = re.compile(r"[\w./~-]+")
# A key that was read over several lines of a program holds the quotes and commas between those lines.
_KEY_WITH_ITS_LAYOUT = re.compile(r"""-----BEGIN [^\n]*["'][ ,+]*\r?\n""")
_IN_FIRST_WORD = re.compile(rf"""[^\s=:>"']*{HOLE.pattern}""")
_WITHOUT_CONTEXT = unknown("an edit that does not show what is around it", "@+=", "include the whole line")

_Context = tuple[str, str, str, tuple[Layer, ...]]
"""A spelling, the character on either side of it, and its layers in the file."""


@dataclass(frozen=True, slots=True, repr=False)
class Originals:
    """The texts that the model may have copied from. They are asked for only when a value needs care."""

    read_text: Callable[[str], str | None] = lambda _path: None
    """A file's text, by a path as the call gives it. None if it cannot be read."""
    results: Callable[[], Iterable[tuple[str, str]]] = tuple
    """The session's earlier tool calls: the text of each one's arguments, and its result as the model saw it."""


def read_search(search: PatternInFile, holes: Holes, originals: Originals) -> None:
    """An escaped spelling is looked for as it is, if the file has it so. A URL's is too, if the file has neither."""
    for hole in holes.within(search.pattern):
        if hole.value != hole.spelling.text or hole.is_percent_encoded:
            text = originals.read_text(search.file) or ""
            has_value = hole.spelling.secret.value in text
            hole.as_read = hole.spelling.text in text or (hole.is_percent_encoded and not has_value)


def read_change(change: FileChange, reader: TextReader, originals: Originals) -> None:
    holes, both = reader.holes, change.text + (change.old or "")
    if not holes.need_care(both) and not any(map(_may_change, holes.within(both))):
        return
    on_disk = originals.read_text(reader.located(change.file)) if change.file else None
    on_disk = None if on_disk is None else _normal(without_markers(on_disk))
    beginning = (change.old is not None and on_disk) or change.text
    syntax = syntax_of_file(change.written_to, beginning) or syntax_of_file(change.file, beginning)
    if syntax is None:
        for hole in holes.within(change.old or ""):
            hole.keep_as_read()
        for hole in holes.within(change.text):
            hole.as_read = True
        return
    old = None if change.old is None else _settle_old_text(_normal(change.old), on_disk, syntax, reader)
    edit = _Edit(syntax, reader, on_disk or old or "", originals)
    texts = _after_change(change, old, on_disk, holes)
    if not texts and (old or change.locate) and (start := _IN_FIRST_WORD.match(change.text)):
        for hole in holes.within(start[0]):
            if hole.spelling.text not in (old or ""):
                hole.push(_WITHOUT_CONTEXT)
    for text in texts or [_normal(change.text)]:
        edit.read(text)


def _may_change(hole: Hole) -> bool:
    return hole.value != hole.spelling.text or is_typed(hole.value)


def _normal(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _as_read(text: str, holes: Holes) -> str:
    return _normal(holes.shown(text, lambda hole: hole.spelling.text))


def _after_change(change: FileChange, old: str | None, on_disk: str | None, holes: Holes) -> list[str]:
    """The whole file, for each place that the change may go to. Empty if it is new, or the place is not found."""
    text = _normal(change.text)
    if old is None or on_disk is None:
        return []
    if change.locate:
        return change.locate(on_disk)
    if not old:
        return [on_disk.removesuffix("\n") + "\n" + text]
    starts = [match.start() for match in re.finditer(re.escape(old), on_disk)][:_MOST_PLACES]
    texts = [holes.used(text) for _ in starts] if len(starts) > 1 else [text]
    return [on_disk[:at] + new + on_disk[at + len(old) :] for at, new in zip(starts, texts, strict=False)]


def _settle_old_text(old: str, on_disk: str | None, syntax: Syntax, reader: TextReader) -> str:
    """Make an edit's old text match the file, and return it. It is never refused."""
    holes = reader.holes
    as_read = _as_read(old, holes)
    if on_disk is not None and as_read not in on_disk and HOLE.search(old):
        # The model remembers what it wrote, and the file holds that with the value encoded.
        trial = _trial(reader)
        text = encoded = HOLE.sub(lambda marker: _fresh(holes[marker[0]].spelling, trial), holes.unadjusted(old))
        trial.read(syntax, text)
        try:
            stages = [hole.encode() for hole in trial.holes.within(text)]
        except UncertainQuoting:
            stages = []
        for marker, stage in zip(HOLE.findall(text), stages, strict=False):
            encoded = encoded.replace(stage.replaces[0] + marker + stage.replaces[1], stage.text)
        if encoded in on_disk:
            for hole, stage in zip(holes.within(old), stages, strict=True):
                hole.kept = hole.kept or stage
            return encoded
    for hole in holes.within(old):
        hole.keep_as_read()
    return as_read


def _trial(reader: TextReader) -> TextReader:
    """A reader whose holes are no part of the call."""
    return TextReader(Holes(), reader.readers, depth=reader.depth)


def _fresh(spelling: Spelling, trial: TextReader) -> str:
    return trial.holes.add(Hole(spelling, "", ""))


@dataclass(frozen=True, slots=True, repr=False)
class _Edit:
    syntax: Syntax
    reader: TextReader
    before: str
    """The file before the change, or as much of it as is known."""
    originals: Originals

    def read(self, text: str) -> None:
        holes = self.reader.holes
        self._keep_copied_lines(text)
        depths = {hole: len(hole.layers) for hole in holes.within(text) if hole.kept is None}
        if not depths:
            return
        # The grammar gets the real text of what is kept, since that may hold quotes of its own.
        text = HOLE.sub(lambda marker: _kept_text(holes[marker[0]]) or marker[0], text)
        self.reader.read(self.syntax, text)
        contexts = self._contexts_before({hole.spelling for hole in depths})
        for spot in holes.spots(text) if contexts else ():
            hole, depth = spot.hole, depths[spot.hole]
            context = hole.spelling.text, spot.before[-1:], spot.after[:1].strip(), tuple(hole.layers[depth:])
            if context in contexts and not self._was_encoded_before(hole, depth):
                del hole.layers[depth:]
                hole.keep_as_read()

    def _keep_copied_lines(self, text: str) -> None:
        """A line that the file has already, or that the model read in another file of this syntax."""
        holes = self.reader.holes
        own_lines = set(self.before.split("\n"))
        shown_lines = cache(lambda: set(self._shown_lines({hole.placeholder for hole in holes.within(text)})))
        for line in filter(HOLE.search, text.split("\n")):
            as_read = _as_read(line, holes)
            is_copy = as_read in own_lines or ("\n" in as_read and as_read in self.before)
            is_copy = is_copy or holes.shown(line, lambda hole: hole.placeholder).strip() in shown_lines()
            for hole in holes.within(line):
                if is_copy or _KEY_WITH_ITS_LAYOUT.match(hole.spelling.text):
                    hole.keep_as_read()

    def _shown_lines(self, placeholders: set[str]) -> Iterator[str]:
        for arguments, result in self.originals.results():
            if not any(placeholder in result for placeholder in placeholders):
                continue
            files = (word for word in _WORD.findall(arguments[:2000]) if not word.startswith("-"))
            if {syntax for file in files if (syntax := syntax_of_file(file))} == {self.syntax}:
                for line in result.split("\n"):
                    yield line.strip()
                    yield _LINE_NUMBER.sub("", line).strip()

    def _contexts_before(self, spellings: set[Spelling]) -> set[_Context]:
        """Where the spellings stand in the file before the change."""
        present = {each.text: each for each in spellings if each.text and each.text in self.before}
        if not present:
            return set()
        trial = _trial(self.reader)
        any_of_them = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
        text = re.sub(any_of_them, lambda match: _fresh(present[match[0]], trial), self.before)
        trial.read(self.syntax, text)
        return {
            (hole.spelling.text, before[-1:], after[:1].strip(), tuple(hole.layers))
            for hole, before, after in trial.holes.spots(text)
        }

    def _was_encoded_before(self, hole: Hole, depth: int) -> bool:
        """Then the spelling in the file may be only a piece of the encoded value, as `a&` is of `a&amp;`."""
        try:
            encoded = Hole(hole.spelling, "", "", hole.layers[depth:]).encode().text
        except UncertainQuoting:
            return False
        return encoded in self.before and encoded not in hole.spelling.text


def _kept_text(hole: Hole) -> str:
    return _normal(without_markers(hole.kept.text)) if hole.kept else ""
