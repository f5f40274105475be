from tests.agents.transcripts.writers import output_tokens, pi_header, pi_row, read, told, write

OPENING = [pi_row("u", None, "user", "ask"), pi_row("a", "u", "assistant", "answer")]


def test_the_path_to_the_last_row_is_live(tmp_path):
    rows = [
        pi_header(),
        *OPENING,
        pi_row("b", "a", "user", "left"),
        {"type": "branch_summary", "id": "s", "parentId": "a", "summary": "tried left"},
        {"type": "compaction", "id": "c", "parentId": "s", "summary": "so far", "usage": {"output": 2}},
        {"type": "label", "id": "l", "parentId": "c"},
    ]
    _, entries = read(write(tmp_path / "s", rows))
    assert told(entries) == [
        "user: ask",
        "assistant: answer",
        "-user: left",
        "system: [tried left]",
        "system: [so far]",
    ]
    assert (entries[-1].compaction, output_tokens(entries)) == (True, 7)


def test_a_fork_does_not_count_the_usage_that_it_copied(tmp_path):
    rows = [pi_header(60, parentSession="/origin.jsonl"), *OPENING, pi_row("b", "a", "assistant", "new", 61)]
    inspection, entries = read(write(tmp_path / "s", rows))
    assert (inspection.parent_native_id, len(entries), output_tokens(entries)) == (None, 3, 5)


def test_other_roles_and_failures(tmp_path):
    rows = [
        pi_header(),
        pi_row("s", None, "system", "", sections={"rules": "be brief", "gone": None}),
        pi_row("b", "s", "bashExecution", None, command="ls", output="a.txt"),
        pi_row("h", "b", "custom", "from an extension"),
        pi_row("r", "h", "toolResult", "denied", toolCallId="x", toolName="read", isError=True),
        pi_row("e", "r", "assistant", [], stopReason="error", errorMessage="400"),
    ]
    inspection, entries = read(write(tmp_path / "s", rows))
    assert told(entries)[:4] == [
        "system: [be brief]",
        "user: [$ ls\na.txt]",
        "user: [from an extension]",
        "tool: read(x) ! denied",
    ]
    assert (inspection.title, entries[-1].error) == ("", "400")
