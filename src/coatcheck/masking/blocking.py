"""A blocked call: why it was blocked, and the call that the agent gets in its place."""

import re
from dataclasses import dataclass

from coatcheck.model.destinations import BlockCause, CallBlock

BLOCKED_TOOL = "coatcheck_blocked_"
BLOCKED_NAME = re.compile(f"{BLOCKED_TOOL}[a-z0-9_]+")
_DIGEST_LENGTH = 10
# Providers refuse a longer name.
_LONGEST_NAME = 64

# Each cause in a few words, and for some also with the secret's label and its destination.
_CAUSES = {
    BlockCause.HOST: ("{label} to {name}", "{label} to unknown host", "secret to unknown host"),
    BlockCause.UNKNOWN_DESTINATION: ("{label} to unclear place", "secret to unclear place"),
    BlockCause.COMMITTED_FILE: ("{label} in committed file", "secret in committed file"),
    BlockCause.PROSE_FILE: ("{label} in document", "secret in document"),
    BlockCause.PUBLISHED: ("{label} in published text", "secret in published text"),
    BlockCause.LOOSENS_PROTECTION: ("only the user may do this",),
    BlockCause.TOOL_POLICY: ("tool may not get secrets",),
    BlockCause.OTHER_SESSION: ("placeholder of another session",),
    BlockCause.BROKEN_PLACEHOLDER: ("unknown placeholder",),
    BlockCause.ONE_WAY: ("one way mode",),
    BlockCause.QUOTING: ("value cannot be quoted",),
    BlockCause.CUT_OFF: ("arguments cut off",),
}


@dataclass(frozen=True, slots=True)
class Refusal:
    block: CallBlock
    reason: str
    """For the model, to follow `coatcheck blocked this call:`."""

    def tool_name(self, digest: str) -> str:
        """The name of a tool that does not exist. It says why, since some agents show the user nothing else."""
        name = self.block.destination.name if self.block.destination else ""
        causes = (each.format(label=self.block.label, name=name) for each in _CAUSES[self.block.cause])
        words = ([*re.findall("[a-z0-9]+", cause.lower()), digest[:_DIGEST_LENGTH]] for cause in causes)
        return next(name for each in words if len(name := BLOCKED_TOOL + "_".join(each)) <= _LONGEST_NAME)
