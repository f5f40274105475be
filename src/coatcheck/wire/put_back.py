"""Showing the model its earlier tool calls as it wrote them, and why any was blocked."""

from collections.abc import Callable, Sequence

from coatcheck.masking.vault_access import ChangedCall
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import JsonObject
from coatcheck.wire.api import Api, CallSite


def put_back(
    api: Api,
    request: JsonObject,
    originals: Callable[[Sequence[ToolCall]], list[ChangedCall | None]],
    blocked_by_id: Callable[[str], ChangedCall | None],
) -> set[int]:
    """Returns the `id` of each object that now holds the model's own words."""
    sites = [site for message in api.conversation(request) for site in api.tool_sites(message)]
    changes = iter(originals([site.read() for site in sites if isinstance(site, CallSite)]))
    verbatim = set()
    # Some providers use an id again in each turn, so a result belongs to the latest call before it.
    blocked: dict[str, ChangedCall] = {}
    if api.is_continued(request):
        results = [str(site.call_id) for site in sites if not isinstance(site, CallSite)]
        blocked = {call_id: change for call_id in results if (change := blocked_by_id(call_id))}
    for site in sites:
        if isinstance(site, CallSite):
            blocked.pop(site.id, None)
            if change := next(changes):
                site.write(change.original)
                verbatim.add(id(site.holder))
                if change.reason:
                    blocked |= dict.fromkeys(filter(None, (site.id, change.match)), change)
        elif change := blocked.get(str(site.name)) or blocked.get(str(site.call_id)):
            site.explain(change.original.name, change.reason)
    return verbatim
