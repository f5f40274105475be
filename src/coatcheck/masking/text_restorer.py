"""Restoring text, whole or as it streams."""

from coatcheck.masking.placeholders import Issued, Located
from coatcheck.model import jsonio
from coatcheck.model.text import splice


class TextRestorer:
    """The restoring of one reply's text, as opposed to its tool calls."""

    def __init__(self, issued: Issued, one_way: bool, *, in_json: bool = False) -> None:
        """`in_json`: the model was told to answer in JSON, so its placeholders stand inside strings."""
        self.issued = issued
        self._one_way = one_way
        self._in_json = in_json
        self.restored_ids: set[str] = set()

    def restorable(self, found: list[Located]) -> list[Located]:
        """A literal stands for no secret, so it comes back in one-way mode too."""
        return [each for each in found if each.placeholder.is_literal] if self._one_way else found

    def restore(self, text: str) -> str:
        return self._replace(text, self.issued.find(text))

    def restore_beginning(self, text: str) -> tuple[str, str]:
        """The restored text up to a tail that may begin a placeholder, and that tail."""
        found = self.issued.find(text)
        settled = found[-1].end if found else 0
        cut = settled + self.issued.unfinished_from(text[settled:])
        return self._replace(text[:cut], found), text[cut:]

    def _replace(self, text: str, found: list[Located]) -> str:
        found = self.restorable(found)
        self.restored_ids.update(each.placeholder.id for each in found)
        return splice(text, ((start, end, self._written(each.spelling.text)) for start, end, each in found))

    def _written(self, value: str) -> str:
        return jsonio.dumps_text(value)[1:-1] if self._in_json else value


class TextStream:
    """One block of streamed text."""

    def __init__(self, restorer: TextRestorer) -> None:
        self._restorer = restorer
        self._held = ""

    def feed(self, text: str) -> str:
        ready, self._held = self._restorer.restore_beginning(self._held + text)
        return ready

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held
