"""Masking a task's texts so that they can be given back exactly."""

import re
from collections.abc import Iterator

from coatcheck.masking.masker import Mode, Passage, Use
from coatcheck.masking.placeholders import literal
from coatcheck.masking.scanner import Occurrence
from coatcheck.model.text import splice
from coatcheck.project.protection import Protection
from coatcheck.store.texts import storable


class VaultMasking:
    def __init__(self, protection: Protection) -> None:
        self._protection = protection
        self._knowledge = protection.knowledge
        self._lookalike = self._knowledge.grammar.exact_or_open

    def mask(self, task_id: str, texts: list[str], scopes: tuple[str, ...] = ()) -> list[str]:
        passages, scope = [Passage(text) for text in texts], _scope(task_id)
        for session in scopes:
            # An agent writes a placeholder, and the tool gets its value with none of the context that gave it away.
            found = self._protection.masker(session, Use.SCAN).locate(passages)
            guesses = [span.spelling for spans in found.values() for span in spans if not span.certain]
            self._knowledge.learn(self._knowledge.scope(scope), guesses)
        secrets = self._protection.masker(scope, Use.STORAGE).locate(passages)
        hidden = [list(self._with_lookalikes(text, secrets.get(at, []))) for at, text in enumerate(texts)]
        placeholders = self._knowledge.placeholders([span.spelling for spans in hidden for span in spans], None)
        write = self._knowledge.write
        return [
            storable(splice(text, ((span.start, span.end, write(placeholders[span.spelling.text])) for span in spans)))
            for text, spans in zip(texts, hidden, strict=True)
        ]

    def mask_again(self, task_id: str, masked: list[str]) -> list[str]:
        masker = self._protection.masker(_scope(task_id), Use.STORAGE)
        changed = masker.mask([Passage(text, Mode.KNOWN) for text in masked]).changed
        return [changed.get(at, text) for at, text in enumerate(masked)]

    def deliver(self, masked: str) -> str:
        known = {start: placeholder for start, _, placeholder in self._protection.located(masked)}

        def value(match: re.Match[str]) -> str:
            placeholder = known.get(match.start())
            if placeholder is None or (self._knowledge.settings.one_way and not placeholder.is_literal):
                return f"[hidden: {match[0].partition('_')[2].rpartition('_')[0]}]"
            if not placeholder.is_literal:
                # The receiver's session has not seen what made a guess of it, and must still hide it from its model.
                self._protection.add_unstored(placeholder.spelling)
            return placeholder.spelling.text

        return self._knowledge.grammar.exact.sub(value, masked)

    def _with_lookalikes(self, text: str, secrets: list[Occurrence]) -> Iterator[Occurrence]:
        position = 0
        for secret in [*secrets, None]:
            for match in self._lookalike.finditer(text, position, secret.start if secret else len(text)):
                if secret or match["open"] is None:
                    yield Occurrence(match.start(), match.end(), literal(match[0]))
            if secret:
                yield secret
                position = secret.end


def _scope(task_id: str) -> str:
    return f"task/{task_id}"
