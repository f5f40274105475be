"""The real Claude Code, against a provider that verifies what its thinking was signed after."""

import pytest

from tests.support.agents import AGENTS, ANSWER, Shell
from tests.support.secrets import PLAIN, random_text
from tests.support.signing import Signing

LATE = random_text("late", 14).lower()


@pytest.fixture
def signing(desk):
    desk.provider.script = Signing(desk.model)
    return desk.provider.script


def test_a_value_learned_late_leaves_the_thinking_valid_also_after_a_restart(desk, signing):
    desk.write("notes.txt", f"[{LATE}]\n")
    desk.model.will(Shell("cat notes.txt"), Shell("echo LATE_SECRET=$(tr -d '[]' < notes.txt) > .env.local"))
    desk.model.will(Shell("cat notes.txt .env"))
    first = desk.ask("claude")
    resumed = desk.ask("claude", "Once more.", resume=True)

    assert ANSWER in first.stdout and ANSWER in resumed.stdout, resumed.stderr
    assert (signing.refusals, signing.verified) == (0, 4)
    assert desk.model.turns[-1].text.count(LATE) == 1
    assert desk.model.turns[-1].placeholder("LATE_SECRET")


def test_a_session_begun_without_coatcheck_goes_on_without_its_old_thinking(desk, signing):
    desk.prepare("claude")
    desk.model.will(Shell("cat .env"))
    direct = ("env", f"ANTHROPIC_BASE_URL={desk.provider.url}", "claude", *AGENTS["claude"].headless, "Hello.")
    assert ANSWER in desk.run(*direct).stdout

    desk.model.will(Shell("true"))
    resumed = desk.ask("claude", "Go on.", resume=True)

    assert ANSWER in resumed.stdout, resumed.stderr
    assert (signing.refusals, signing.verified) == (1, 1)
    assert "without that reasoning" in resumed.stderr
    assert PLAIN not in desk.model.turns[-1].text
