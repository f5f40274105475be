"""What one gateway has done, as counts."""

import threading
import time
from collections import Counter
from collections.abc import Collection, Iterable

from coatcheck.masking.placeholders import Placeholder
from coatcheck.model.audit import AuditedSecret
from coatcheck.model.exchange import CallOutcome, Exchange
from coatcheck.model.media import FileOutcome, describe_outcomes
from coatcheck.model.seen import SeenTexts

_MOST_NAMED = 8


class Tally:
    """The counts behind the lines that `run` and `serve` print at exit."""

    def __init__(self) -> None:
        self._requests = 0
        self._values, self._kinds = SeenTexts(), Counter[str]()
        self._calls: Counter[str] = Counter()
        self._files: dict[FileOutcome, None] = {}
        self._restored_in_text = 0
        self._statuses: Counter[str] = Counter()
        self._labels_by_place: dict[tuple[str, str], dict[str, None]] = {}
        self.exposed: list[AuditedSecret] = []
        """The secrets whose exposure came out while the gateway ran."""
        self.last_blocked: tuple[float, CallOutcome] | None = None
        """With its monotonic time."""
        self.has_changed = threading.Event()

    @property
    def masked_values(self) -> int:
        """How many different values have been masked."""
        return self._kinds.total()

    def masked(self, placeholders: Iterable[Placeholder], files: Iterable[FileOutcome]) -> None:
        self._files.update(dict.fromkeys(files))
        secrets = (each.spelling.secret for each in placeholders if not each.is_literal)
        kinds = {secret.as_listed.value: secret.kind for secret in secrets}
        self._kinds.update(kinds[value] for value in self._values.add(kinds))
        self.has_changed.set()

    def finished(self, exchange: Exchange, restored_in_text: int) -> None:
        self._requests += 1
        self._statuses[exchange.status] += 1
        self._calls.update(outcome.status for outcome in exchange.calls)
        self._restored_in_text += restored_in_text
        if blocked := [outcome for outcome in exchange.calls if outcome.status == "blocked"]:
            self.last_blocked = time.monotonic(), blocked[-1]
            self.has_changed.set()
        for use in (use for outcome in exchange.calls if outcome.status == "restored" for use in outcome.uses):
            if use.destination.kind in ("host", "file") and use.destination.name:
                self._labels_by_place.setdefault((use.destination.kind, use.destination.name), {})[use.label] = None

    def summary(self, *, expects_requests: bool = True) -> list[str]:
        if expects_requests and not self._requests:
            return [
                "warning: no request came through the gateway. If the agent did talk to a model, "
                "that traffic was not masked: run `coatcheck doctor`."
            ]
        kinds = ", ".join(f"{count} {kind}" for kind, count in self._kinds.most_common())
        masked = counted(self.masked_values, "value") + (f" ({kinds})" if kinds else "")
        restored = f"{counted(self._calls['restored'], 'tool call')} and {counted(self._restored_in_text, 'value')}"
        blocked = counted(self._calls["blocked"], "tool call")
        lines = [
            f"{counted(self._requests, 'request')}; masked {masked}; restored {restored} in text; blocked {blocked}"
        ]
        if files := describe_outcomes(self._files):
            lines.append(files)
        if refused := self._statuses["failed"]:
            lines.append(f"warning: {counted(refused, 'request')} could not be masked, and nothing of that was sent")
        if degraded := self._statuses["rules-only"]:
            lines.append(
                f"warning: the name-finding model failed, so rules alone masked {counted(degraded, 'request')}"
            )
        return [*lines, *self._places("host"), *self._places("file"), *map(exposure_warning, self.exposed)]

    def _places(self, kind: str) -> list[str]:
        places = [f"{name} ({_some(labels)})" for (its, name), labels in self._labels_by_place.items() if its == kind]
        return [f"{kind}s that got secrets: {_some(places)}"] if places else []


def exposure_warning(secret: AuditedSecret) -> str:
    hosts = _some({each.host or "a provider": None for each in secret.open_exposures})
    was = "was" if any(each.certain for each in secret.open_exposures) else "may have been"
    advice = f"Rotate it, then run: coatcheck audit resolve {secret.id}"
    return f"warning: {secret.label} {was} sent to {hosts} in clear. {advice}"


def _some(names: Collection[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(list(names)[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
