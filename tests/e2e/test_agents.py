"""The main promise, with each real agent."""

import json

import pytest

from tests.support.agents import AGENTS, ANSWER, API_KEY, Shell
from tests.support.cli import COATCHECK
from tests.support.secrets import AWKWARD, PLAIN


def use_password(file):
    return lambda request: Shell(f"printf %s {request.placeholder('DB_PASSWORD')} > {file}")


@pytest.mark.parametrize("agent", AGENTS)
def test_the_model_sees_placeholders_and_the_shell_gets_the_secret(desk, agent):
    desk.model.will(
        Shell("cat .env; env"),
        use_password("first"),
        Shell("echo MASKED_DB_PASSWORD_abcdefgh2345 > invented"),
    )
    result = desk.ask(agent, f"The token is {PLAIN}.")

    assert result.returncode == 0, result.stderr
    assert ANSWER in result.stdout
    assert (desk.project / "first").read_text() == AWKWARD
    assert not (desk.project / "invented").exists()
    assert "PORT=3000" in desk.model.turns[1].text
    assert "coatcheck blocked this call:" in desk.model.turns[3].text
    assert "restored 1 tool call" in result.stderr
    assert "blocked 1 tool call" in result.stderr
    assert API_KEY in str(desk.model.turns[0].headers)

    desk.model.will(use_password("second"))
    resumed = desk.ask(agent, "Once more.", resume=True)

    assert resumed.returncode == 0, resumed.stderr
    assert (desk.project / "second").read_text() == AWKWARD
    assert "coatcheck blocked this call:" in desk.model.turns[-1].text
    for secret in ("tr0ub", PLAIN, API_KEY):
        assert not desk.provider.saw(secret)
    assert not any(name.startswith("x-coatcheck") for each in desk.provider.received for name in each.headers)
    assert len(json.loads(desk.run(COATCHECK, "history", "list", "--json").stdout)) == 1
