"""Following an inline program in Python, JavaScript or a language like them, to hosts, files and its output."""

import re
from collections.abc import Container, Iterator

from coatcheck.masking.destinations import loosening
from coatcheck.masking.destinations.addresses import hosts_around_markers
from coatcheck.masking.destinations.cargo import MARKER, FromFile
from coatcheck.masking.destinations.code_text import STRING, CodeCall, CodeText
from coatcheck.masking.destinations.hosts import UNTOLD, URL, is_url
from coatcheck.masking.destinations.trace import Process, Trace
from coatcheck.masking.destinations.variables import all_variables, variable_text
from coatcheck.masking.syntax import UNKNOWN

_VARIABLE = re.compile(
    r"""(?:os\.)?(?:environ\[|environ\.get\(|getenv\(|ENV\[|ENV\.fetch\(|Deno\.env\.get\(|process\.env\[)\s*"""
    r"""["'](\w+)["'](?:\s*(?:,\s*["'][^"']*["'])?[\])])?|(?:process|Bun)\.env\.(\w+)|\$ENV\{["']?(\w+)["']?\}"""
)
_ENVIRONMENT = re.compile(r"\b(?:os\.environ|process\.env)\b(?![.\[])")
_BRACED_MARKER = re.compile(rf"\$?\{{({MARKER.pattern})\}}")

_METHOD = "get|post|put|patch|delete|head|request|stream"
_REQUEST = re.compile(
    rf"(?:requests|httpx|axios|got|ky|superagent|https?|urllib3|HTTParty|HTTP|Faraday)\.(?:{_METHOD})"
    r"|\.(?:fetch|axios|got|curl_init)|.*\.(?:urlopen|Request|WebSocket|HTTPS?Connection|SMTP(?:_SSL)?|create_connection)"
)
_TARGET = re.compile(rf"""\s*(?:["'][A-Z]{{3,7}}["'],\s*)?(?:url\s*=\s*)?(?:{STRING}|(\w+|{MARKER.pattern}))""")
_LEADING_NAME = re.compile(r"\$?\{(\w+)\}")
_NETWORK = re.compile(r"""\b(?:aiohttp|httpx|requests\.Session|socket\.socket|LWP)\b|["'](?:curl|wget)\b""")
_HOST = re.compile(
    r"""(?:\b(?:host|hostname|server)["']?\s*[:=]\s*|(?:[Cc]onnection|SMTP|SMTP_SSL|FTP|Redis)\(\(?|connect\(\()"""
    rf"""(?:{STRING}|({MARKER.pattern}))|\.connect\(\d+,\s*{STRING}"""
)
_ADDRESS_NAME = "(?:(?:base|api|server|endpoint|db|database|azure)_?)*(?:url|uri|endpoint|host|server|base|dsn)"
# Without a request in sight, a URL is an address where a library's client could take it for one.
_URL_AS_ADDRESS = re.compile(rf"""(?:(?i:\b{_ADDRESS_NAME})["']?\s*[:=]|\()\s*f?["'`]({URL.pattern})""")

_STARTS_PROGRAMS = re.compile(r"subprocess|child_process|\b(?:system|popen|exec\w*|spawn\w*)\(")
_PUBLISHER = re.compile(r"""["'](?:git["',\s]+(?:commit|tag)|gh["',\s]+\w+["',\s]+(?:create|comment|edit))""")

_NAMED = rf"(?:{STRING}|([\w.]+))"
_WRITES = (
    re.compile(rf"""\bopen\(\s*{_NAMED}[^()\n]*?,\s*(?:mode\s*=\s*)?["'][wax][bt+]*["']"""),
    re.compile(rf"\b(?:(?:write|append)File(?:Sync)?|File\.write|Bun\.write|file_put_contents|set_key)\(\s*{_NAMED}"),
    re.compile(rf"""(?:\bPath\(\s*{_NAMED}\s*\)|\b(\w+)|\))\.(?:write_text\(|write_bytes\(|open\(["'][wa])"""),
)
_READS = re.compile(
    rf"\b(?:open|Path|readFile(?:Sync)?|createReadStream|read|file_get_contents|dotenv_values)\(\s*{STRING}"
)
_COPIES = re.compile(rf"\b(?:shutil\.(?:copy\w*|move)|(?:copyFile|rename)(?:Sync)?)\(\s*{STRING}\s*,\s*{STRING}")
_PRINTS = frozenset({"print", "log", "puts", "pprint"})
_STORES = frozenset(
    {
        *("write", "writelines", "write_text", "write_bytes", "dump", "safe_dump", "set_key"),
        *("writeFile", "writeFileSync", "appendFile", "appendFileSync", "file_put_contents"),
    }
)


def follow_code(trace: Trace, process: Process, text: str) -> str:
    """Returns what the program prints."""
    text = _VARIABLE.sub(lambda found: _variable(trace, process, found), text)
    code = CodeText(_BRACED_MARKER.sub(r"\1", text))
    loosening.check_imports(trace, text)
    if _STARTS_PROGRAMS.search(text):
        loosening.check_text(trace, text)
        for found in _PUBLISHER.finditer(text):
            trace.publish(" ".join(re.findall(r"\w+", found[0])), re.split(r"[\])]", text[found.end() :])[0])
    files = list(dict.fromkeys(_written_files(code)))
    for source, target in _COPIES.findall(text):
        trace.to_file(target, process, trace.content(source, process))
    _Requests(trace, process, code).follow(edits_files=bool(files))
    stored = _reaching(code, _STORES | (_PRINTS if "file=" in text else frozenset()))
    for name in files:
        # The rest of the text shows which hosts the file may come to name.
        trace.to_file(name, process, stored + MARKER.sub("", text))
    return UNKNOWN + _reaching(code, _PRINTS) + ("" if files else stored)


class _Requests:
    """The calls of a program that reach a host."""

    def __init__(self, trace: Trace, process: Process, code: CodeText) -> None:
        self._trace, self._process, self._code = trace, process, code
        self._targets: dict[CodeCall, str | None] = {}
        """The URL of each request, if its first argument tells."""
        for call in code.calls:
            is_request = _REQUEST.fullmatch(f"{call.receiver.rpartition('.')[2]}.{call.function}")
            if is_request or re.fullmatch(_METHOD, call.function):
                target = self._target(call)
                if target or is_request:
                    self._targets[call] = target

    def follow(self, *, edits_files: bool) -> None:
        trace, code = self._trace, self._code
        uses_network = bool(self._targets or _NETWORK.search(code.text))
        if edits_files and not uses_network:
            # A script that edits a file holds that file's addresses as text.
            return
        others = self._other_hosts(uses_network)
        by_call = {call: trace.markers.hosts(url) if url else others for call, url in self._targets.items()}
        every = [host for hosts in by_call.values() for host in hosts] or others
        if not every:
            for hosts, address in hosts_around_markers(code.text, trace.markers):
                trace.to_hosts(hosts, address)
            return
        for at, text in self._inputs():
            requests = self._requests_given(at)
            # A whole program, such as a server, reads many settings that its requests never get.
            if self._process.running and not requests and not trace.holds_placeholder(text):
                continue
            trace.to_hosts([host for call in requests for host in by_call[call]] if requests else every, text)
        trace.to_hosts(every, self._process.standard_input, self._process.variables.get("@", ""))

    def _target(self, call: CodeCall) -> str | None:
        found = _TARGET.match(self._code.text, call.start)
        if not found:
            return None
        target = found[1] if found[1] is not None else self._code.assigned_string(found[2]) or found[2]
        if name := _LEADING_NAME.match(target):
            target = self._code.assigned_string(name[1]) or ""
        return target if is_url(self._trace.markers.expanded(target)) else None

    def _other_hosts(self, uses_network: bool) -> list[str]:
        """The hosts of a request that does not name its own."""
        text, markers = self._code.text, self._trace.markers
        urls = (URL if uses_network else _URL_AS_ADDRESS).findall(re.sub(r"(?m)^\s*(?:#|//).*", "", text))
        variables = (each for each in MARKER.findall(text) if is_url(markers.expanded(each)))
        addresses = [*urls, *variables, *map("".join, _HOST.findall(text))]
        told = [host for address in addresses for host in markers.hosts(address) if host != UNTOLD]
        return told or ([UNTOLD] if uses_network else [])

    def _requests_given(self, at: int) -> list[CodeCall]:
        """The requests that get what stands at a position. Empty if any of them may."""
        direct = self._request_around(at)
        by_variable = [] if direct else list(map(self._request_around, self._code.uses_of_variable_at(at)))
        return [direct] if direct else [] if None in by_variable else list(filter(None, by_variable))

    def _request_around(self, at: int) -> CodeCall | None:
        return next((call for call in self._code.calls_around(at) if call in self._targets), None)

    def _inputs(self) -> Iterator[tuple[int, str]]:
        """Each marker, file and whole environment that the program takes in, with its position."""
        trace, process, text = self._trace, self._process, self._code.text
        yield from ((found.start(), found[0]) for found in MARKER.finditer(text))
        for found in _ENVIRONMENT.finditer(text):
            if self._request_around(found.start()):
                yield found.start(), all_variables(trace, process)
        # A program that names one of a file's variables is taken to send that one alone.
        words = tuple(set(re.findall(r"\b[A-Z][A-Z0-9]*_\w+", text)))
        for found in _READS.finditer(text) if not process.is_elsewhere else ():
            for path in filter(None, trace.paths(found[1], process)):
                yield found.start(), trace.markers.of_unknown([FromFile(path, words)]) + trace.written.get(path, "")


def _variable(trace: Trace, process: Process, found: re.Match[str]) -> str:
    """The name may be only text that the program writes into a file, so the value is not sure to arrive there."""
    value = variable_text(trace, process, "".join(filter(None, found.groups())))
    return found[0] if value is None else trace.markers.filtered(trace.markers.of_any([value]))


def _written_files(code: CodeText) -> Iterator[str]:
    for pattern in _WRITES:
        for found in pattern.finditer(code.text):
            name = "".join(filter(None, found.groups()[1:]))
            yield found[1] or (not code.is_built_on(name) and code.assigned_string(name)) or UNKNOWN


def _reaching(code: CodeText, functions: Container[str]) -> str:
    return "".join(found[0] for found in MARKER.finditer(code.text) if code.reaches(found.start(), functions))
