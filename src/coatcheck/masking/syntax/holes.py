"""Holes, and the markers that stand for them and for a shell's expansions while a call is read."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from coatcheck.masking.added_quotes import without_added_quotes
from coatcheck.masking.syntax.layers import Layer, Quoted, Unwritable, impossible
from coatcheck.masking.syntax.steps import Command, Substitution, Variable
from coatcheck.model.findings import Encoding, Spelling

# Unicode leaves these planes unassigned or private, and every grammar takes their characters for ordinary text.
_HOLES, _ADJUSTMENTS, _EXPANSIONS = range(0x40000, 0xE0000), range(0xF0000, 0x100000), range(0x100000, 0x110000)
HOLE_RANGE = f"{chr(_HOLES[0])}-{chr(_HOLES[-1])}"
HOLE = re.compile(f"[{HOLE_RANGE}]")
ADJUSTMENT = re.compile(f"[{chr(_ADJUSTMENTS[0])}-{chr(_ADJUSTMENTS[-1])}]")
EXPANSION = re.compile(f"[{chr(_EXPANSIONS[0])}-{chr(_EXPANSIONS[-1])}]")
UNKNOWN = "\ufffc"
"""Stands for text that is known only at run time."""
RUN_TIME = re.compile(f"[{UNKNOWN}{HOLE_RANGE}{chr(_ADJUSTMENTS[0])}-{chr(_EXPANSIONS[-1])}]")
"""Any character that stands for other text."""

_FOR_ITS_SOURCE = (Encoding.ESCAPED, Encoding.URL)
_PLAIN = re.compile(r"[\w.-]*", re.ASCII)
# Even a plain value changes its meaning after a backslash or a `$NAME`.
_JOINED = re.compile(rf"(?:\\|\$\{{?\w*+:?)[{HOLE_RANGE}]")
# Each shell within a shell multiplies the length of a value's quotes.
_MOST_GROWTH = 4096
_TOO_OFTEN = impossible("so many places", "split the call")


class UncertainQuoting(Exception):
    """A value cannot be put in with certainty. The reason is a sentence for the model, and holds no value."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(reason)
        self.path, self.reason = path, reason


class Unparsable(Exception):
    """A text does not parse, or is nested too deeply to follow."""


class Stage(NamedTuple):
    """A value after some of its layers."""

    text: str
    spelling: Spelling
    """The part of `text` that spells the value: all but the quotes that were added around it."""
    replaces: tuple[str, str] = ("", "")


@dataclass(slots=True, repr=False, eq=False)
class Hole:
    spelling: Spelling
    path: str
    placeholder: str
    """As the model wrote it."""
    layers: list[Layer] = field(default_factory=list)
    """Outermost first."""
    uses: list["Hole"] = field(default_factory=list)
    """A copy for each place that its text reaches through a variable. Their layers lie inside its own."""
    as_read: bool = False
    """A spelling that was escaped or percent-encoded for its source stays so, and does not stand for the value."""
    kept: Stage | None = None
    """What it holds inside the layers that it has. No further ones are pushed."""
    stages: list[Stage] = field(default_factory=list)
    """Set by `encode`: what entered each layer, innermost first, and last what left the outermost."""

    @property
    def value(self) -> str:
        """The text that the innermost consumer must read."""
        stands_for_value = self.spelling.encoding in _FOR_ITS_SOURCE and not self.as_read
        return self.spelling.secret.value if stands_for_value else without_added_quotes(self.spelling).text

    def push(self, layer: Layer) -> None:
        if self.kept is None:
            self.layers.append(layer)

    def stand_for_value(self) -> None:
        """Drop the escapes of the spelling's source for good."""
        if self.spelling.encoding is Encoding.ESCAPED or (self.is_percent_encoded and not self.as_read):
            self.spelling = Spelling(self.spelling.secret.value, self.spelling.secret)

    @property
    def is_percent_encoded(self) -> bool:
        return self.spelling.encoding is Encoding.URL

    def keep_percent_encoding(self) -> None:
        self.as_read = self.as_read or self.is_percent_encoded

    def keep_as_read(self) -> None:
        self.kept = self.kept or Stage(self.spelling.text, self.spelling)

    def entering(self, depth: int) -> str:
        """The text that the layer at this depth was given. Empty if the hole has no such layer."""
        return self.stages[len(self.layers) - 1 - depth].text if self.stages and depth < len(self.layers) else ""

    def encode(self) -> Stage:
        self.stages = [self._innermost()]
        for layer in reversed(self.layers):
            try:
                self.stages.append(_through(layer, self.stages[-1]))
            except Unwritable as advice:
                self.refuse(f"cannot be written in {layer.name}: {advice}")
            if len(self.stages[-1].text) > _MOST_GROWTH * (len(self.spelling.text) + 1):
                self.refuse("is nested in too many quotes: put the command in a script")
        return self.stages[-1]

    def refuse(self, why: str) -> NoReturn:
        raise UncertainQuoting(self.path, f"the value of {self.placeholder} in `{self.path}` {why}.")

    def _innermost(self) -> Stage:
        if self.kept:
            return self.kept
        if not self.uses:
            value, spelling = self.value, without_added_quotes(self.spelling)
            return Stage(value, spelling if value == spelling.text else Spelling(value, spelling.secret))
        first, *others = (use.encode() for use in self.uses)
        if any((other.text, other.replaces) != (first.text, first.replaces) for other in others):
            self.refuse("reaches places that need different quoting: write the placeholder itself in each of them")
        return first


def _through(layer: Layer, stage: Stage) -> Stage:
    quoted = layer.apply(stage.text)
    replaces = quoted.replaces
    if any(stage.replaces):
        if any(replaces):
            raise Unwritable
        before, after = (layer.apply(text).whole if text else "" for text in stage.replaces)
        replaces = before, after
    return Stage(quoted.whole, _spelling_after(layer, stage, quoted), replaces)


def _spelling_after(layer: Layer, stage: Stage, quoted: Quoted) -> Spelling:
    before, text = stage.spelling, quoted.text
    if before.text != stage.text:
        # The quotes of an inner layer are no part of the spelling.
        with suppress(Unwritable):
            inner = layer.apply(before.text).text
            text = inner if inner in text else text
    if text == before.text:
        return before
    if before.encoding in (Encoding.RAW, Encoding.ESCAPED):
        return Spelling(text, before.secret, Encoding.URL if layer.percent_encodes else Encoding.ESCAPED)
    # An escaped spelling stands for the whole value, which a piece or an encoding of it must never do.
    return Spelling(text, before.secret, before.encoding)


@dataclass(slots=True, repr=False, eq=False)
class Adjustment:
    """Words of the model's that may have to change for a value's sake: `echo`, and a hunk's header."""

    text: str
    rewrite: Callable[[], str] | None = None
    """Called once the holes are encoded."""


class Spot(NamedTuple):
    """A hole with the text on either side of it, up to and with the next hole's marker."""

    hole: Hole
    before: str
    after: str

    @property
    def is_alone(self) -> bool:
        return not self.before and not self.after

    def requoted(
        self, text: str, quotes: Sequence[str], new_quotes: Sequence[str], escape: Callable[[str], str] = str
    ) -> Quoted:
        """The whole literal in other quotes, for a value that its own cannot hold. They must have had no escapes.

        Each pair is the opening and the closing quote. `quotes` is empty for a literal that has none.
        """
        if RUN_TIME.search(self.before + self.after):
            raise Unwritable(f"put {new_quotes[0]}…{new_quotes[1]} around the whole text")
        opening, closing = new_quotes[0] + escape(self.before), escape(self.after) + new_quotes[1]
        old_opening, old_closing = quotes or ("", "")
        if not quotes and self.is_alone:
            return Quoted(escape(text), opening, closing)
        return Quoted(escape(text), opening, closing, (old_opening + self.before, self.after + old_closing))


def without_markers(text: str) -> str:
    return RUN_TIME.sub(UNKNOWN, text)


def is_plain(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text))


class Holes:
    """What the markers of one call stand for."""

    def __init__(self) -> None:
        self._holes: list[Hole] = []
        self._adjustments: list[Adjustment] = []
        self._expansions: list[Variable | Substitution] = []

    def __len__(self) -> int:
        return len(self._holes)

    def __iter__(self) -> Iterator[Hole]:
        return iter(self._holes)

    def __getitem__(self, marker: str) -> Hole:
        return self._holes[ord(marker) - _HOLES.start]

    def add(self, hole: Hole) -> str:
        if len(self._holes) == len(_HOLES):
            hole.push(_TOO_OFTEN)
            return UNKNOWN
        self._holes.append(hole)
        return chr(_HOLES[len(self._holes) - 1])

    def add_adjustment(self, adjustment: Adjustment) -> str:
        if len(self._adjustments) == len(_ADJUSTMENTS):
            return adjustment.text
        self._adjustments.append(adjustment)
        return chr(_ADJUSTMENTS[len(self._adjustments) - 1])

    def add_expansion(self, expansion: Variable | Substitution) -> str:
        if len(self._expansions) == len(_EXPANSIONS):
            raise Unparsable
        self._expansions.append(expansion)
        return chr(_EXPANSIONS[len(self._expansions) - 1])

    def adjustment(self, text: str) -> Adjustment | None:
        return self._adjustments[ord(text) - _ADJUSTMENTS.start] if ADJUSTMENT.fullmatch(text) else None

    def expansion(self, marker: str) -> Variable | Substitution:
        return self._expansions[ord(marker) - _EXPANSIONS.start]

    def within(self, text: str) -> list[Hole]:
        return [self[marker] for marker in HOLE.findall(text)]

    def spots(self, text: str) -> Iterator[Spot]:
        positions = [match.start() for match in HOLE.finditer(text)]
        for previous, at, following in zip([0, *positions], positions, [*positions[1:], len(text)], strict=False):
            yield Spot(self[text[at]], text[previous:at], text[at + 1 : following + 1])

    def push(self, text: str, layer: Layer) -> str:
        """Give each hole of the text the layer, inside those that it has. Returns the text."""
        for hole in self.within(text):
            hole.push(layer)
        return text

    def push_each(self, text: str, layer_for: Callable[[Spot], Layer]) -> None:
        for spot in self.spots(text):
            spot.hole.push(layer_for(spot))

    def used(self, text: str) -> str:
        """The text with a new copy of each hole, for one more place that it reaches."""

        def copy(marker: re.Match[str]) -> str:
            hole = self[marker[0]]
            hole.uses.append(Hole(hole.spelling, hole.path, hole.placeholder, as_read=hole.as_read, kept=hole.kept))
            return self.add(hole.uses[-1])

        return HOLE.sub(copy, text)

    def substituted_commands(self) -> list[Command]:
        """Those that stand inside a `$(…)`, a `<(…)` or backticks."""
        return [command for each in self._expansions if isinstance(each, Substitution) for command in each.commands]

    def unadjusted(self, text: str) -> str:
        return ADJUSTMENT.sub(lambda marker: self._adjustments[ord(marker[0]) - _ADJUSTMENTS.start].text, text)

    def shown(self, text: str, show: Callable[[Hole], str]) -> str:
        """The text without the markers of holes and adjustments."""
        return HOLE.sub(lambda marker: show(self[marker[0]]), self.unadjusted(text))

    def need_care(self, text: str) -> bool:
        """Whether a grammar is worth loading for the text."""
        open_holes = [hole for hole in self.within(text) if hole.kept is None]
        return any(not is_plain(hole.value) for hole in open_holes) or bool(_JOINED.search(text))
