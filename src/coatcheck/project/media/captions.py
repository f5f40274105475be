"""What the model is told after a painted file, or in place of one that is not sent."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

_MOST_LISTED = 100


class Listed(NamedTuple):
    page: int
    placeholder: str
    restores: bool


def on_image(painted: list[Listed], frames: int) -> str:
    sentences = ["coatcheck removed secrets from the image above."]
    if painted:
        sentences = [f"coatcheck painted over secrets in the image above, from the top: {_names(painted)}."]
    if frames > 1:
        sentences.append("Only the first frame of the animation is left.")
    return _caption(sentences, painted)


def on_pdf(painted: list[Listed]) -> str:
    pages = groupby(painted[:_MOST_LISTED], lambda each: each.page)
    sentences = ["coatcheck removed secrets from the PDF above, along with its metadata, links and attachments."]
    sentences += [f"Painted over on page {page + 1}: {_names(on_page)}." for page, on_page in pages]
    if more := len(painted[_MOST_LISTED:]):
        sentences.append(f"{more} more follow.")
    return _caption(sentences, painted[:_MOST_LISTED])


def on_withheld(noun: str, reason: str) -> str:
    return f"[coatcheck did not send this {noun}, because {reason}. Ask for its content as text if you need it.]"


def _names(painted: Iterable[Listed]) -> str:
    return ", ".join(dict.fromkeys(each.placeholder + " (seen only)" * (not each.restores) for each in painted))


def _caption(sentences: list[str], painted: list[Listed]) -> str:
    if not all(each.restores for each in painted):
        sentences.append("One that is seen only cannot be used in a tool call: get its value from a file or the user.")
    return f"[{' '.join(sentences)}]"
