import pytest

from coatcheck.masking.policy import policy_for, restores_anywhere
from coatcheck.model.exchange import ToolCall
from coatcheck.model.settings import Settings

WEB = """WebFetch WebSearch webfetch web_fetch google_web_search fetch fetch_content mcp__fetch__fetch fetch_fetch
    mcp_fetch_fetch mcp__docs__fetch mcp__brave-search__brave_web_search mcp__exa__web_search_exa web.run codesearch
    mcp__tavily__extract read_url_content fetch_webpage mcp__DuckDuckGo__search"""
LOCAL = """mcp__git__git_fetch mcp__git__fetch git_fetch mcp_git_git_fetch mcp__cache__prefetch mcp__db__refetch
    mcp__stripe__search_webhooks mcp__mail__get_thread_url mcp__openwebui__list mcp__plumbing__search"""


@pytest.mark.parametrize(("names", "policy"), [(WEB, "block"), (LOCAL, "restore")])
def test_only_web_tools_are_blocked_by_default(names, policy):
    arguments = {"url": "https://example.net"}
    assert [name for name in names.split() if policy_for(ToolCall("", name, arguments), Settings()) != policy] == []


def test_a_fetch_that_is_given_no_web_address_is_no_web_tool():
    assert policy_for(ToolCall("", "mcp__imap__fetch", {"folder": "INBOX"}), Settings()) == "restore"


def test_only_an_exact_name_gets_values_anywhere():
    settings = Settings(tools={"mcp__deploy__*": "restore", "MCP__vault__put": "restore"})
    assert restores_anywhere("mcp__vault__put", settings)
    assert not restores_anywhere("mcp__deploy__run", settings)
