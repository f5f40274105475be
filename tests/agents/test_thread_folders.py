import json
from pathlib import Path

from coatcheck.agents.thread_folders import ThreadFolders


def line(**message):
    return json.dumps(message).encode()


def test_each_thread_keeps_its_folder_and_an_unknown_one_gets_that_of_the_last_prompt():
    folders = ThreadFolders(Path("/launch"))
    assert folders.folder_of("a") == Path("/launch")

    folders.from_editor(line(id=1, method="thread/start", params={"cwd": "/a"}))
    folders.from_editor(line(id="1", method="thread/resume", params={"threadId": "b"}))
    folders.from_editor(line(id=3, method="thread/list", params={"cwd": "/listed"}))
    folders.from_agent(line(id=1, method="item/tool/requestUserInput"))
    folders.from_agent(line(id="1", result={"thread": {"id": "b", "cwd": "/b"}}))
    folders.from_agent(line(id=1, result={"thread": {"id": "a"}}))
    folders.from_editor(line(id=4, method="turn/start", params={"threadId": "b"}))
    for odd in (b"", b"[1]", b"\xff", line(method=["x"], params={"cwd": 1})):
        folders.from_editor(odd)
        folders.from_agent(odd)

    found = [folders.folder_of(*ids) for ids in (["a"], ["b"], ["child", "a"], ["title", None])]
    assert found == [Path("/a"), Path("/b"), Path("/a"), Path("/b")]
    folders.from_editor(line(id=5, method="turn/start", params={"threadId": "a", "cwd": "moved"}))
    assert folders.folder_of("a") == Path("/launch/moved")
