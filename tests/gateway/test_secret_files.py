"""Secret files, through a whole conversation."""

from tests.support.cli import User
from tests.support.dialects import DIALECTS, Call, Reply, Result
from tests.support.secrets import random_text


def test_a_file_that_a_call_writes_outside_the_search_counts_from_the_next_request(served):
    for number, dialect in enumerate(DIALECTS):
        for is_resent in (True, False):
            client, value = served.client(dialect), random_text(f"written {number} {is_resent}", 20)
            file = served.user.project / f"node_modules/api{number}{is_resent}/.env"
            call = Call("bash", {"command": f"./setup > {file.relative_to(served.user.project)}"}, "call_1")
            if not is_resent:
                client.ask(["Set it up."], lambda _, call=call: Reply("", [call]))
            file.parent.mkdir(parents=True)
            file.write_text(f"DB_PASSWORD={value}\n")
            client.ask(["Set it up.", Reply("", [call]), Result(call, f"tried {value}")] if is_resent else [value])
            assert not client.provider.saw(value), (dialect, is_resent)


def test_a_problem_is_printed_before_the_agent_starts(tmp_path):
    user = User(tmp_path)
    for number in range(2000):
        (user.project / f"a/{number}").mkdir(parents=True)
    (user.project / "a/1999/.env").write_text("not a line\n")
    printed = user.run("run", "sh", "-c", "echo started >&2").stderr
    assert printed.index("a/1999/.env has no valid NAME=value on line 1") < printed.index("started\n")
