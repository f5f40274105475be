"""What the model is told when a call takes a secret where it does not belong. No reason suggests a way round."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from coatcheck.masking.destinations.permits import permit_command
from coatcheck.model.destinations import BlockCause, CallBlock

Occasion: TypeAlias = Literal["prose", "copy", "forced"]
"""A way into a file that calls for advice of its own."""

_OBJECTIONS: dict[BlockCause | Occasion, str] = {
    BlockCause.HOST: "would send {secret} to {place}, which is not known as a host that it belongs to.",
    BlockCause.PUBLISHED: (
        "would put the real value of {secret} into text that `{place}` publishes. Leave it out: name the variable in "
        "plain words instead."
    ),
    BlockCause.COMMITTED_FILE: (
        "would write the real value of {secret} into {place}, which git would commit. In code, read it from the "
        "environment; in an example file, leave it empty; if the file is meant to hold secrets, first add it to "
        ".gitignore."
    ),
    "copy": (
        "would copy the real value of {secret} into {place}, which git would commit. In an example file, write the "
        "names with empty values; if the copy is meant to hold secrets, first add it to .gitignore, or keep it outside "
        "the repository."
    ),
    "forced": "would make git commit the real value of {secret}, which it now ignores. Leave {place} out.",
    "prose": (
        "would write the real value of {secret} into {place}, a document that people read and share. Name the variable "
        "in plain words instead."
    ),
}
_UNTOLD = {
    "host": (
        "would send {secret} to a host that cannot be told before the call runs. State the host in a plain command, or "
        "open the page before typing into it."
    ),
    "file": "would write {secret} into a file that cannot be told before the call runs. Name the file in the call.",
}
_ASK = "If the user does want it there, ask them to run `{command}` themselves, then repeat the call."
_MOST_LABELS = 5


def destination_reason(blocks: Sequence[CallBlock], through: str, occasion: Occasion | None) -> str:
    """`blocks` has each secret that one destination may not get. `through` is the variable or file, if any."""
    first = blocks[0]
    labels = list(dict.fromkeys(block.label for block in blocks))
    secret = ", ".join(labels[:_MOST_LABELS]) + (" and more" if labels[_MOST_LABELS:] else "")
    kind, place = (first.destination.kind, first.destination.name) if first.destination else ("host", "")
    objection = _OBJECTIONS.get(occasion or first.cause) or _UNTOLD[kind]
    reason = f"`{first.argument}` " + objection.format(
        secret=f"{secret} (in {through})" if through else secret, place=place
    )
    if not first.permit:
        return reason
    command = permit_command(dict.fromkeys(block.secret_id for block in blocks), first.permit)
    return f"{reason} {_ASK.format(command=command)}"


def loosening_reason(argument: str, how: str) -> str:
    return f"`{argument}` would {how}. Only the user may do that: tell them what you need and why."
