"""Following an inline program in Python, JavaScript or a language like them, by the calls that its text shows."""

import re
from collections.abc import Iterator

from coatcheck.masking.destinations import loosening
from coatcheck.masking.destinations.addresses import hosts_around_markers
from coatcheck.masking.destinations.cargo import MARKER, FromFile
from coatcheck.masking.destinations.hosts import UNTOLD, URL, is_url
from coatcheck.masking.destinations.trace import Process, Trace
from coatcheck.masking.destinations.variables import variable_text
from coatcheck.masking.syntax import UNKNOWN

_STRING = r"""[fbr]{0,2}["'`]([^"'`\n]*)["'`]"""
_VARIABLE = re.compile(
    r"""(?:os\.)?(?:environ\[|environ\.get\(|getenv\(|ENV\[|ENV\.fetch\(|Deno\.env\.get\(|process\.env\[)\s*"""
    r"""["'](\w+)["'](?:\s*[\])])?|(?:process|Bun)\.env\.(\w+)|\$ENV\{["']?(\w+)["']?\}"""
)
_REQUEST = re.compile(
    r"(?:\b(?:requests|httpx|axios|got|ky|superagent|https?|urllib3|HTTParty|Faraday)\.(?:get|post|put|patch|delete|head"
    r"|request|stream)|(?<![\w.])(?:fetch|axios|got|curl_init)|\b(?:urlopen|Request|WebSocket|HTTPS?Connection"
    r"""|SMTP(?:_SSL)?|create_connection))\(\s*(?:["'][A-Z]{3,7}["'],\s*)?(?:url\s*=\s*)?"""
)
_NETWORK = re.compile(r"""\b(?:aiohttp|httpx|requests\.Session|socket\.socket|Net::HTTP|LWP)\b|["'](?:curl|wget)\b""")
_HOST = re.compile(
    rf"""(?:\b(?:host|hostname|server)["']?\s*[:=]\s*|(?:Connection|SMTP|SMTP_SSL|FTP|connection|Redis)\(\(?|connect\(\()"""
    rf"""(?:{_STRING}|({MARKER.pattern}))|\.connect\(\d+,\s*{_STRING}"""
)
# Without a request in sight, a URL is an address where a library's client could take it for one.
_URL_AS_ADDRESS = re.compile(
    rf"""(?:(?i:url|uri|endpoint|host|server|base|dsn)["']?\s*[:=]|\()\s*f?["'`]({URL.pattern})"""
)
_PUBLISHER = re.compile(
    r"""["'](git|gh)["',\s]+(commit|tag|(?:pr|issue|release|gist)["',\s]+(?:create|comment|edit))"""
)
_STARTS_PROGRAMS = re.compile(r"subprocess|child_process|\b(?:system|popen|exec\w*|spawn\w*)\(")
_NAMED = rf"(?:{_STRING}|([\w.]+))"
_WRITES = (
    re.compile(rf"""\bopen\(\s*{_NAMED}[^()\n]*?,\s*(?:mode\s*=\s*)?["'][wax][bt+]*["']"""),
    re.compile(rf"\b(?:(?:write|append)File(?:Sync)?|File\.write|Bun\.write|file_put_contents|set_key)\(\s*{_NAMED}"),
    re.compile(rf"""(?:\bPath\(\s*{_NAMED}\s*\)|(\w*))\.(?:write_text\(|write_bytes\(|open\(["'][wa])"""),
)
_READS = re.compile(rf"(?:\bopen|\bPath|readFile(?:Sync)?|createReadStream|File\.read|file_get_contents)\(\s*{_STRING}")
_PRINTS = frozenset({"print", "log", "write", "puts", "pprint"})
_STORES = frozenset(
    {
        *("write", "writelines", "write_text", "write_bytes", "dump", "safe_dump", "set_key", "print"),
        *("writeFile", "writeFileSync", "appendFile", "appendFileSync", "file_put_contents"),
    }
)
_KEEPS_TEXT = frozenset(
    {
        *("dumps", "stringify", "format", "str", "join", "dedent", "dict"),
        *("replace", "replaceAll", "sub", "quote", "b64encode"),
    }
)
_COLLECTS = frozenset({"append", "push", "update", "set", "insert", "extend", "setdefault"})
_SEEKS = frozenset({"replace", "replaceAll", "sub"})
_TEXT_METHOD = "replace|format|strip|trim|encode|join|split"
_BRACKET = re.compile(r"[()]")
_ASSIGNED = re.compile(r"(?m)(?:^|;)[ \t]*(?:const |let |var |my )?\$?(\w+)[^=\n;(]*\+?=(?!=)")
_LOOK_BACK = 4000
_MOST_HOPS = 3


def follow_code(trace: Trace, process: Process, text: str) -> str:
    """Returns what the program prints."""
    markers = trace.markers
    text = _VARIABLE.sub(lambda found: _variable(trace, process, found), text)
    starts_programs = bool(_STARTS_PROGRAMS.search(text))
    loosening.check_imports(trace, text)
    if starts_programs:
        loosening.check_text(trace, text)
    files = list(_written_files(text))
    uses_network = bool(_REQUEST.search(text) or _NETWORK.search(text))
    # A script that edits a file holds that file's addresses as text.
    hosts = _hosts(trace, text, uses_network) if uses_network or not files else []
    if hosts:
        given = [process.standard_input, process.variables.get("@", "")]
        trace.to_hosts(hosts, text, *given, *_read_files(trace, process, text))
    else:
        for around, address in hosts_around_markers(text, markers) if not files else ():
            trace.to_hosts(around, address)
    for found in _PUBLISHER.finditer(text) if starts_programs else ():
        trace.publish(" ".join(re.findall(r"\w+", found[0])), text[found.end() :].partition("]")[0])
    for name in files:
        trace.to_file(name, process, _reaching(text, _STORES) + MARKER.sub("", "" if uses_network else text))
    return UNKNOWN + _reaching(text, _PRINTS if not files else frozenset({"log", "pprint"}))


def _variable(trace: Trace, process: Process, found: re.Match[str]) -> str:
    value = variable_text(trace, process, "".join(filter(None, found.groups())))
    return found[0] if value is None else trace.markers.of_any([value])


def _hosts(trace: Trace, text: str, uses_network: bool) -> list[str]:
    markers = trace.markers
    targets = [text[request.end() : request.end() + _LOOK_BACK].lstrip("f\"'`") for request in _REQUEST.finditer(text)]
    literal = [url[0] for url in map(URL.match, targets) if url]
    if targets and len(literal) == len(targets) and not _NETWORK.search(text):
        # Each request names its address, so any other URL is data.
        addresses = literal
    else:
        urls = URL.findall(text) if uses_network else _URL_AS_ADDRESS.findall(text)
        addresses = [*urls, *(each for each in MARKER.findall(text) if is_url(markers.expanded(each)))]
        addresses += ["".join(found) for found in _HOST.findall(text)]
    hosts = [host for address in addresses for host in markers.hosts(_without_braces(address))]
    told = [host for host in hosts if host != UNTOLD]
    if addresses is not literal and told:
        return told
    return hosts or ([UNTOLD] if uses_network else [])


def _without_braces(address: str) -> str:
    """An interpolated variable of the environment is a marker already."""
    return re.sub(rf"\$?\{{({MARKER.pattern})\}}", r"\1", address)


def _written_files(text: str) -> Iterator[str]:
    for pattern in _WRITES:
        for found in pattern.finditer(text):
            literal, name = found[1], "".join(filter(None, found.groups()[1:]))
            assigned = re.search(rf"\b{re.escape(name)}\s*=\s*(?:[\w.]*Path\()?{_STRING}(?!\s*\)?\s*[/+])", text)
            yield literal or (assigned[1] if name and assigned else UNKNOWN)


def _read_files(trace: Trace, process: Process, text: str) -> Iterator[str]:
    """A program that names one of a file's variables is taken to send that one alone."""
    words = tuple(set(re.findall(r"\b[A-Z][A-Z0-9]*_\w+", text)))
    for name in _READS.findall(text):
        paths = [] if process.is_elsewhere else list(filter(None, trace.paths(name, process)))
        yield trace.markers.of_unknown(FromFile(path, words) for path in paths)
        yield from (trace.written.get(path, "") for path in paths)


def _reaching(text: str, sinks: frozenset[str]) -> str:
    """The markers that get into a call of one of these functions as text."""
    return "".join(found[0] for found in MARKER.finditer(text) if _reaches(text, found.start(), sinks, set()))


def _reaches(text: str, at: int, sinks: frozenset[str], followed: set[str]) -> bool:
    """Whether what stands at a position gets there: directly, through a function that keeps text, or by a variable."""
    name = ""
    for opening in _open_brackets(text, at):
        receiver, _, function = re.split(r"[^\w.]", text[max(0, opening - 80) : opening])[-1].rpartition(".")
        if function in sinks:
            return True
        is_sought = function in _SEEKS and not re.search(r"""["'`/]\w*\s*,""", text[opening:at])
        if function in _COLLECTS:
            name = receiver.partition(".")[0]
            break
        if is_sought or (function and function not in _KEEPS_TEXT):
            return False
    if not name and (assignments := _ASSIGNED.findall(text, max(0, at - _LOOK_BACK), at)):
        name = assignments[-1]
    if not name or name in followed or len(followed) > _MOST_HOPS:
        return False
    uses = re.finditer(rf"\b{re.escape(name)}\b(?!\.(?!{_TEXT_METHOD}))", text[at:])
    return any(_reaches(text, at + use.start(), sinks, followed | {name}) for use in uses)


def _open_brackets(text: str, at: int) -> list[int]:
    """The positions of the brackets around a position, innermost first."""
    opened: list[int] = []
    for bracket in _BRACKET.finditer(text, max(0, at - _LOOK_BACK), at):
        if bracket[0] == "(":
            opened.append(bracket.start())
        elif opened:
            opened.pop()
    return opened[::-1]
