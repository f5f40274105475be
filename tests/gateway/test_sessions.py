"""Who may restore what, across sessions, processes and restarts."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

from tests.support.dialects import ANTHROPIC, RESPONSES, Call, Reply, Result
from tests.support.secrets import AWKWARD, PLAIN, github_token, random_text


def issue(client, secret=PLAIN):
    return client.forwarded(client.dialect.request([secret])).placeholder()


def restores(client, issued, conversation=("Go on.",)):
    return client.ask(list(conversation), lambda _: Reply(issued)).text != issued


def test_only_the_session_that_was_issued_a_placeholder_restores_it(served):
    owner = served.client()
    issued = issue(owner)
    assert (restores(owner, issued), restores(served.client(), issued)) == (True, False)


def test_sub_agents_share_their_ancestors_placeholders(served):
    def thread(own, parent=None):
        headers = {
            "originator": "codex_exec",
            "session-id": top if parent else own,
            "thread-id": own,
            "x-codex-turn-metadata": "{}",
        }
        return served.client(RESPONSES, headers | ({"x-codex-parent-thread-id": parent} if parent else {}))

    top, child, grandchild, stranger = (str(uuid.uuid4()) for _ in range(4))
    issued = issue(thread(top))
    assert restores(thread(child, top), issued)
    assert restores(thread(grandchild, child), issued)
    assert not restores(thread(stranger), issued)


def test_a_fork_may_use_the_placeholders_of_the_calls_it_inherits(served):
    reply = served.client().ask(
        [AWKWARD], lambda seen: Reply("", [Call("bash", {"command": f"x {seen.placeholder()}"})])
    )
    issued = served.provider.last.placeholder()
    assert restores(served.client(), issued, ["Summary.", reply, Result(reply.calls[0], "ok")])


def test_placeholders_and_base_urls_outlive_a_crash(serve):
    served = serve()
    named, unnamed = served.client(), served.client(headers={})
    issued, path = issue(named), served.bases["anthropic"].split("/", 3)[3]
    issue(unnamed)
    served.stop(kill=True)
    served.start()
    assert served.bases["anthropic"].endswith(path)
    assert restores(named, issued)
    assert not restores(unnamed, issued, ["Another conversation."])
    served.user.run("vault", "allow", stdin=PLAIN)
    assert restores(unnamed, issued, [PLAIN, Reply("Done."), "Go on."])


def test_two_gateways_share_what_they_learn(serve):
    first, second = serve().client(), serve().client()
    second.headers = first.headers
    second.forwarded(ANTHROPIC.request(["Hi."]))
    password = random_text("shared", 14)
    issued = issue(first, f"postgres://app:{password}@db/app")
    assert issue(second, password) == issued


def test_concurrent_requests_never_mix_their_values(served):
    served.provider.script = lambda seen: Reply(seen.placeholder())
    tokens = [github_token(f"concurrent {number}") for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda token: served.client().ask([token], served.provider.script).text, tokens)
    assert list(replies) == tokens


def test_vault_commands_reach_a_running_gateway(serve):
    served = serve()
    client, word = served.client(), "bluebird"
    request = ANTHROPIC.request([f"{word} {PLAIN}"])
    issued = client.forwarded(request).placeholder()

    served.user.run("vault", "add", stdin=word)
    assert word not in client.forwarded(request).text
    served.user.run("vault", "forget", stdin=word)
    served.user.run("vault", "forget", issued)
    assert client.forwarded(request).body["messages"][0]["content"] == f"{word} {issued}"
    served.user.run("vault", "allow", issued)
    assert PLAIN in client.forwarded(request).text
    assert restores(client, issued)


def test_the_environment_and_edited_files_are_secrets(serve):
    from_shell, edited = random_text("shell", 14), random_text("edited", 14)
    served = serve(env={"DEPLOY_TOKEN": from_shell})
    request = ANTHROPIC.request([f"{from_shell} {edited}"])
    assert served.client().forwarded(request).placeholder().startswith("MASKED_DEPLOY_TOKEN_")
    (served.user.project / ".env.local").write_text(f"SMTP_PASSWORD={edited}\n")
    assert edited not in served.client().forwarded(request).text


def test_a_vault_in_memory_leaves_no_file(serve):
    served = serve("vault.persist = false")
    client = served.client()
    assert restores(client, issue(client))
    assert not (served.user.state / "vault").exists()


def test_conversations_that_open_alike_stay_apart_and_a_refusal_stays_in_its_session(serve):
    served = serve()
    unnamed, named = served.client(headers={}), served.client(headers={"x-coatcheck-session": "my work"})
    for topic in ("cats", "dogs"):
        for conversation in (["Hi."], ["Hi."], ["Hi.", Reply("Done."), topic]):
            unnamed.ask(conversation)
    named.ask(["Work."])
    assert named.send("/v1/messages", b"{broken").status == 400
    served.stop()
    listed = json.loads(served.user.run("history", "list", "--json").stdout)
    assert [(each["title"], each["counts"]["turns"]) for each in listed] == [("Work.", 2), ("Hi.", 2), ("Hi.", 2)]
    shown = json.loads(served.user.run("history", "show", "my work", "--json").stdout)
    assert [turn["status"] for turn in shown["turns"]] == ["completed", "failed"]
