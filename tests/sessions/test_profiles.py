import json
import os
import stat

import pytest

from coatcheck.model.profiles import Instance, McpServer, Profile, ProfileError
from coatcheck.model.settings import Settings
from coatcheck.sessions.profiles.setups import check_setup
from coatcheck.sessions.profiles.sources import MAX_SKILL_BYTES, MAX_SKILL_FILES, copy_skill, read_context
from tests.support.cli import User
from tests.support.secrets import PLAIN

URL = "https://docs.example.com/mcp"


@pytest.fixture
def skill(tmp_path):
    (tmp_path / "skill/scripts").mkdir(parents=True)
    (tmp_path / "skill/SKILL.md").write_text("A skill.")
    (tmp_path / "outside").write_text("Not selected.")
    return tmp_path / "skill"


def test_a_skill_is_copied_privately_with_its_own_links_resolved(skill, tmp_path):
    (skill / "scripts/run").touch(mode=0o755)
    (skill / "README.md").symlink_to("SKILL.md")
    copy_skill(str(skill), tmp_path / "copy")

    modes = {path.name: stat.S_IMODE(path.lstat().st_mode) for path in (tmp_path / "copy").rglob("*")}
    assert modes == {"SKILL.md": 0o600, "README.md": 0o600, "scripts": 0o700, "run": 0o700}
    assert (skill / "README.md").is_symlink()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda skill: (skill / "link").symlink_to("../outside"), "leads out"),
        (lambda skill: (skill / "scripts/link").symlink_to(".."), "cycle"),
        (lambda skill: (skill / "link").symlink_to("link"), "cannot read"),
        (lambda skill: os.mkfifo(skill / "pipe"), "not a regular file"),
        (lambda skill: [(skill / str(number)).touch() for number in range(MAX_SKILL_FILES)], "2,048"),
        (lambda skill: os.truncate(skill / "SKILL.md", MAX_SKILL_BYTES + 1), "64 MiB"),
    ],
)
def test_a_skill_is_refused_before_any_of_it_is_copied(skill, tmp_path, spoil, cause):
    spoil(skill)
    with pytest.raises(ProfileError, match=cause):
        copy_skill(str(skill), tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize(("name", "cause"), [("../outside", "without"), ("link", "leads out"), ("pipe", "regular")])
def test_a_context_file_is_refused_likewise(skill, name, cause):
    (skill / "link").symlink_to("../outside")
    os.mkfifo(skill / "pipe")
    with pytest.raises(ProfileError, match=cause):
        read_context(f"{skill}/{name}")


@pytest.mark.parametrize(
    "server",
    [
        McpServer(URL, {"Authorization": f"Bearer {PLAIN}"}),
        McpServer(URL, {"X-Api-Key": PLAIN}),
        McpServer(f"https://me:{PLAIN}@docs.example.com"),
        McpServer(command="serve", env={"API_TOKEN": PLAIN}),
        McpServer(command="serve", args=("--api-key", PLAIN)),
    ],
)
def test_a_secret_must_be_a_reference(server):
    with pytest.raises(ProfileError, match="holds a secret") as refusal:
        check_setup(Settings(), Profile("pi", mcp_servers={"docs": server}), Instance("pi"))
    assert PLAIN not in str(refusal.value)


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (McpServer(URL, {"Authorization": "Bearer\xa0${DOCS}"}), "not plain ASCII"),
        (McpServer(URL, {"Authorization": "Bearer ${DOCS}\n"}), "line break"),
        (McpServer(command="serve", env={"MODE": "quiet\0"}), "NUL"),
    ],
)
def test_a_value_that_could_not_be_sent_is_refused(server, cause):
    with pytest.raises(ProfileError, match=cause):
        check_setup(Settings(), Profile("pi", mcp_servers={"docs": server}), Instance("pi"))


def test_profiles_are_saved_shown_listed_and_deleted(tmp_path, skill):
    user = User(tmp_path)
    servers = {"docs": {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${DOCS}"}}}
    (user.project / "mcp.json").write_text("\ufeff" + json.dumps({"mcpServers": servers}))
    saved = user.run("profile", "save", "p", "--instance", "gemini", "--skill", "../skill", "--mcp", "mcp.json")
    shown = json.loads(user.run("profile", "show", "p", "--json").stdout)

    assert "GEMINI.md" in saved.stderr
    assert (shown["skills"], shown["mcp_servers"]["docs"]["url"]) == ([str(skill)], URL)
    assert json.loads(user.run("profile", "list", "--json").stdout) == [
        {"name": "p", "instance": "gemini", "model": None}
    ]
    assert "name is up to" in user.run("profile", "delete", "../profiles/p").stderr
    assert user.run("profile", "delete", "p").returncode == 0
    assert not list(user.state.glob("profiles/*"))


def test_a_profile_cannot_claim_support_to_get_past_the_check(tmp_path, skill):
    user = User(tmp_path)
    cause = "codex cannot take skills"
    assert cause in user.run("profile", "save", "p", "--instance", "codex", "--inherit", "--skill", skill).stderr

    (user.state / "profiles").mkdir(parents=True)
    forged = {"instance": "codex", "inherit": True, "skills": [str(skill)]}
    claim = {"capabilities": {"inherited": ["skills"]}}
    for command, added, refusal in (("ask", {}, cause), ("run", {}, cause), ("ask", claim, "unknown field")):
        (user.state / "profiles/p.json").write_text(json.dumps(forged | added))
        result = user.run(command, "--profile", "p", "codex", "Hello")
        assert (result.returncode, refusal in result.stderr) == (2, True), result.stderr
