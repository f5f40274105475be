"""Images and PDFs on their way through the gateway, and what the user is told about them."""

import json

import pytest

from tests.support.dialects import ANTHROPIC, Call, Reply
from tests.support.media import changed_share, file_part, files_in, page_texts, pdf, place_of, png, request_with
from tests.support.secrets import PLAIN, github_token, random_text
from tests.support.signing import Conversation, Signing

TOKEN = github_token("gateway media")
LINES = (f"deploying with {PLAIN}", f"remote said {TOKEN}")
SCREENSHOT = png(*LINES)


def test_each_api_gets_the_painted_image_and_then_its_placeholders(any_client):
    seen = any_client.forwarded(request_with(any_client.dialect, SCREENSHOT))
    (painted,) = files_in(seen)
    assert all(changed_share(SCREENSHOT, painted, place_of(LINES, each)) > 0.85 for each in (PLAIN, TOKEN))
    assert f"from the top: {seen.placeholder('DB_PASSWORD')}, {seen.placeholder('GITHUB')} (seen only)" in seen.text


def test_each_api_gets_the_pdf_with_one_page_replaced(any_client):
    seen = any_client.forwarded(request_with(any_client.dialect, pdf("One.", f"Use {PLAIN}"), "application/pdf"))
    assert list(map(page_texts, files_in(seen))) == [["One.", f"Use {seen.placeholder('DB_PASSWORD')}"]]


def test_a_tool_gets_the_known_value_and_never_what_was_only_seen(client):
    seen = client.forwarded(request_with(ANTHROPIC, SCREENSHOT))
    calls = [Call("bash", {"command": f"login {seen.placeholder(label)}"}) for label in ("DB_PASSWORD", "GITHUB")]
    known, blocked = client.ask(["Log in."], lambda _: Reply(calls=calls)).calls
    assert known.arguments == {"command": f"login {PLAIN}"}
    assert blocked.name != "bash" and TOKEN not in json.dumps(blocked.arguments)


def test_what_a_pdf_teaches_is_masked_in_the_same_request(client):
    value = random_text("taught", 14)
    request = request_with(ANTHROPIC, pdf(f"SMTP_PASSWORD={value}"), "application/pdf")
    request["messages"].insert(0, {"role": "user", "content": f"Is {value} right?"})
    assert value not in client.forwarded(request).text


def test_an_image_that_thinking_follows_goes_out_as_before_and_the_audit_tells(serve):
    served, late = serve(), random_text("late image", 20)
    model, image = Signing(lambda _: Reply("Done.")), png(f"build {late}")
    talk = Conversation(served.client(), model)
    assert files_in(talk.say("See.", [file_part(ANTHROPIC, image)])) == [image]
    (served.user.project / ".env.local").write_text(f"LATE_SECRET={late}\n")

    first, second, _ = files_in(talk.say("Again.", [file_part(ANTHROPIC, each) for each in (image, SCREENSHOT)]))
    served.stop()

    assert (first, model.refusals) == (image, 0)
    assert second != image
    counts = "images and PDFs: 1 had 2 secrets painted over, 1 sent unchanged"
    assert counts in served.log.read_text()
    assert "warning: LATE_SECRET was sent to" in served.log.read_text()
    audit = served.user.run("audit")
    assert audit.returncode == 1 and counts in audit.stdout


def test_the_audit_finds_a_value_that_is_learned_after_the_session(serve):
    served, late = serve(), random_text("after the session", 20)
    served.client().forwarded(request_with(ANTHROPIC, png(f"build {late}", LINES[1])))
    served.stop()
    (served.user.project / ".env.local").write_text(f"LATE_SECRET={late}\nPAINTED_TOKEN={TOKEN}\n")
    audit = served.user.run("audit", "--json")
    assert audit.returncode == 1, audit.stderr
    secrets = json.loads(audit.stdout)
    assert [each["label"] for each in secrets if each["exposures"]] == ["LATE_SECRET"]


@pytest.mark.parametrize(
    ("mode", "files", "count"),
    [("block", [], "not sent"), ("pass", [SCREENSHOT], "sent unread")],
    ids=("block", "pass"),
)
def test_the_user_can_block_or_pass_every_file(serve, mode, files, count):
    served = serve(f'media = "{mode}"')
    seen = served.client().forwarded(request_with(ANTHROPIC, SCREENSHOT))
    served.stop()
    assert files_in(seen) == files
    assert ("coatcheck did not send this image" in seen.text) is (mode == "block")
    assert f"images and PDFs: 1 {count}" in served.log.read_text()


def test_scan_reads_images_and_pdfs(served):
    (folder := served.user.project / "shots").mkdir()
    for name, data in {
        "a.png": SCREENSHOT,
        "b.pdf": pdf("One.", f"Two.\nUse {PLAIN}"),
        "c.png": SCREENSHOT[:99],
    }.items():
        (folder / name).write_bytes(data)
    result = served.user.run("scan", "shots")
    places = [line.partition(": ")[0] for line in result.stdout.splitlines()]
    assert places == ["shots/a.png:page 1:1:16", "shots/a.png:page 1:2:13", "shots/b.pdf:page 2:2:5"]
    assert (result.returncode, result.stderr) == (2, "coatcheck: cannot read shots/c.png: it is broken\n")
