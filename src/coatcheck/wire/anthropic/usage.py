"""The token counts of a reply of Anthropic's, on the wire or in a transcript."""

from coatcheck.model.entries import SideUsage, Usage
from coatcheck.model.jsonio import JsonObject
from coatcheck.wire.reading import count, objects, string

_SIDE_PURPOSES = {"advisor_message": "advisor", "compaction": "compaction"}
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def read_usage(usage: JsonObject) -> tuple[Usage, tuple[SideUsage, ...]]:
    """`iterations` lists each inference of the request.

    The counts beside it leave out advisors and compactions, and may have the input of the first inference alone.
    """
    own, side = [], []
    for iteration in objects(usage.get("iterations")):
        if purpose := _SIDE_PURPOSES.get(string(iteration.get("type"))):
            side.append(SideUsage(purpose, string(iteration.get("model")) or None, _usage(iteration)))
        else:
            own.append(iteration)
    total = {name: max(count(usage.get(name)), sum(count(each.get(name)) for each in own)) for name in _COUNTS}
    return _usage(total), tuple(side)


def _usage(counts: JsonObject) -> Usage:
    fresh, output, read, written = (count(counts.get(name)) for name in _COUNTS)
    return Usage(fresh + read + written, output, read, written)
