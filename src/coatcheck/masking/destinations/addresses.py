"""Which hosts a command line names."""

import re
from collections.abc import Iterator, Mapping

from coatcheck.masking.destinations.cargo import MARKER, Markers
from coatcheck.masking.destinations.hosts import UNTOLD, URL, is_url
from coatcheck.masking.destinations.programs import UNKNOWN_PROGRAM, ProgramCall
from coatcheck.masking.syntax import UNKNOWN

_REMOTE_PATH = re.compile(r"(?![./~])[^/:\s]+:|(?:[^/@\s]+@)?\[")
_HOST_PORT_ADDRESS = re.compile(r"[^:/@\[]*:\d+:([^/@]+)")
_DOTTED_HOST = re.compile(r"(?:[\w-]+\.)+[\w-]+(?::\d+)?")
_IN_CONNECTION_STRING = re.compile(r"(?i:(?:^|[\s;\"'=])(?:host|server|data source)=(?:tcp:)?|@tcp\()([^\s;,\\)\"']+)")
_ADDRESS_VARIABLE = re.compile(r"([A-Z0-9]+?)(?:_\w+_|_)?(?:URL|URI|HOST|HOSTNAME|ENDPOINT|SERVER|ADDR)")
# These say where the program itself is served, as `APP_URL` does beside `APP_KEY`.
_OWN_ADDRESS = re.compile("APP|AUTH|BETTER|DJANGO|NEXT|NEXTAUTH|NUXT|PUBLIC|RAILS|REACT|SERVER|SITE|VITE|WEB")


def named_hosts(invocation: ProgramCall, variables: Mapping[str, str], markers: Markers) -> list[str]:
    """The hosts that a program connects to. `variables` are those that the line sets."""
    program = invocation.program
    addresses = [*_in_operands(invocation, markers), *_in_options(invocation, markers)]
    if not addresses and program.needs_host:
        return [UNTOLD]
    if not addresses or program.needs_host:
        addresses += [variables[name] for name in program.host_variables.split() if name in variables]
    return [host for address in addresses for host in markers.hosts(address)]


def upload_hosts(invocation: ProgramCall, markers: Markers) -> list[str]:
    """The host of the storage service that a copy ends at, if it does."""
    template, bucket_options = invocation.program.uploads_to, invocation.program.bucket_options
    if bucket_options:
        return markers.hosts(template.format(next(iter(invocation.values(bucket_options)), UNKNOWN)))
    if not template or not invocation.operands:
        return []
    target = markers.expanded(invocation.operands[-1])
    if target.startswith(UNKNOWN):
        return [UNTOLD]
    if not is_remote_path(target):
        return []
    bucket = target.partition("://")[2].partition("/")[0]
    return [UNTOLD] if template == "?" else markers.hosts(template.format(bucket))


def is_remote_path(word: str) -> bool:
    return is_url(word) or bool(_REMOTE_PATH.match(word))


def hosts_around_markers(text: str, markers: Markers) -> Iterator[tuple[list[str], str]]:
    """Each URL or connection string in a text that holds a marker, with its hosts."""
    if not MARKER.search(text):
        return
    for url in filter(MARKER.search, URL.findall(text)):
        # A marker that only stands for the host, as in `https://$HOST`, takes no secret there.
        yield markers.hosts(url), url
    for line in filter(MARKER.search, URL.sub(" ", text).split("\n")):
        if addresses := _IN_CONNECTION_STRING.findall(line):
            yield [host for address in addresses for host in markers.hosts(address)], line


def hosts_beside_variables(variables: Mapping[str, str], markers: Markers) -> Iterator[tuple[list[str], str]]:
    """Each variable that an address goes with, as `BILLING_URL` does with `BILLING_TOKEN`, with the hosts."""
    for name, address in variables.items():
        if (named := _ADDRESS_VARIABLE.fullmatch(name)) and not _OWN_ADDRESS.fullmatch(named[1]):
            beside = (text for other, text in variables.items() if other != name and other.startswith(named[1]))
            yield [host for host in markers.hosts(address) if host != UNTOLD], " ".join(beside)


def _in_operands(invocation: ProgramCall, markers: Markers) -> list[str]:
    program = invocation.program
    operands = [word for word in invocation.operands if not re.fullmatch(program.not_hosts, word)]
    match program.host_operands:
        case "all":
            return operands
        case "first":
            # To httpie, `:8000/path` is on this machine.
            return [re.sub(r"\A:(?!:)", "localhost:", word) for word in operands[:1]]
        case "dotted":
            return [word for word in operands if "." in markers.expanded(word)]
        case "dotted first":
            return [word for word in operands if re.search("[.:]", markers.expanded(word))][:1]
        case "urls":
            return [word for word in operands if is_url(markers.expanded(word))]
        case "remotes":
            return [word for word in operands if is_url(text := markers.expanded(word)) or re.match(r"\w+@", text)]
        case "copy":
            remote = [word for word in operands if is_remote_path(markers.expanded(word))]
            return remote or [word for word in operands[-1:] if markers.expanded(word).startswith(UNKNOWN)]
    return []


def _in_options(invocation: ProgramCall, markers: Markers) -> Iterator[str]:
    program = invocation.program
    for value in filter(None, invocation.values(program.host_options)):
        redirected = _HOST_PORT_ADDRESS.fullmatch(value)
        yield redirected[1] if redirected else value
    urls = invocation.values(program.url_options)
    if program is UNKNOWN_PROGRAM:
        urls = [value for _, value in invocation.options]
        yield from filter(lambda value: _DOTTED_HOST.fullmatch(markers.expanded(value)), invocation.values("-h"))
    yield from (value for value in urls if is_url(markers.expanded(value)))
    if program.host_pattern:
        options = (f"{option} {value}" for option, value in invocation.options if option not in ("-c", "--command"))
        for word in (*invocation.operands, *options):
            yield from re.findall(program.host_pattern, word)
