"""`ask` and profiles, with each real agent."""

import json
import re
import stat
import sys

import pytest

from coatcheck.agents.registry import ADAPTERS
from tests.support.agents import AGENTS, ANSWER, API_KEY, ENDS_TURN_AT_REFUSAL, Shell
from tests.support.cli import COATCHECK
from tests.support.driving import MCP_SERVER, mcp_call
from tests.support.provider import Raw
from tests.support.secrets import AWKWARD, PLAIN, random_text
from tests.support.terminal import Terminal

SERVER_TOKEN = random_text("server token", 20) + "$HOME\"'\\ x"
CONTEXT_FILES = {
    "user": (
        "~/.claude/CLAUDE.md",
        "~/.codex/AGENTS.md",
        "~/.gemini/GEMINI.md",
        "~/.config/opencode/AGENTS.md",
        "~/.copilot/copilot-instructions.md",
        "~/.qwen/QWEN.md",
    ),
    "project": ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".pi/APPEND_SYSTEM.md"),
}
SKILL_FOLDERS = {
    "user": (
        "~/.claude",
        "~/.codex",
        "~/.gemini",
        "~/.config/opencode",
        "~/.pi/agent",
        "~/.agents",
        "~/.copilot",
        "~/.qwen",
    ),
    "project": (".claude", ".codex", ".gemini", ".opencode", ".pi", ".agents", ".qwen"),
}
# The markers that an adapter may let through, each with the words by which it tells the user.
DECLARED = {
    "copilot": {"project-context": "project's instructions", "project-skill": "and skills"},
    "gemini": {"project-context": "GEMINI.md", "project-skill": "project's GEMINI.md and skills"},
}


def coatcheck(desk, *arguments):
    return desk.run(COATCHECK, *arguments)


def ask(desk, agent, prompt, *options):
    desk.prepare(agent)
    return coatcheck(desk, "ask", *desk.upstreams, *options, agent, prompt)


def session_of(result):
    assert result.returncode == 0, result.stderr
    return re.search(r"session ([0-9a-f]{16})", result.stderr)[1]


def events_of(desk, session):
    return json.loads(coatcheck(desk, "debug", "events", session, "--full", "--json").stdout)["events"]


def skill(name):
    return f"---\nname: {name}\ndescription: Use for {name}.\n---\nDo as usual.\n"


def server(desk, name):
    return {"command": sys.executable, "args": ["-IS", str(MCP_SERVER), str(desk.home / name)]}


def plant_markers(desk):
    """Wherever any of the agents looks, so that one that reads another's files is caught too."""
    for place in ("user", "project"):
        for path in CONTEXT_FILES[place]:
            desk.write(path, f"marker-{place}-context")
        for folder in SKILL_FOLDERS[place]:
            name = f"marker-{place}-skill-{re.sub('[^a-z]', '', folder)}"
            desk.write(f"{folder}/skills/{name}/SKILL.md", skill(name))
    for name in ("AGENTS.md", "APPEND_SYSTEM.md"):
        desk.write(f"~/.pi/agent/{name}", "marker-user-context")
    for name, shared, opencode, codex in (
        (
            "user",
            (
                "~/.claude.json",
                "~/.gemini/settings.json",
                "~/.pi/agent/mcp.json",
                "~/.copilot/mcp-config.json",
                "~/.qwen/settings.json",
            ),
            "~/.config/opencode",
            "~",
        ),
        ("project", (".mcp.json", ".gemini/settings.json", ".pi/mcp.json", ".qwen/settings.json"), ".", "."),
    ):
        entry = server(desk, f"unselected_{name}")
        for path in shared:
            desk.write(path, {"mcpServers": {name: entry}})
        local = {"type": "local", "command": [entry["command"], *entry["args"]]}
        login = {"anthropic": {"options": {"apiKey": API_KEY}}} if name == "user" else {}
        desk.write(f"{opencode}/opencode.json", {"mcp": {name: local}, "provider": login})
        trust = f'[projects."{desk.project}"]\ntrust_level = "trusted"\n' if name == "user" else ""
        fields = "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
        desk.write(f"{codex}/.codex/config.toml", f"[mcp_servers.{name}]\n{fields}{trust}")


def markers_seen(desk):
    found = {each for turn in desk.model.turns for each in re.findall(r"marker-(\w+-(?:context|skill))", turn.text)}
    return found | {path.name for path in desk.home.glob("unselected_*")}


def save_profile(desk, agent):
    desk.write("chosen/picked/SKILL.md", skill("picked-by-profile"))
    desk.write("chosen/notes.md", "context-of-profile")
    desk.write(
        "chosen/mcp.json", {"mcpServers": {"notes": {**server(desk, "note"), "env": {"TOKEN": "${NOTES_TOKEN}"}}}}
    )
    desk.env["NOTES_TOKEN"] = SERVER_TOKEN
    selected = ("--skill", "chosen/picked", "--context", "chosen/notes.md", "--mcp", "chosen/mcp.json")
    saved = coatcheck(desk, "profile", "save", "narrow", "--instance", agent, *selected)
    assert saved.returncode == 0, saved.stderr


def assert_only_selected(desk, agent, stderr):
    assert "picked-by-profile" in desk.model.turns[0].text
    assert "context-of-profile" in desk.model.turns[0].text
    declared = DECLARED.get(agent, {})
    assert markers_seen(desk) == set(declared)
    for words in (*declared.values(), *ADAPTERS[agent].load_resources().CAPABILITIES.cannot_exclude):
        assert words in stderr


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_answers_resumes_and_reads_history_through_the_bridge(desk, agent):
    plant_markers(desk)
    desk.env["UNRELATED_SETTING"] = "not-for-the-agent"
    desk.model.will(
        Shell("cat .env; env"), lambda request: Shell(f"printf %s {request.placeholder('DB_PASSWORD')} > used")
    )
    first = ask(desk, agent, f"Mind the walrus. The token is {PLAIN}.", "--approve", "all")
    session = session_of(first)

    assert first.stdout == f"{ANSWER}\n"
    assert (desk.project / "used").read_text() == AWKWARD
    assert "printf %s" in first.stderr
    assert "tr0ub" not in first.stderr
    assert API_KEY in str(desk.model.turns[0].headers)
    assert not (desk.home / ".codex/auth.json").exists()
    assert "PORT=3000" in desk.model.turns[1].text
    assert "UNRELATED_SETTING" not in desk.model.turns[1].text
    # The default profile leaves the agent its own setup, which also shows that the markers are where it looks.
    assert {"user-context", "project-context", "user-skill"} <= markers_seen(desk)

    desk.model.will(mcp_call(agent, "coatcheck", "history_search", query="walrus"), Shell("touch unapproved"))
    second = ask(desk, agent, "Once more.", "--session", session[:8])

    answer = "" if agent in ENDS_TURN_AT_REFUSAL else f"{ANSWER}\n"
    assert (session_of(second), second.stdout) == (session, answer), "the old turns are not replayed"
    assert "Mind the walrus" in desk.model.turns[3].text
    assert "[hidden: API_TOKEN]" in desk.model.turns[4].text
    assert "no terminal" in second.stderr
    assert not (desk.project / "unapproved").exists()
    for secret in ("tr0ub", PLAIN, API_KEY):
        assert not desk.provider.saw(secret)

    events = events_of(desk, session)
    kinds = [event["type"] for event in events]
    assert (kinds.count("turn.accepted"), kinds.count("tool.called")) == (2, 4)
    assert kinds.count("turn.completed") + kinds.count("turn.failed") == 2
    assert "tool.started" in kinds
    assert [event["data"]["status"] for event in events if event["type"] == "approval"][-2:] == ["requested", "denied"]
    assert not list(desk.user.state.glob("generations/*"))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_profile_gives_run_and_ask_only_what_it_selects_and_its_files_hold_no_secret(desk, agent):
    plant_markers(desk)
    save_profile(desk, agent)
    desk.prepare(agent)
    desk.model.will(mcp_call(agent, "coatcheck", "history_list"))
    first = coatcheck(desk, "run", *desk.upstreams, "--profile", "narrow", agent, *AGENTS[agent].headless, "Walrus.")

    assert ANSWER in first.stdout, first.stderr
    assert_only_selected(desk, agent, first.stderr)
    assert '"sessions"' in desk.model.turns[1].text.replace("\\", "")

    generated = {}

    def read_generated_files(request):
        [folder] = desk.user.state.glob("generations/*")
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        generated.update((path, path.read_bytes()) for path in folder.rglob("*") if _is_plain_file(path))
        return Shell('echo "[$COATCHECK_BRIDGE_TOKEN]" > token; env')

    [session] = [each["id"] for each in json.loads(coatcheck(desk, "history", "list", "--json").stdout)]
    desk.model.turns.clear()
    desk.model.will(mcp_call(agent, "notes", "note"), read_generated_files)
    second = ask(desk, agent, "Once more.", "--session", session, "--profile", "narrow", "--approve", "all")

    assert session_of(second) == session
    assert "Walrus." in desk.model.turns[0].text
    assert_only_selected(desk, agent, second.stderr)
    assert (desk.home / "note").read_text() == SERVER_TOKEN
    secrets = [SERVER_TOKEN[:20], API_KEY, *re.findall(r"[\w-]{20,}", (desk.project / "token").read_text())]
    assert generated
    assert [path for path, data in generated.items() if any(secret.encode() in data for secret in secrets)] == []
    assert not any(map(desk.provider.saw, secrets))
    assert not list(desk.user.state.glob("generations/*"))


def _is_plain_file(path):
    return path.is_file() and not path.is_symlink()


def test_a_failed_turn_exits_with_1_although_pi_exits_with_0(desk):
    desk.model.will(Raw.json({"type": "error", "error": {"type": "invalid_request_error", "message": "No way."}}, 400))
    result = ask(desk, "pi", "Hello.")

    assert (result.returncode, result.stdout) == (1, "")
    assert "No way." in result.stderr
    events = events_of(desk, re.search(r"session (\w{16})", result.stderr)[1])
    assert [event["type"] for event in events] == ["turn.accepted", "turn.failed"]


def test_always_holds_for_one_tool_of_an_mcp_server(desk):
    """Codex names that tool only in the words of its question."""
    desk.prepare("codex")
    arguments = json.dumps([str(MCP_SERVER), str(desk.home / "note")])
    desk.write(
        "~/.codex/config.toml", f"[mcp_servers.docs]\ncommand = {json.dumps(sys.executable)}\nargs = {arguments}"
    )
    desk.model.will(*[mcp_call("codex", "docs", "note")] * 2, Shell("touch other"))
    with Terminal(desk.start, COATCHECK, "ask", *desk.upstreams, "codex", "Hello.") as terminal:
        for tool, keys in (("mcp__docs__note", "a\n"), ("exec_command", "n\n")):
            terminal.expect(f"(a: always allow {tool} in this session)")
            terminal.type(keys)
        assert terminal.exit_code() == 0
    assert (terminal.text.count("Allow it?"), terminal.text.count("mcp__docs__note finished")) == (2, 2)
    assert not (desk.project / "other").exists()


def test_on_a_terminal_a_person_approves_and_ctrl_c_stops_the_turn(desk):
    desk.prepare("pi")
    desk.model.will(Shell("touch allowed"), Shell("touch refused"), Shell("touch interrupted"))
    with Terminal(desk.start, COATCHECK, "ask", *desk.upstreams, "pi", "Hello.") as terminal:
        for name, keys in (("allowed", "y\n"), ("refused", "\n"), ("interrupted", "\x03")):
            terminal.expect(f'touch {name}","description":"A step"}}\r\nAllow it? [y/N]')
            terminal.type(keys)
        assert terminal.exit_code() == -2

    assert "the turn was stopped" in terminal.text
    assert "Traceback" not in terminal.text
    assert [path.name for path in desk.project.iterdir() if path.name != ".env"] == ["allowed"]
    assert not list(desk.user.state.glob("generations/*"))
