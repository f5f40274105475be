"""What each string of a call is for, going by the conventions for naming tools and their arguments."""

import re
from dataclasses import dataclass

from coatcheck.masking.quoting.code import Language, check_code
from coatcheck.masking.quoting.files import quote_edit, quote_file, quote_if_json
from coatcheck.masking.quoting.holes import HARMLESS, MARKERS, Holes
from coatcheck.masking.quoting.javascript import quote_javascript
from coatcheck.masking.quoting.patches import is_patch, quote_patch
from coatcheck.masking.quoting.shell import quote_argv, quote_shell, quote_typed
from coatcheck.model.jsonio import Json, JsonObject

# Names of arguments are compared in lower case and without separators.
_COMMAND = re.compile(r"(?:shell|bash|terminal|full)?(?:cmd|command)(?:s|line|string)?|argv")
_ARGV_TAIL = ("args", "arguments")
_TYPED = re.compile(r"chars|keys|keystrokes|input|text|data")
_PATH = re.compile(r"(?:target|absolute|relative|notebook)?(?:file|path|filepath|filename)|uri")
_OLD = re.compile(r"old(?:string|str|text|content)?|search|find")
_NEW = re.compile(r"new(?:string|str|text|content)|new|replace|replacement|inserttext|codeedit")
_CONTENT = re.compile(r"(?:file)?(?:contents?|text)|data|body")
_PATCH = re.compile(r"(?:patch|diff|unifieddiff)(?:text|content)?")
_CODE = re.compile(r"code|script|function|expression")
_SEARCH = re.compile(r"pattern|query|regex")
_SQL = re.compile(r"\s*(?:select|insert|update|delete|alter|create|grant|with)\s[^'\"]*['\"]", re.IGNORECASE)

_SHELL_TOOL = re.compile(r"(?<![a-z])(?:bash|shell|sh|zsh|terminal)(?![a-z])")
_TYPING_TOOL = re.compile(r"stdin|send.?keys|(?:write|send|interact).*(?:terminal|shell|process|pty)")
_OTHER_SHELL_TOOL = re.compile(r"powershell|pwsh")
_JAVASCRIPT_TOOL = re.compile(r"(?<![a-z])(?:exec|js|javascript)(?![a-z])")
_BROKEN_JSON = re.compile(r'\s*\{\s*"')
_TOOL_CALL = re.compile(r"\btools(?:\.[\w$]+\s*\(|\[)")


def quote_arguments(tool: str, arguments: Json, holes: Holes) -> None:
    call = _Call(tool.lower(), holes)
    if isinstance(arguments, str):
        call.free_form(arguments)
    else:
        call.value(arguments, "", {}, None)


@dataclass(frozen=True, slots=True, repr=False)
class _Call:
    tool: str
    holes: Holes

    def free_form(self, text: str) -> None:
        if _BROKEN_JSON.match(text):
            self.holes.allow_only(text, HARMLESS, "JSON, and the arguments are not valid JSON")
        elif is_patch(text) or "patch" in self.tool:
            quote_patch(text, self.holes)
        elif _JAVASCRIPT_TOOL.search(self.tool) or _TOOL_CALL.search(text):
            self._javascript(text)
        elif _SHELL_TOOL.search(self.tool) or _OTHER_SHELL_TOOL.search(self.tool):
            self._command(text)
        else:
            self._data(text, "")

    def value(self, value: Json, name: str, siblings: JsonObject, path: str | None) -> None:
        """`name` is the value's key, and `path` the file that the nearest object around it names."""
        if isinstance(value, dict):
            self._object(value, path)
        elif isinstance(value, list):
            self._list(value, name, siblings, path)
        elif isinstance(value, str) and MARKERS.search(value):
            self._string(value, name, siblings, path)

    def _object(self, value: JsonObject, path: str | None) -> None:
        named = [(re.sub(r"[-_]", "", key).lower(), item) for key, item in value.items()]
        strings = {name: item for name, item in named if isinstance(item, str)}
        path = next((item for name, item in strings.items() if _PATH.fullmatch(name)), path)
        old = next((name for name in strings if _OLD.fullmatch(name)), "")
        new = next((name for name in strings if _NEW.fullmatch(name)), "")
        edited = (old, new) if path is not None and new else ()
        if path is not None and edited:
            quote_edit(strings.get(old, ""), strings[new], path, self.holes)
        for name, item in named:
            if name not in edited:
                self.value(item, name, strings, path)

    def _list(self, items: list[Json], name: str, siblings: JsonObject, path: str | None) -> None:
        if all(isinstance(item, str) for item in items):
            if _COMMAND.fullmatch(name) and not name.endswith("s"):
                quote_argv(items, self.holes)
                return
            if name in _ARGV_TAIL:
                quote_argv([siblings.get("command") or siblings.get("cmd") or "", *items], self.holes)
                return
        for item in items:
            self.value(item, name, siblings, path)

    def _string(self, text: str, name: str, siblings: JsonObject, path: str | None) -> None:
        in_shell = _SHELL_TOOL.search(self.tool) or siblings.get("language") in ("bash", "sh", "shell", "zsh")
        if _COMMAND.fullmatch(name):
            self._command(text)
        elif name == "chars" or (_TYPED.fullmatch(name) and _TYPING_TOOL.search(self.tool)):
            quote_typed(text, self.holes)
        elif _PATCH.fullmatch(name) or (name == "input" and is_patch(text)):
            quote_patch(text, self.holes, path or "")
        elif _CONTENT.fullmatch(name) and (path is not None or "write" in self.tool):
            quote_file(text, path or "", self.holes)
        elif in_shell and (_CODE.fullmatch(name) or name == "input"):
            self._command(text)
        elif MARKERS.fullmatch(text):
            self._data(text, name)
        elif _CODE.fullmatch(name) or name == "input":
            self._script(text, name)
        elif name == "sql" or (name in ("query", "statement") and _SQL.match(text)):
            check_code(text, Language.SQL, self.holes)
        else:
            self._data(text, name)

    def _script(self, text: str, name: str) -> None:
        if _TOOL_CALL.search(text):
            self._javascript(text)
        elif name == "input":
            self._data(text, name)
        else:
            check_code(text, Language.OTHER, self.holes)

    def _javascript(self, text: str) -> None:
        quote_javascript(text, self.holes, lambda tool, arguments: quote_arguments(tool, arguments, self.holes))

    def _command(self, text: str) -> None:
        if _OTHER_SHELL_TOOL.search(self.tool):
            self.holes.allow_only(text, HARMLESS, "PowerShell")
        else:
            quote_shell(text, self.holes)

    def _data(self, text: str, name: str) -> None:
        if MARKERS.fullmatch(text):
            # A field that holds nothing else wants the value; a search wants what stands in the file.
            self.holes[text].settle(as_value=not _SEARCH.fullmatch(name))
        else:
            quote_if_json(text, self.holes)
