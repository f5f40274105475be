"""One generated input for each of our own parsers. A target raises only for what the product must not do."""

import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from coatcheck.agents.transcripts.providers import discover_transcripts, history_provider
from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.errors import RequestError
from coatcheck.model.exchange import ToolCall
from coatcheck.model.native import TranscriptError
from coatcheck.wire.normalize import read_reply
from coatcheck.wire.registry import route_for
from coatcheck.wire.reply_stream import ReplyStream
from coatcheck.wire.sse import SseParser
from drills.mutations import mutated, reshaped
from tests.agents.transcripts.writers import FORMS
from tests.support.dialects import DIALECTS, Call, Reply, frame
from tests.support.masking import Session
from tests.support.secrets import AWKWARD, PLAIN, random_text

_VALUES = (AWKWARD, PLAIN, f"{random_text(1, 20)}\n{random_text(2, 20)}", "é\\" + random_text(3, 12))
_JSON = (*'{}[]",:\\\n', "null", "\\u", "\\ud800", "1e999", "-", "\0")
_SSE = (*_JSON, "\r", "\r\n", "\n\n", "data:", "data: [DONE]\n\n", "event: ", "\ufeff")
_WORDS = (*"_\\ \n`*aZ7İßK", "\\_", "MASKED", "masked_", "MASKED_LITERAL_", "abcdefghijkl")
_CODE = (
    *"'\"`\\$(){}[]<>|&;#\n\t =*!/,:-+@",
    *("$(", "${", "$((", "$'", "<<EOF\n", "<<-'EOF'\n", "\nEOF\n", "<<<", "sh -c ", "echo ", "printf ", "case x in "),
    *(
        "/*",
        "//",
        "=>",
        "\\u{",
        "\\x",
        "tools.exec_command(",
        '"""',
        "\n  - ",
        "\n@@ -1 +1 @@\n",
        "\U000f0000",
        "\ud800",
    ),
)
_COMMANDS = (
    'curl -H "Authorization: Bearer §" -d \'{"k": "§"}\' https://example.com',
    'cat > a.json <<EOF\n{"a": "§"}\nEOF\necho $(printf \'%s\\n\' §) | sudo tee x',
    "X=§ bash -lc 'echo \"§\" && for a in §; do echo ${a:-§}; done'",
)
_FILES = {
    "a.json": '{"a": ["§", "postgres://a:§@db?b=§"]}',
    "compose.yaml": "a: §\nb:\n  - '§'\ncommand: |\n  login §\n",
    "a.toml": 'a = "§"\n',
    ".env": "A=§\nB='§'\n",
    "a.xml": '<a b="Server=db;Pwd=§">§<![CDATA[§]]></a>',
    "a.tf": 'a = "${b("§")}§"\nc = <<E\n§\nE\n',
    "Makefile": "A = §\nall:\n\tsed 's/§/$(A)/' b\n",
    "Dockerfile": 'ENV A=§ B="§"\nRUN awk \'/§/ { print "§" }\'\n',
    "a.py": 'import os\na = f"{b}§"\nos.system(a + r"§")\nrun("select \'§\'")\n',
    "a.pl": "s{§}{$1§}; print q(§), <<E;\n§\nE\n",
}
_PATCH = '*** Begin Patch\n*** Add File: a.json\n+{"a": "§"}\n*** Update File: b\n@@\n-§\n+x §\n*** End Patch'
_DIFF = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n a\n-b\n+§\n"
_SCRIPT = "const r = await tools.exec_command({cmd: \"echo §\"}); text(`${r} §`, /a/, '§')"


@cache
def _session() -> tuple[Session, list[str]]:
    session = Session(_VALUES)
    return session, [session.mask(value) for value in _VALUES]


def _pieces(whole: Any, random: Random) -> list[Any]:
    cuts = sorted(random.randint(0, len(whole)) for _ in range(random.randint(1, 30)))
    return [whole[start:end] for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True)]


def sse(random: Random) -> None:
    session, placeholders = _session()
    dialect, placeholder = random.choice(DIALECTS), random.choice(placeholders)
    calls = [Call("bash", {"command": f"echo {placeholder}"}, f"call_{n}") for n in range(random.randrange(3))]
    events = dialect.events(Reply(f"Use {placeholder}", calls), random.choice([9, 100]))
    for _ in range(random.randrange(4)):
        at = random.randrange(len(events))
        events[at] = reshaped(events[at], random) if random.random() < 0.8 else random.choice(events)
    text = "".join(frame(json.dumps(event) if event != "[DONE]" else event).decode("utf-8") for event in events)
    data = (mutated(text, _SSE, random) if random.random() < 0.4 else text).encode(errors="surrogatepass")
    pieces, whole, cut = _pieces(data, random), SseParser(), SseParser()
    in_pieces = [event for piece in pieces for event in cut.feed(piece)] + cut.finish()
    assert whole.feed(data) + whole.finish() == in_pieces, "the events depend on where the bytes are cut"
    api = route_for(dialect.path(True).partition("?")[0]).api
    stream = ReplyStream(api.stream(session.restorer()))
    with suppress(RequestError):
        for piece in pieces:
            stream.feed(piece)
            stream.no_op()
        stream.finish()
    read_reply(api.name, stream.originals())


def placeholders(random: Random) -> None:
    session, issued = _session()
    text = mutated(" ".join(random.choices(issued, k=3)), (*_WORDS, *issued), random)
    restorer = session.restorer().text
    restorer.issued.find_broken(text, restorer.issued.find(text))
    stream = TextStream(restorer)
    streamed = "".join(map(stream.feed, _pieces(text, random))) + stream.flush()
    assert streamed == restorer.restore(text), "the restored text depends on where it is cut"
    if random.random() < 0.1:
        fresh = Session(_VALUES)
        assert fresh.restore(fresh.mask(text)) == text, "masking and restoring changed the text"


def quoting(random: Random) -> None:
    session, issued = _session()

    def damaged(template: str) -> str:
        first, *rest = mutated(template, (*_CODE, "§"), random).split("§")
        return first + "".join(random.choice(issued) + piece for piece in rest)

    command, (path, content) = damaged(random.choice(_COMMANDS)), random.choice(list(_FILES.items()))
    name, arguments = random.choice(
        [
            ("bash", {"command": command}),
            ("shell", {"command": ["bash", "-lc", command]}),
            ("write_stdin", {"chars": command}),
            ("write", {"path": path, "content": damaged(content)}),
            ("edit", {"path": path, "old_string": damaged(content), "new_string": damaged(content)}),
            ("apply_patch", damaged(random.choice([_PATCH, _DIFF]))),
            ("exec", damaged(_SCRIPT)),
            ("exec", f"await tools.exec_command({json.dumps({'cmd': command})})"),
        ]
    )
    session.restorer().calls.restore(ToolCall("call_1", name, arguments))


def transcripts(random: Random) -> None:
    _, rows_for, place, write = FORMS[random.choice(list(FORMS))]
    sound = rows_for(["one", "two"])
    rows = list(sound)
    for _ in range(random.randrange(6)):
        at = random.randrange(len(rows))
        rows[at] = reshaped(rows[at], random) if random.random() < 0.8 else random.choice(rows)
    with tempfile.TemporaryDirectory(prefix="coatcheck-drill-") as folder:
        try:
            write(Path(folder, "odd", place), rows)
            home = Path(folder, "odd")
        except Exception:
            # The agent's own layout cannot hold these rows, so only its bytes are damaged.
            write((home := Path(folder, "sound")) / place, sound)
        if home.name == "sound" or random.random() < 0.3:
            file = random.choice(sorted(path for path in home.rglob("*") if path.is_file()))
            file.write_bytes(mutated(file.read_bytes().decode("latin-1"), _JSON, random).encode("latin-1", "replace"))
        for transcript in discover_transcripts({"HOME": str(home)}).transcripts:
            provider = history_provider(transcript.adapter)
            try:
                list(provider.stream_history(transcript).entries)
                provider.read_history(transcript)
                list(provider.stored_text(transcript))
            except TranscriptError as refusal:
                assert "MemoryError" not in str(refusal), refusal


TARGETS: dict[str, Callable[[Random], None]] = {
    "SSE": sse,
    "placeholder": placeholders,
    "quoting": quoting,
    "transcript": transcripts,
}
