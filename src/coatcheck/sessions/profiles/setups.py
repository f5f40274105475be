"""Choosing what a session is opened with: an instance and a profile, or what its binding froze."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from coatcheck.agents.commands import AgentCommand, parse_command
from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.config import load_settings, state_folder
from coatcheck.detect.detector import Detector
from coatcheck.detect.variables import secrets_in_variable
from coatcheck.model.bridge import HISTORY_TOOLS
from coatcheck.model.errors import LaunchError
from coatcheck.model.profiles import REFERENCE, Instance, Profile, ProfileError, Setup
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes
from coatcheck.project.location import find_project
from coatcheck.sessions.profiles.equipping import instance_variables
from coatcheck.sessions.profiles.saved import Profiles, check_profile
from coatcheck.sessions.programs import find_program


def instances(settings: Settings) -> dict[str, Instance]:
    """Each adapter has one under its own name, which the settings may redefine."""
    return {**{name: Instance(name) for name in AGENT_NAMES}, **settings.instances}


def find_instance(settings: Settings, name: str) -> Instance:
    known = instances(settings)
    if name not in known:
        raise ProfileError(f"{name} is no agent or instance. Choose from {', '.join(known)}")
    return known[name]


def choose_setup(settings: Settings, home: Path, agent: str, profile_name: str | None, folder: Path) -> Setup:
    """`agent` names an adapter or an instance, or is the path of an agent's program."""
    name, program = name_agent(settings, agent)
    if profile_name is None:
        profile = Profile(name, bridge_tools=HISTORY_TOOLS, inherit=True)
    else:
        profile = Profiles(home).read(profile_name)
    instance = find_instance(settings, profile.instance)
    if name not in (profile.instance, instance.adapter):
        raise ProfileError(f"profile {profile_name} is for {profile.instance}, not {name}")
    if program:
        instance = Instance(instance.adapter, (program,), instance.env)
    return Setup(profile_name, profile, instance, str(folder))


def names_agent(words: Sequence[str]) -> bool:
    """Whether these words of `run` start an agent or an instance, and not some other program."""
    found = find_program(words[0])
    if found and parse_command(words, found).agent:
        return True
    return words[0] in load_settings(find_project(Path.cwd()), lambda _: None).settings.instances


def choose_for_command(
    words: Sequence[str], profile_name: str | None, env: Mapping[str, str]
) -> tuple[Setup, AgentCommand, dict[str, str]]:
    """For `run`, where the agent may stand behind `npx` or the like. Returns the agent's environment too."""
    settings = load_settings(find_project(Path.cwd()), lambda _: None).settings
    agent, program, arguments = words[0], None, words[1:]
    if agent not in instances(settings) and (found := find_program(agent)):
        typed = parse_command(words, found)
        agent, program, arguments = typed.agent or agent, typed.program, typed.arguments
    setup = choose_setup(settings, state_folder(), agent, profile_name, Path.cwd())
    check_setup(settings, setup.profile, setup.instance)
    own_env = {**env, **instance_variables(setup, env)}
    instance = Instance(setup.instance.adapter, program) if program else setup.instance
    return setup, instance_command(instance, own_env, arguments), own_env


def name_agent(settings: Settings, agent: str) -> tuple[str, str | None]:
    """The name of an instance, and the program if `agent` is the path of one."""
    executable = None if agent in instances(settings) else find_program(agent)
    if executable and (adapter := parse_command([agent], executable).agent):
        return adapter, str(executable)
    find_instance(settings, agent)
    return agent, None


def check_setup(settings: Settings, profile: Profile, instance: Instance) -> None:
    detector = Detector(settings)

    def holds_secret(name: str, value: str) -> bool:
        found = [secret.value for secret in secrets_in_variable(name, value, "profile", detector, settings)]
        data = to_bytes(value)
        found += [data[each.start : each.end].decode(errors="replace") for each in detector.scan(data, name=name)]
        return any(not REFERENCE.search(text) for text in found)

    check_profile(profile, instance, holds_secret)


def check_program(setup: Setup, env: Mapping[str, str]) -> None:
    """Raises `LaunchError` if the agent is not installed."""
    instance_command(setup.instance, {**env, **instance_variables(setup, env)})


def instance_command(instance: Instance, env: Mapping[str, str], further: Sequence[str] = ()) -> AgentCommand:
    """Its program begins with an absolute path."""
    first, *rest = instance.command or (instance.adapter,)
    program = str(Path(first).expanduser()) if first.startswith("~") else first
    if not (executable := find_program(program, env.get("PATH"))):
        raise LaunchError(f"{first}: no such program{'' if '/' in first else ' on PATH'}")
    command = parse_command([str(executable), *rest, *further], executable)
    if command.agent not in (None, instance.adapter):
        raise ProfileError(f"an instance of {instance.adapter} has a command that starts {command.agent}")
    if command.agent is None:  # A script of the user's, which passes its arguments on.
        return replace(command, agent=instance.adapter, program=(str(executable), *rest), arguments=tuple(further))
    return command
