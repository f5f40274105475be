"""Following a shell script: its variables, folder, pipes, redirections and substitutions."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from coatcheck.masking.destinations import loosening
from coatcheck.masking.destinations.cargo import FromFile
from coatcheck.masking.destinations.commands import Run, follow_local_program, follow_network_program, settings_in
from coatcheck.masking.destinations.programs import UNKNOWN_PROGRAM, read_invocation
from coatcheck.masking.destinations.trace import Process, Trace
from coatcheck.masking.destinations.variables import all_variables, variable_text
from coatcheck.masking.destinations.written_scripts import script_run_by, steps_of
from coatcheck.masking.syntax import EXPANSION, UNKNOWN, printed
from coatcheck.masking.syntax.steps import Code, Command, Step, Substitution, Variable

FollowStep = Callable[[Step, Process], str]
"""Follows a step inside a command, and returns what it prints."""

_DECLARES = frozenset({"export", "declare", "local", "readonly", "typeset", "set"})
_CONTAINERS = frozenset({"docker", "podman", "nerdctl", "docker-compose", "kubectl", "oc", "heroku", "fly", "vagrant"})
_RUNS = ("-exec", "-execdir")
_OPTIONS_VARIABLE = re.compile("OPT|FLAG|ARG", re.IGNORECASE)
_BETWEEN_ELEMENTS = "\x1f"
_SCRIPT_OPTION = re.compile(r"-[a-zA-Z]*[ce]|--eval|--command")
_LONGEST_VALUE = 20_000
_TEMPORARY_FILE = "/tmp/tmp.XXXXXXXXXX"


class ShellTracer:
    """Follows the commands of one script."""

    def __init__(self, trace: Trace, process: Process, follow: FollowStep, expansions: dict[str, str]) -> None:
        """`expansions` holds the text of each variable and substitution that an outer shell has expanded."""
        self._trace = trace
        self._follow = follow
        self._expansions = expansions
        self._processes: dict[Command | None, Process] = {None: process}
        self._piped: dict[Command, str] = defaultdict(str)
        self._printed: dict[Command, str] = {}
        self._elements: dict[Command, list[str]] = defaultdict(list)
        """The words of each array, which the parser takes for commands in parentheses."""
        self._function_arguments: list[str] = []
        self._descriptors: dict[str, str] = {}
        """The file that `exec` has opened under each descriptor."""

    def follow(self, commands: list[Command]) -> str:
        """Returns what the script prints."""
        # A function's definition reads as its bare name, and its body comes before the calls that give it arguments.
        bare_names = {command.program for command in commands if len(command.argv) == 1}
        calls = (command for command in commands if command.program in bare_names)
        self._function_arguments = [self._trace.marked(word) for command in calls for word in command.argv[1:]]
        for command in commands:
            self._descriptors |= command.opened if command.words == ["exec"] else {}
            if command.group and command.group.words and command.group.opener == "(":
                self._elements[command.group] += command.words
            elif command in self._elements:
                self._assign_array(command)
            elif not command.captured and (command.words or (command.input_file and not command.opener)):
                self._deliver(self._command(command), command)
        return "".join(self._printed.values())

    def _process(self, command: Command) -> Process:
        """A subshell's folder and variables end with it."""
        group = command.group
        if group and group not in self._processes:
            self._processes[group] = self._process(group).child() if group.opener == "(" else self._process(group)
        return self._processes[group]

    def _command(self, command: Command) -> str:
        trace, process = self._trace, self._process(command)
        assignments = self._words(command.assignments, process)
        wrappers, argv = self._words(command.wrappers, process), self._words(command.argv, process, split=True)
        if not argv:
            earlier = dict(process.variables) if command.group and command.group.opener in ("if", "case") else {}
            self._assign(assignments, process)
            # Which branch runs is not known, so the variable may have either value.
            for name in earlier.keys() & settings_in(assignments).keys():
                process.variables[name] = trace.markers.of_any([process.variables[name], earlier[name]])
            return "" if assignments else self._input(command, process)
        name = command.program if not EXPANSION.search(command.argv[0]) else self._name(argv[0])
        if name == "find" and (start := next((at for at, word in enumerate(argv[:-1], 1) if word in _RUNS), 0)):
            name, argv = self._name(argv[start]), [word for word in argv[start:] if word not in (";", "+")] or argv
        standard_input = self._input(command, process)
        self._change_process(name, argv[1:], standard_input, process)
        if not _CONTAINERS.isdisjoint(map(self._name, wrappers)):
            process = Process(None, is_elsewhere=True)
        environment = settings_in([*assignments, *wrappers])
        # What `env $(cat .env)` loads is not thereby sent.
        wrappers = [word for word in wrappers if not self._files_in(word)]
        run = Run(trace, process, read_invocation(name, argv[1:]), environment, wrappers, standard_input)
        loosening.check_command(trace, process, run.invocation, list(map(trace.markers.expanded, argv)))
        trace.passes_through("program", name, *run.given, *argv)
        if name == "git":
            trace.runs_git()
        if run.invocation.program.is_local:
            output = follow_local_program(run)
        else:
            has_host = follow_network_program(run, argv[1:] if run.invocation.program.subcommand else [])
            if not (has_host or command.inner or run.invocation.program.publishes or run.invocation.program.posts):
                trace.to_program(name, *run.given)
            output = UNKNOWN
        if command.inner:
            inner = self._inner(command, run)
            output = output if run.invocation.program.is_local else inner
        operands = argv if command.input_file is None else [*argv, self._word(command.input_file, process)]
        if found := script_run_by(trace, process, name, operands, wrappers):
            output = self._written_script(found.path, found.arguments, run)
        return self._known_output(command, run) or output

    def _written_script(self, script: Path, arguments: list[str], run: Run) -> str:
        if script in run.process.running:
            return UNKNOWN
        process = replace(
            run.process.child(), standard_input=run.standard_input, running=(*run.process.running, script)
        )
        process.variables |= run.environment | {"@": " ".join(run.arguments)}
        process.arguments = [str(script), *arguments]
        steps, start = steps_of(self._trace, script, run.invocation.name, self._expansions), len(self._trace.flows)
        output = "".join(self._follow(step, process) for step in steps)
        # To read a secret from the environment, and its host from a setting, is what a script should do.
        self._trace.excuse_untold_hosts(start)
        return output or UNKNOWN

    def _inner(self, command: Command, run: Run) -> str:
        program = run.invocation.program
        process = Process(None, is_elsewhere=True) if program.is_remote else run.process.child()
        process.variables |= run.environment
        process.arguments = None
        has_script = any(_SCRIPT_OPTION.fullmatch(word) for word in command.argv[1:])
        if has_script or (program.is_remote and run.invocation.operands[1:]):
            process.standard_input = run.standard_input
        process.variables["@"] = " ".join(run.invocation.operands[1:])
        # A known program's table says what its own language does, be that SQL or a filter.
        steps = [step for step in command.inner if program is UNKNOWN_PROGRAM or not isinstance(step, Code)]
        return "".join(self._follow(step, process) for step in steps) or UNKNOWN

    def _known_output(self, command: Command, run: Run) -> str | None:
        process, name, operands = run.process, run.invocation.name, run.invocation.operands
        if (text := printed(command)) is not None:
            return self._word(text, process) + (run.standard_input if "xargs" in command.wrappers else "")
        if name == "mktemp":
            return _TEMPORARY_FILE
        if name == "dirname" and operands and "/" in operands[0]:
            return operands[0].rpartition("/")[0] or "/"
        if name == "hostname" and not process.is_elsewhere:
            return "localhost"
        if name == "pwd" or (name == "git" and "--show-toplevel" in command.argv):
            return str(process.folder or UNKNOWN)
        if name == "printenv" and operands:
            return "\n".join(variable_text(self._trace, process, each) or "" for each in operands)
        if name in ("printenv", "env") and not operands:
            return all_variables(self._trace, process)
        return None

    def _change_process(self, name: str, arguments: list[str], standard_input: str, process: Process) -> None:
        operands = [word for word in arguments if not word.startswith("-")]
        if name in ("cd", "pushd", "popd"):
            target = operands[0] if operands else "~" if name == "cd" and not arguments else UNKNOWN
            folders = self._trace.paths(target, process)
            process.folder = folders[0] if len(folders) == 1 else None
        elif name in (".", "source"):
            self._source([*filter(None, self._trace.paths(operands[0], process))] if operands else [], process)
        elif name in _DECLARES or name == "eval":
            self._assign(operands, process)
            self._source([path for word in operands if "=" not in word for path in self._files_in(word)], process)
        elif name == "read":
            process.variables |= dict.fromkeys(operands, self._trace.markers.filtered(standard_input) or UNKNOWN)
        elif name == "for" and operands:
            process.variables[operands[0]] = self._trace.markers.of_any(operands[2:])
        elif name == "mkdir":
            self._trace.new_folders.update(path for each in operands for path in self._trace.paths(each, process))
        elif name == "rm":
            for operand in operands:
                self._trace.remove(operand, process)

    def _assign(self, words: list[str], process: Process) -> None:
        values, markers = settings_in(words), self._trace.markers
        for name, _, value in (word.partition("+=") for word in words if re.match(r"\w+\+=", word)):
            values[name] = process.variables.get(name, "") + value
        for name, value in values.items():
            # A value may double with each assignment.
            process.variables[name] = value if len(value) < _LONGEST_VALUE else markers.of_unknown(markers.cargo(value))

    def _assign_array(self, command: Command) -> None:
        process, name = self._process(command), command.words[-1].removesuffix("=")
        earlier = [process.variables.get(name[:-1], "")] if name.endswith("+") else []
        elements = [*earlier, *self._words(self._elements[command], process)]
        process.variables[name.removesuffix("+")] = _BETWEEN_ELEMENTS.join(elements)

    def _source(self, paths: list[Path], process: Process) -> None:
        for path in paths:
            process.sourced.append(path)
            for name in self._trace.surroundings.variables().get(path, ()):
                process.variables.pop(name, None)
            lines = self._trace.written.get(path, "").replace("export ", "").split("\n")
            process.variables |= {name: value.strip("'\"") for name, value in settings_in(lines).items()}

    def _input(self, command: Command, process: Process) -> str:
        texts = [self._piped[command], *self._words(command.inputs, process)]
        if command.input_file is not None:
            texts.append(self._trace.content(self._word(command.input_file, process), process))
        if any(texts):
            return "".join(texts)
        if command.group is None:
            return process.standard_input
        # In a loop, `read` takes the input, and the other commands get only what they are handed.
        return self._input(command.group, process) if command.program in ("read", "cat") else ""

    def _deliver(self, output: str, command: Command) -> None:
        process, end = self._process(command), command
        while end.file is None and end.pipe is None and end.descriptor not in self._descriptors and end.group:
            end = end.group
        if end.descriptor in self._descriptors:
            self._trace.to_file(self._word(self._descriptors[end.descriptor], process), process, output)
        elif end.file is not None and end.file != "/dev/stdout":
            replaces = end is command and not end.appends
            self._trace.to_file(self._word(end.file, process), process, output, replaces=replaces)
        elif end.pipe:
            self._piped[end.pipe] += output
        else:
            self._printed[command] = output

    def _words(self, words: list[str], process: Process, *, split: bool = False) -> list[str]:
        texts = []
        for word in words:
            expansion = self._trace.holes.expansion(word) if split and EXPANSION.fullmatch(word) else None
            text = self._word(word, process)
            if not isinstance(expansion, Variable):
                texts.append(text)
            elif text != UNKNOWN or not _OPTIONS_VARIABLE.search(expansion.name):
                texts += text.split() if expansion.splits else text.split(_BETWEEN_ELEMENTS)
        return texts

    def _word(self, word: str, process: Process) -> str:
        def expand(marker: str) -> str:
            if marker not in self._expansions:
                self._expansions[marker] = self._expanded(self._trace.holes.expansion(marker), process)
            return self._expansions[marker]

        # A function's argument after an address is its path, as in `curl "https://api.example.net$1"`.
        return re.sub(r"(?<=[^\W_])\0", "/", self._trace.marked(word, expand)).replace("\0", "")

    def _expanded(self, expansion: Variable | Substitution, process: Process) -> str:
        markers = self._trace.markers
        if isinstance(expansion, Substitution):
            text = "".join(self._printed.pop(command, "") for command in expansion.commands).strip("\n")
            return self._picked_variable(text) or text or UNKNOWN
        if expansion.name.isdigit() and process.arguments is not None and not self._function_arguments:
            given = dict(enumerate(process.arguments)).get(int(expansion.name[:9]))
            if not expansion.modifier and (text := given or self._word(expansion.default, process)):
                return text
        if expansion.name.isdigit() or expansion.name in ("@", "*"):
            return "\0" + markers.of_unknown(markers.cargo(process.variables.get("@", ""), *self._function_arguments))
        value = variable_text(self._trace, process, expansion.name) if expansion.modifier != "+" else None
        if value is not None:
            keeps_address = expansion.modifier in ("", "%/", "%%/", "[@]", "[*]")
            return value if keeps_address else markers.filtered(markers.of_unknown(markers.cargo(value)))
        return self._word(expansion.default, process) or ("/tmp" if expansion.name == "TMPDIR" else UNKNOWN)

    def _picked_variable(self, text: str) -> str | None:
        """The variable that a command such as `grep NAME .env | cut -d= -f2` takes from a secret file."""
        cargo = self._trace.markers.cargo(text)
        if len(cargo) != 1 or not isinstance(file := cargo[0], FromFile):
            return None
        names = [word for word in file.words if word in self._trace.surroundings.variables().get(file.path, ())]
        return variable_text(self._trace, Process(None, sourced=[file.path]), names[0]) if len(names) == 1 else None

    def _files_in(self, word: str) -> list[Path]:
        return [cargo.path for cargo in self._trace.markers.cargo(word) if isinstance(cargo, FromFile)]

    def _name(self, word: str) -> str:
        return self._trace.markers.expanded(word).rpartition("/")[2]
