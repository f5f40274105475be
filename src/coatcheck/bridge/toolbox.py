"""Running a tool for a caller: its rights, its arguments, and what its result may show."""

from collections.abc import Iterable

import msgspec

from coatcheck.bridge.payloads import LARGEST_RESULT, Payloads
from coatcheck.model import jsonio
from coatcheck.model.bridge import Call, Grant, Tool
from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.grammar import Grammar
from coatcheck.model.jsonio import JsonObject


class Toolbox:
    def __init__(self, tools: Iterable[Tool], placeholder_prefix: str) -> None:
        self._tools = list(tools)
        self._payloads = Payloads()
        self._placeholder = Grammar(placeholder_prefix).exact_or_cut

    def granted(self, grant: Grant) -> dict[str, Tool]:
        tools = [tool for tool in self._tools if tool.name in grant.tools]
        return {tool.name: tool for tool in [*tools, self._payloads.tool]} if tools else {}

    def run(self, name: str, arguments: JsonObject, call: Call) -> list[str]:
        """The texts of the reply."""
        if (tool := self.granted(call.grant).get(name)) is None:
            raise NotFoundError("this session has no such tool")
        # Models write null for an argument that they mean to leave out, and sometimes quote a number.
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            typed = msgspec.convert(given, tool.arguments, strict=False)
        except msgspec.ValidationError as error:
            raise CoatcheckError(f"the arguments do not fit the tool's schema: {error!s:.200}") from None
        result = tool.run(typed, call)
        text = self._placeholder.sub(r"[hidden: \g<label>]", jsonio.dumps_text(msgspec.to_builtins(result.data)))
        if len(data := text.encode()) + len(result.verbatim.encode()) > LARGEST_RESULT:
            text = jsonio.dumps_text(self._payloads.keep(data))
        return [text, result.verbatim] if result.verbatim else [text]
