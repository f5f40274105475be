"""Where one command takes what it is given: to hosts, to published text, to files and to its output."""

import re
from dataclasses import dataclass, replace

from coatcheck.masking.destinations.addresses import (
    hosts_around_markers,
    hosts_beside_variables,
    is_remote_path,
    named_hosts,
    upload_hosts,
)
from coatcheck.masking.destinations.cargo import MARKER, FromFile
from coatcheck.masking.destinations.hosts import URL, is_local, is_url
from coatcheck.masking.destinations.line_filters import filters_of
from coatcheck.masking.destinations.programs import ProgramCall
from coatcheck.masking.destinations.trace import Process, Trace
from coatcheck.masking.destinations.variables import variable_text
from coatcheck.masking.syntax import UNKNOWN

_SETTING = re.compile(r"(?:--?[\w-]+=)?([A-Za-z_]\w*)=(.*)", re.DOTALL)
_AT_FILE = re.compile(r"(?:[\w.\[\]-]*:?=?)?[@<]\"?([^;\"]+).*", re.DOTALL)
_PLAIN_FIELD = re.compile(r"[^=@<]*=[^@<]")
_MESSAGE_NAME = "(?:body|text|message|title|content|description|comment|subject)"
_MESSAGE = re.compile(
    rf'\b{_MESSAGE_NAME}"?\s*:\s*"((?:[^"\\]|\\.)*+)|(?:^|[&\[]){_MESSAGE_NAME}\]?=([^&]*)', re.DOTALL
)
_SOUGHT = re.compile(
    r"(?<![\w\\])s(?P<bar>[^\w\s\\])(?:\\.|(?!(?P=bar)).)*+(?P=bar)(?P<new>(?:\\.|(?!(?P=bar)).)*+)(?P=bar)"
    r"|(?:^|(?<=[;{,(!~]))\s*/(?:\\.|[^/])*+/",
    re.DOTALL,
)
_CREATING_FLAGS = re.compile("[a-zA-Z]*[cru][a-zA-Z]*")
_WORD = re.compile(r"[A-Za-z_]\w{2,}")


@dataclass(frozen=True, slots=True, repr=False)
class Run:
    """A program that is started, with what it gets."""

    trace: Trace
    process: Process
    invocation: ProgramCall
    environment: dict[str, str]
    """The variables that are set for it alone."""
    wrappers: list[str]
    standard_input: str

    @property
    def arguments(self) -> list[str]:
        return [*self.invocation.operands, *(value for _, value in self.invocation.options)]

    @property
    def given(self) -> list[str]:
        return [*self.environment.values(), *self.wrappers, *self.arguments, self.standard_input]


def settings_in(words: list[str]) -> dict[str, str]:
    """The `NAME=value` words, also as the value of an option."""
    return {setting[1]: setting[2] for setting in map(_SETTING.fullmatch, words) if setting}


def follow_network_program(run: Run, global_options: list[str]) -> bool:
    """Whether it has a host. `global_options` are the words before its subcommand."""
    trace, invocation, program = run.trace, run.invocation, run.invocation.program
    hosts = named_hosts(invocation, run.process.variables | run.environment, trace.markers)
    files = _sent_files(run)
    if hosts:
        read = (variable_text(trace, run.process, name, only_exported=True) for name in _unset(run, program.reads))
        # A login in one of several URLs is for that one alone, though a proxy sees them all.
        urls = [] if program.needs_host else [word for word in invocation.operands if _is_address(run, word)]
        given = [text for text in (*run.given, *global_options) if text not in urls]
        trace.to_hosts(hosts, *given, *files, *filter(None, read))
        for url in urls:
            trace.to_hosts(trace.markers.hosts(url), url)
    else:
        _follow_settings(run)
        if program.writes == "last operand":
            _copy(run)
        trace.to_hosts(upload_hosts(invocation, trace.markers), run.standard_input, *files)
    if program.stores_in:
        addresses = (address for word in invocation.operands for address in URL.findall(word))
        trace.to_file(program.stores_in, run.process, " ".join(addresses))
    if program.publishes:
        private = invocation.values(program.private_options)
        words = [word for word in run.arguments if word not in private and not (hosts and _is_address(run, word))]
        trace.publish(invocation.name, *words, run.standard_input, *files)
    if program.posts and not (hosts and all(map(is_local, hosts))):
        for text in (*run.arguments, run.standard_input, *files):
            messages = ["".join(found) for found in _MESSAGE.findall(text)]
            trace.publish(invocation.name, *messages, *(file for each in messages for file in _at_files(run, [each])))
    return bool(hosts)


def follow_local_program(run: Run) -> str:
    """Follows it into the files that it writes, and returns what it prints."""
    trace, process, invocation, program = run.trace, run.process, run.invocation, run.invocation.program
    if program.writes == "last operand":
        _copy(run)
    if program.force_adds:
        for name in _in_its_folder(invocation, invocation.operands or ["."]):
            trace.force_add(name, process)
    for name in invocation.values(program.store_options) or filter(None, [program.stores_in]):
        trace.to_file(name, process, " ".join(run.arguments))
    if not program.prints:
        return UNKNOWN
    if program.writes == "archive":
        return _archive(run)
    script, names = _script_and_files(invocation)
    names = [*names, *(value.rpartition("=")[2] for value in invocation.values(program.file_options))]
    if program.writes == "of=":
        names = [word.removeprefix("if=") for word in invocation.operands if word.startswith("if=")]
    contents = [trace.content(name, process, _excluded(invocation)) for name in names if name != "-"]
    taken = "\n".join([run.standard_input, *contents])
    own = _own_text(run, script)
    for line_filter in filters_of(invocation, script):
        taken = trace.markers.filtered(taken, line_filter)
        for name in names if invocation.has(program.in_place_options) else ():
            trace.edit(name, process, line_filter)
    if program.keeps_names and re.search(
        program.keeps_names, " ".join(map(" ".join, invocation.options)) + " ".join(script)
    ):
        return own + UNKNOWN
    if invocation.has(program.in_place_options):
        for name in [name for name in names if name] or [UNKNOWN]:
            trace.to_file(name, process, own)
        return ""
    targets = invocation.operands if program.writes == "operands" else []
    if program.writes == "of=":
        targets = [word.removeprefix("of=") for word in invocation.operands if word.startswith("of=")]
    for name in targets:
        trace.to_file(name, process, taken)
    return own + (_selected(trace, taken, script) if program.selects else taken)


def _follow_settings(run: Run) -> None:
    """A program with no host of its own connects to those in its settings."""
    markers = run.trace.markers
    words = [] if run.invocation.program.publishes else run.arguments
    found = [each for text in (*run.environment.values(), *words) for each in hosts_around_markers(text, markers)]
    for hosts, text in (*found, *hosts_beside_variables(run.environment | settings_in(words), markers)):
        run.trace.to_hosts(hosts, text)


def _unset(run: Run, names: str) -> list[str]:
    return [name for name in names.split() if name not in run.environment]


def _is_address(run: Run, word: str) -> bool:
    return is_url(run.trace.markers.expanded(word))


def _sent_files(run: Run) -> list[str]:
    invocation, program, expanded = run.invocation, run.invocation.program, run.trace.markers.expanded
    names = invocation.values(program.file_options)
    if program.file_operands == "all":
        names += invocation.operands
    elif program.file_operands == "sources":
        names += [word for word in invocation.operands[:-1] if not is_remote_path(expanded(word))]
    if program.file_pattern:
        commands = "\n".join([run.standard_input, *run.arguments])
        names += re.findall(program.file_pattern, commands)
    fields = invocation.operands[1:] if program.file_operands == "at" else invocation.values(program.at_options)
    contents = [run.trace.content(name, run.process, _excluded(invocation)) for name in names if name != "-"]
    return [*contents, *_at_files(run, fields)]


def _at_files(run: Run, fields: list[str]) -> list[str]:
    named = (_AT_FILE.fullmatch(field) for field in fields if not _PLAIN_FIELD.match(field))
    return [run.trace.content(found[1], run.process) for found in named if found and found[1] != "-"]


def _excluded(invocation: ProgramCall) -> tuple[str, ...]:
    """A list in a file or a filter rule is taken to leave out the secret files, as such lists usually do."""
    listed = invocation.program.exclude_options.split()
    of_globs = ["--exclude", *invocation.program.list_options.split()]
    return tuple(value if option in of_globs else "*" for option, value in invocation.options if option in listed)


def _script_and_files(invocation: ProgramCall) -> tuple[list[str], list[str]]:
    program, operands = invocation.program, invocation.operands
    if program.file_operands != "after script":
        return [], operands if program.file_operands else []
    if script := invocation.values(program.script_options):
        return script, operands
    # BSD's `sed -i ''` takes the suffix as a word of its own.
    operands = operands[1:] if operands[:1] == [""] else operands
    return operands[:1], operands[1:]


def _own_text(run: Run, script: list[str]) -> str:
    if run.invocation.program.prints == "replacements":
        settings = run.invocation.values(run.invocation.program.other_options)
        return "\n".join([*(_SOUGHT.sub(r" \g<new> ", each) for each in script), *settings])
    if run.invocation.program.prints == "arguments":
        exported = run.process.variables.values() if run.invocation.name == "envsubst" else ()
        return " ".join([*run.arguments, *run.environment.values(), *exported])
    return ""


def _selected(trace: Trace, text: str, script: list[str]) -> str:
    """The text, with each whole file in it narrowed to the lines that the script names."""
    words = tuple(word for each in script for word in _WORD.findall(each))

    def narrowed(marker: re.Match[str]) -> str:
        cargo = trace.markers.cargo(marker[0])
        if not all(isinstance(each, FromFile) and not each.words for each in cargo):
            return marker[0]
        return trace.markers.of_unknown(replace(each, words=words) for each in cargo if isinstance(each, FromFile))

    return MARKER.sub(narrowed, text)


def _copy(run: Run) -> None:
    trace, process = run.trace, run.process
    named_folders = run.invocation.values(run.invocation.program.target_options)
    *sources, target = [*run.invocation.operands, *named_folders[-1:]] or [""]
    is_folder = named_folders or target.endswith("/") or any(map(trace.is_folder, trace.paths(target, process)))
    sources = [each for source in sources for each in _matching(run, source)] if is_folder else sources
    for source in sources:
        text = run.standard_input if source == "/dev/stdin" else trace.content(source, process)
        if run.invocation.name == "mv":
            trace.remove(source, process)
        trace.to_file(f"{target}/{source.rpartition('/')[2]}" if is_folder else target, process, text)


def _matching(run: Run, name: str) -> list[str]:
    """The files that a name with wildcards stands for."""
    paths = run.trace.paths(name, run.process)
    return [str(path) for path in paths] if "*" in name and all(paths) else [name]


def _in_its_folder(invocation: ProgramCall, names: list[str]) -> list[str]:
    folder = "".join(f"{each}/" for each in invocation.values(invocation.program.folder_options)[-1:])
    return [name if name.startswith(("/", "~")) else folder + name for name in names if name != "-"]


def _archive(run: Run) -> str:
    """Follows files into the archive that `tar` or `zip` makes, and returns it if it is printed."""
    trace, process, invocation = run.trace, run.process, run.invocation
    names, targets = invocation.operands, invocation.values("-f --file")
    if invocation.name == "zip":
        targets, names = names[:1], names[1:]
    elif not invocation.has("-c --create -r --append -u --update"):
        # In tar's old style, the first word holds the flags: `tar czf ARCHIVE FILE`.
        flags, *names = names or [""]
        if not _CREATING_FLAGS.fullmatch(flags):
            return run.standard_input
        if "f" in flags:
            targets, names = names[:1], names[1:]
    paths = _in_its_folder(invocation, names)
    packed = "\n".join([run.standard_input, *(trace.content(path, process, _excluded(invocation)) for path in paths)])
    if targets in ([], ["-"]):
        return packed
    trace.to_file(targets[0], process, packed)
    return ""
