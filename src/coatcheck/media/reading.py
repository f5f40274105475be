"""What was read from a file, and what is to be painted over in it."""

from typing import NamedTuple

import msgspec


class Box(NamedTuple):
    """A rectangle of pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def middle(self) -> int:
        return (self.top + self.bottom) // 2

    @property
    def area(self) -> int:
        return self.width * self.height

    def joined(self, other: "Box") -> "Box":
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Box(left, top, max(self.right, other.right), max(self.bottom, other.bottom))

    def lowered(self, rows: int) -> "Box":
        return Box(self.left, self.top + rows, self.right, self.bottom + rows)

    def scaled(self, factor: int, bounds: tuple[int, int]) -> "Box":
        left, top, right, bottom = (edge * factor for edge in self)
        return Box(left, top, min(right, bounds[0]), min(bottom, bounds[1]))

    def shared_area(self, other: "Box") -> int:
        width = min(self.right, other.right) - max(self.left, other.left)
        return max(width, 0) * max(min(self.bottom, other.bottom) - max(self.top, other.top), 0)

    def is_level_with(self, other: "Box") -> bool:
        """Whether the two could be on one line of text."""
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared >= 0.6 * min(self.height, other.height)


class Line(msgspec.Struct, array_like=True):
    """A line of text as it was recognised."""

    text: str
    box: Box
    edges: list[tuple[int, int]]
    """The left and right of each character."""

    @property
    def pitch(self) -> float:
        """The mean width of a character."""
        return self.box.width / len(self.text)

    def without(self, boxes: list[Box]) -> "Line":
        """With a space for each character that one of the boxes covers."""
        spans = [(box.left, box.right) for box in boxes if box.top <= self.box.middle <= box.bottom]
        text = (
            " " if any(start <= (left + right) / 2 <= end for start, end in spans) else character
            for character, (left, right) in zip(self.text, self.edges, strict=True)
        )
        return Line("".join(text), self.box, self.edges)

    def box_of(self, start: int, end: int) -> Box:
        """Around these characters and up to their neighbours, as one that was not recognised may stand between."""
        reach, margin = round(self.pitch), 1 + self.box.height // 8
        left, right = self.edges[start][0], max(self.edges[end - 1][1], self.edges[end - 1][0] + reach * 3 // 4)
        before, after = len(self.text[:start].rstrip()), len(self.text) - len(self.text[end:].lstrip())
        if before:
            left = max(left - reach, min(left - 1, self.edges[before - 1][1] + 1))
        if after < len(self.text):
            right = min(right + reach, max(right + 1, self.edges[after][0] - 1))
        # The network sets a sign next to a letter a little too far in.
        left -= reach // 5 * (before == start)
        right += reach // 4 * (after == end)
        return Box(
            left if before else self.box.left - margin,
            self.box.top - margin,
            right if after < len(self.text) else self.box.right + margin,
            self.box.bottom + margin,
        )


class Page(msgspec.Struct):
    """An image, a frame of an animation, or a page of a PDF."""

    lines: list[Line] = []
    layer: str = ""
    scale: float = 1
    """Of a PDF's page: the pixels to a point at which its lines were recognised."""


class FileReading(msgspec.Struct):
    """All the text that was read from one image or PDF."""

    pages: list[Page] = []
    hidden: list[tuple[str, str]] = []
    """Each hidden text, after the name of its field."""
    attached: list[Page] = []
    """The pages of images and PDFs that are attached to this file, or what an image's transparent pixels hold."""
    problem: str = ""
    """Why the file cannot be read, as a clause such as "it needs a password"."""
    is_pdf: bool = False

    def after(self, job: "PaintJob") -> "FileReading":
        """What is left to read once the file has been painted."""
        pages = []
        for number, page in enumerate(self.pages if self.is_pdf else self.pages[:1]):
            boxes = [box for cover in job.covers if cover.page == number for box in cover.boxes]
            lines = [line for each in page.lines if (line := each.without(boxes)).text.strip()]
            pages.append(Page(lines, job.pages.get(number, page).layer, page.scale))
        return FileReading(pages, is_pdf=self.is_pdf)


class Cover(msgspec.Struct, frozen=True):
    """One secret to paint over: boxes in the page's pixels, or a span of its text layer."""

    page: int
    captions: tuple[str, ...]
    """The first that fits is written on it."""
    boxes: tuple[Box, ...] = ()
    span: tuple[int, int] = (0, 0)


class ReadJob(msgspec.Struct, tag=True):
    data: bytes


class PaintJob(msgspec.Struct, tag=True):
    """The painted file has no metadata or attachments, so a job without covers only removes those."""

    data: bytes
    covers: list[Cover]
    pages: dict[int, Page] = {}
    """What replaces each PDF page that has a cover: the scale of its picture, and its masked text layer."""
    hidden_secrets: list[str] = []
    """No string in the painted PDF may hold one of these."""


class Painted(msgspec.Struct):
    """A file with its secrets painted over, or why that failed."""

    data: bytes = b""
    problem: str = ""
