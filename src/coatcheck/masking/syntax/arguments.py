"""What each string of a call is for, going by the conventions for naming tools and their arguments."""

import re
from dataclasses import dataclass, replace

from coatcheck.masking.syntax import patterns
from coatcheck.masking.syntax.files.patches import is_patch, read_patch
from coatcheck.masking.syntax.holes import HOLE
from coatcheck.masking.syntax.layers import unknown
from coatcheck.masking.syntax.reader import FileChange, Syntax, TextReader
from coatcheck.masking.syntax.shell.flow import read_argv, read_typed
from coatcheck.masking.syntax.source.tool_scripts import read_tool_script
from coatcheck.masking.syntax.steps import Code, FileWrite, Script, Step, ToolField, Unread
from coatcheck.masking.syntax.values.sql import dialect_named_in, is_statement
from coatcheck.model.jsonio import Json, JsonObject

# Names of arguments are compared in lower case and without separators.
_COMMAND = re.compile(r"(?:shell|bash|terminal|full)?(?:cmd|command)(?:s|line|string)?|argv")
_ARGV_TAIL = ("args", "arguments")
_FOLDER = re.compile(r"workdir|cwd|dirpath|directory|workingdirectory")
_TYPED = re.compile(r"chars|keys|keystrokes|input|text|data")
_PATH = re.compile(r"(?:target|absolute|relative|notebook)?(?:file|path|filepath|filename)|uri")
_OLD = re.compile(r"old(?:string|str|text|content)?|search|find")
_NEW = re.compile(r"new(?:string|str|text|content)|new|replace|replacement|inserttext|codeedit")
_CONTENT = re.compile(r"(?:file)?(?:contents?|text)|data|body")
_BODY = ("data", "body")
_ONE_FIELD = re.compile(rf"\w+={HOLE.pattern}")
_PATCH = re.compile(r"(?:patch|diff|unifieddiff)(?:text|content)?")
_CODE = re.compile(r"code|script|function|expression|newsource")
_MANIFEST = re.compile(r"manifests?|\w*yaml(?:content)?")
_SEARCH = re.compile(r"pattern|query|regex")
_LITERAL_SEARCH = ("literal", "fixedstrings")
_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]*://")

_SHELL_TOOL = re.compile(r"(?<![a-z])(?:bash|shell|sh|zsh|terminal)(?![a-z])")
_TYPING_TOOL = re.compile(r"stdin|send.?keys|(?:write|send|interact).*(?:terminal|shell|process|pty)")
_OTHER_SHELL_TOOL = re.compile(r"powershell|pwsh")
_JAVASCRIPT_TOOL = re.compile(r"(?<![a-z])(?:exec|js|javascript)(?![a-z])")
_GREP_TOOL = re.compile(r"grep|search_file_content")
_HTTP_TOOL = re.compile(r"http|request|(?<![a-z])(?:api|rest)(?![a-z])")
_MOVING_TOOL = re.compile(r"(?:move|copy|rename)_?file")
_EDITOR_TOOL = re.compile(r"edit|str_replace")
_LANGUAGES = {
    Syntax.PYTHON: re.compile(r"python|jupyter|notebook|\bpy\b|\bide +executecode"),
    Syntax.JAVASCRIPT: re.compile(r"javascript|node|browser|playwright|puppeteer|chrome|\bjs\b"),
    Syntax.TYPESCRIPT: re.compile(r"typescript|deno|\bts\b"),
}
_CALLS_A_TOOL = "tool_call"
_BROKEN_JSON = re.compile(r'\s*\{\s*"')
_TOOL_CALL = re.compile(r"\btools(?:\.[\w$]+\s*\(|\[)")


def read_arguments(tool: str, arguments: Json, reader: TextReader) -> list[Step]:
    if tool == _CALLS_A_TOOL and isinstance(arguments, dict) and isinstance(inner := arguments.get("name"), str):
        others = {key: item for key, item in arguments.items() if key not in ("name", "arguments")}
        named = [ToolField("name", inner, tool=tool, path="name")] if HOLE.search(inner) else []
        return [*named, *read_arguments("", others, reader), *read_arguments(inner, arguments.get("arguments"), reader)]
    steps: list[Step] = []
    argument = _Argument(tool, reader, steps, {})
    if isinstance(arguments, str):
        argument.free_form(arguments)
    else:
        argument.value(arguments)
    return steps


def _plain_name(key: str) -> str:
    return re.sub(r"[-_]", "", key).lower()


@dataclass(frozen=True, slots=True, repr=False)
class _Argument:
    """A position in a call's arguments."""

    tool: str
    reader: TextReader
    steps: list[Step]
    siblings: JsonObject
    """The object that holds it, with plain names."""
    name: str = ""
    path: str = ""
    file: str | None = None
    """The file that the nearest object around it names."""

    def free_form(self, text: str) -> None:
        if _BROKEN_JSON.match(text):
            self._unread(text, "arguments that are not valid JSON", "send the whole call again")
        elif is_patch(text) or "patch" in self.tool.lower():
            self._add(*read_patch(text, self.reader))
        elif self._is(_JAVASCRIPT_TOOL) or _TOOL_CALL.search(text):
            self._tool_script(text)
        elif self._is(_SHELL_TOOL) or self._is(_OTHER_SHELL_TOOL):
            self._command(text)
        else:
            self._data(text)

    def value(self, value: Json) -> None:
        if isinstance(value, dict):
            self._object(value)
        elif isinstance(value, list):
            self._list(value)
        elif isinstance(value, str):
            self._string(value)

    def _is(self, kind_of_tool: re.Pattern[str]) -> bool:
        return bool(kind_of_tool.search(self.tool.lower()))

    def _add(self, *steps: Step) -> None:
        for step in steps:
            step.tool, step.path = step.tool or self.tool, self.path or "input"
            if isinstance(step, Script | FileWrite):
                step.cwd = step.cwd or self.reader.cwd
        self.steps.extend(steps)

    def _object(self, value: JsonObject) -> None:
        siblings = {_plain_name(key): item for key, item in value.items()}
        strings = {name: item for name, item in siblings.items() if isinstance(item, str)}
        files = (item for name, item in strings.items() if _PATH.fullmatch(name) and not _URL.match(item))
        file = next(files, self.file)
        folder = next((item for name, item in strings.items() if _FOLDER.fullmatch(name)), "")
        old = next((name for name in strings if _OLD.fullmatch(name)), "")
        new = next((name for name in strings if _NEW.fullmatch(name)), "")
        inside = replace(self, reader=self.reader.in_folder(folder), siblings=siblings, file=file)
        if self._is(_MOVING_TOOL) and "source" in strings and "destination" in strings:
            inside._add(FileWrite(strings["destination"], "", "", source=strings["source"]))
        for key, item in value.items():
            member = replace(inside, name=_plain_name(key), path=f"{self.path}.{key}" if self.path else key)
            if HOLE.search(key):
                member._add(ToolField("", key))
            if file is None or not new or member.name not in (old, new):
                member.value(item)
            elif member.name == new:
                member._write(strings[new], strings.get(old, "") or (None if old else ""))

    def _list(self, items: list[Json]) -> None:
        words = [item for item in items if isinstance(item, str)]
        if words == items and _COMMAND.fullmatch(self.name) and not self.name.endswith("s"):
            self._add(*read_argv(words, self.reader))
        elif words == items and self.name in _ARGV_TAIL and (program := self._program()):
            self._add(*read_argv([program, *words], self.reader))
        else:
            for index, item in enumerate(items):
                replace(self, path=f"{self.path}[{index}]").value(item)

    def _program(self) -> str:
        program = self.siblings.get("command") or self.siblings.get("cmd")
        return program if isinstance(program, str) and not HOLE.search(program) else ""

    def _string(self, text: str) -> None:
        name = self.name
        in_shell = self._is(_SHELL_TOOL) or self.siblings.get("language") in ("bash", "sh", "shell", "zsh")
        if _COMMAND.fullmatch(name) and not (self._is(_EDITOR_TOOL) and text.isidentifier()):
            self._command(text)
        elif name == "chars" or (_TYPED.fullmatch(name) and self._is(_TYPING_TOOL)):
            self._add(*read_typed(text, self.reader))
        elif _PATCH.fullmatch(name) or (name == "input" and is_patch(text)):
            self._add(*read_patch(text, self.reader, self.file or ""))
        elif _CONTENT.fullmatch(name) and self._writes_file():
            self._write(text, "" if self.siblings.get("mode") == "append" else None)
        elif in_shell and (_CODE.fullmatch(name) or name == "input"):
            self._command(text)
        elif _SEARCH.fullmatch(name) and self._is(_GREP_TOOL):
            self._search(text)
        elif HOLE.fullmatch(text):
            self._data(text)
        elif (_CODE.fullmatch(name) or name == "input") and _TOOL_CALL.search(text):
            self._tool_script(text)
        elif name == "newsource":
            self._cell(text)
        elif _CODE.fullmatch(name):
            self._code(self._language(), text)
        elif name == "sql" or (name in ("query", "statement") and is_statement(text)):
            self._code(dialect_named_in(self.tool), text)
        elif _MANIFEST.fullmatch(name) and ": " in text:
            self._add(ToolField(name, text))
            self.reader.read(Syntax.YAML, text)
        else:
            self._data(text)

    def _writes_file(self) -> bool:
        """An HTTP request has a path and a body too."""
        is_request = self.name in _BODY and (self._is(_HTTP_TOOL) or "method" in self.siblings)
        return "write" in self.tool.lower() or (self.file is not None and not is_request)

    def _write(self, text: str, old: str | None) -> None:
        self._add(FileWrite(self.file or "", text, old))
        self.reader.change(FileChange(self.file or "", text, old))

    def _cell(self, text: str) -> None:
        """A notebook's cell. The tool itself writes the JSON around it."""
        self._add(FileWrite(self.file or "", text, ""))
        if self.siblings.get("celltype") != "markdown":
            self.reader.read(Syntax.PYTHON, text)

    def _language(self) -> Syntax:
        hint = f"{self.siblings.get('language') or self.tool}".lower().replace("_", " ")
        return next((syntax for syntax, names in _LANGUAGES.items() if names.search(hint)), Syntax.OTHER_CODE)

    def _code(self, language: Syntax, text: str) -> None:
        self._add(Code(language, text))
        self.reader.read(language, text)

    def _tool_script(self, text: str) -> None:
        self._add(*read_tool_script(text, self.reader, lambda tool, given: read_arguments(tool, given, self.reader)))

    def _command(self, text: str) -> None:
        if self._is(_OTHER_SHELL_TOOL):
            self._unread(text, "PowerShell", "read the value from its file or from $env: instead")
        else:
            self._add(*self.reader.read(Syntax.SHELL, text))

    def _unread(self, text: str, where: str, advice: str) -> None:
        self._add(Unread(self.reader.holes.push(text, unknown(where, advice=advice))))

    def _search(self, text: str) -> None:
        self._add(ToolField(self.name, text))
        for hole in self.reader.holes.within(text):
            hole.as_read = True
        if not any(self.siblings.get(name) is True for name in _LITERAL_SEARCH):
            patterns.read_pattern(text, self.reader.holes, patterns.PERL)

    def _data(self, text: str) -> None:
        self._add(ToolField(self.name, text))
        # A search wants what stands in the file.
        for hole in self.reader.holes.within(text):
            hole.as_read = hole.as_read or bool(_SEARCH.fullmatch(self.name))
        self.reader.read(Syntax.FORM if self.name in _BODY and _ONE_FIELD.fullmatch(text) else Syntax.VALUE, text)
