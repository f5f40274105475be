"""Each real agent reads an image and a PDF with its own tool."""

import pytest

from tests.support.agents import ANSWER, Shell, shell_tool
from tests.support.dialects import Call, Reply
from tests.support.media import changed_share, files_in, page_texts, pdf, place_of, png
from tests.support.secrets import PLAIN

LINES = (f"deploying with {PLAIN}", "3 files changed")
READERS = {
    "claude": lambda path: Call("Read", {"file_path": path}),
    "codex": lambda path: Call("view_image", {"path": path}),
    "gemini": lambda path: Call("read_file", {"file_path": path}),
    "opencode": lambda path: Call("read", {"filePath": path}),
    "pi": lambda path: Call("read", {"path": path}),
}
# Codex has no tool for PDFs, and Pi sends one's bytes as text.
SENDS_PDFS = ("claude", "gemini", "opencode")


@pytest.mark.parametrize("agent", READERS)
def test_the_provider_gets_painted_files_and_the_shell_gets_the_secret(desk, agent):
    image, document = desk.project / "shot.png", desk.project / "guide.pdf"
    image.write_bytes(png(*LINES))
    document.write_bytes(pdf("Welcome.", f"Use {PLAIN}"))

    def read(path):
        def step(request):
            if shell_tool(request) == "exec":
                return Reply(calls=[Call("exec", f"image(await tools.view_image({{path: '{path}'}}));")])
            return Reply(calls=[READERS[agent](str(path))])

        return step

    desk.model.will(read(image), *[read(document)] * (agent != "codex"))
    desk.model.will(lambda request: Shell(f"printf %s {request.placeholder('API_TOKEN')} > used"))
    result = desk.ask(agent)

    assert ANSWER in result.stdout, result.stderr
    painted, *documents = files_in(last := desk.model.turns[-1])
    assert changed_share(image.read_bytes(), painted, place_of(LINES, PLAIN)) > 0.85
    assert changed_share(image.read_bytes(), painted, place_of(LINES, LINES[1])) < 0.02
    expected = [["Welcome.", f"Use {last.placeholder('API_TOKEN')}"]] * (agent in SENDS_PDFS)
    assert list(map(page_texts, documents)) == expected
    assert (desk.project / "used").read_text() == PLAIN
    assert not desk.provider.saw(PLAIN)
    assert "painted over" in result.stderr
