import json
import os
import time
from contextlib import ExitStack, closing

import pytest

from coatcheck.model.errors import CoatcheckError
from coatcheck.model.exchange import ToolCall
from coatcheck.project.secret_files.file import MAX_FILE_BYTES, Role
from coatcheck.project.secret_files.watch import SecretFiles
from tests.support.secret_files import new_reader


@pytest.fixture
def notices():
    return []


@pytest.fixture
def watch(tmp_path, notices):
    def start(*globs, root=tmp_path):
        files = stack.enter_context(closing(SecretFiles(root, globs, os.environ, new_reader(), notices.append)))
        files.start_watching()
        return files

    with ExitStack() as stack:
        yield start


def write(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"DB_PASSWORD=plum-otter-{number:04}\n")


def new_spellings(files):
    return [each.spelling for file in files.changes() for each in file.secrets.held]


def numbers(files):
    return sorted(int(spelling.text[-4:]) for spelling in new_spellings(files))


@pytest.fixture
def large_tree(tmp_path, monkeypatch):
    """One that only the background search covers."""
    monkeypatch.setattr("coatcheck.project.secret_files.watch._SMALL_TREE", 0)


def test_where_it_searches(tmp_path, private_home, watch, notices):
    for number, name in enumerate(
        [".env", ".env.local", "a/b/.env.prod", "node_modules/x/.env", ".git/.env", "x.vars"]
    ):
        write(tmp_path / name, number)
    write(private_home / "shared", 7)
    (tmp_path / ".env.folder").symlink_to(private_home)
    (tmp_path / ".env.shared").symlink_to(private_home / "shared")
    files = watch()
    assert [report.secrets for report in files.report()] == [1, 1, 1, 1]
    assert (numbers(files), numbers(files), notices) == ([0, 1, 2, 7], [], [])


def test_the_users_globs(tmp_path, private_home, watch):
    for number, name in enumerate([".env", "a/x.vars", "config/keys", "b/keys", ".env.example", "old/.env"]):
        write(tmp_path / name, number)
    for number, name in enumerate(["one", "two", "more/three.vars"], 6):
        write(private_home / name, number)
    globs = "*.vars", "./config/keys", "!.env.example", "!old/", "~/one", f"{private_home}/two", "~/more/*.vars"
    assert numbers(watch(*globs)) == [0, 1, 2, 6, 7, 8]


def test_a_virtualenv_named_env(tmp_path, watch, notices):
    write(tmp_path / ".env" / "lib" / "settings.py", 1)
    (tmp_path / ".env" / "pyvenv.cfg").touch()
    assert (watch("**/.env*").report(), notices) == ([], [])


def test_an_edit_counts_at_once_even_with_the_same_size_and_time(tmp_path, watch):
    path = tmp_path / "a" / ".env"
    write(path, 0)
    files, before = watch(), path.stat()
    for number in range(60):
        write(path, number)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert numbers(files) == [number]
    path.unlink()
    assert files.report() == []
    write(path, 99)
    assert numbers(files) == [99]


def test_a_new_file_in_the_root_counts_at_once(tmp_path, watch):
    files = watch()
    for number in range(30):
        write(tmp_path / f".env.{number}", number)
        assert numbers(files) == [number]


def test_a_new_file_elsewhere_counts_soon(tmp_path, large_tree, watch):
    files = watch()
    assert numbers(files) == []
    write(tmp_path / "a" / "b" / ".env", 1)
    while not (found := numbers(files)):
        time.sleep(0.05)
    assert found == [1]


def test_a_new_file_in_a_small_tree_counts_at_once(tmp_path, watch):
    files = watch()
    assert numbers(files) == []
    write(tmp_path / "a" / "b" / ".env", 1)
    assert numbers(files) == [1]


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "./setup >'my app/api/.env' && ./check"},
        {"command": "cd my\\ app/api && ./setup"},
        {"command": "cd 'my app'; cd api; cp .env.example .env"},
        {"command": ["sh", "-c", "./setup"], "workdir": "ROOT/my app/api"},
        {"file_path": "ROOT/my app/api/.env", "content": "x"},
        "*** Begin Patch\n*** Add File: my app/api/.env\n+x\n*** End Patch",
    ],
)
def test_a_path_that_a_call_names_counts_at_once(tmp_path, large_tree, watch, notices, monkeypatch, arguments):
    monkeypatch.setattr("coatcheck.project.secret_files.watch._MIN_PAUSE_SECONDS", 999)
    files = watch()
    files.expect(ToolCall("1", "tool", json.loads(json.dumps(arguments).replace("ROOT", str(tmp_path)))))
    # Another request may come before the call has run.
    assert numbers(files) == []
    write(tmp_path / "my app/api/.env", 1)
    write(tmp_path / "unnamed/.env", 2)
    assert (numbers(files), notices) == ([1], [])


def test_a_named_file_outside_the_project_stays_out_of_the_vault(tmp_path, private_home, watch):
    write(private_home / "other/.env", 1)
    files = watch()
    files.expect(ToolCall("1", "bash", {"command": "source ~/other/.env; cat /x/" + "y" * 300 + "/.env"}))
    assert [(file.role, file.secrets.count) for file in files.changes()] == [(Role.FOREIGN, 1)]


def test_parent_folders_count_if_they_are_the_users_own(tmp_path, watch):
    for number, name in enumerate([".env", "open/.env", "open/shop/prod.env", "open/shop/docs/.env"]):
        write(tmp_path / name, number)
    (tmp_path / "open").chmod(0o1777)
    (root := tmp_path / "open/shop/src").mkdir()
    files = watch(root=root)
    assert numbers(files) == [0, 2]
    write(root.parent / ".env.local", 4)
    assert numbers(files) == [4]


def test_a_linked_folder_is_read_inside_the_project_and_named_outside_it(tmp_path, private_home, watch, notices):
    write(tmp_path / "node_modules/api/.env", 1)
    write(private_home / "elsewhere/deep/.env", 2)
    for name, target in {"api": "node_modules/api", "loop": ".", "up": "..", "out": private_home / "elsewhere"}.items():
        (tmp_path / name).symlink_to(target)
    assert numbers(watch()) == [1]
    assert [notice.partition(",")[0] for notice in notices] == [
        "out/deep/.env is behind a link that leaves the project"
    ]
    assert (numbers(watch("out/deep/.env")), len(notices)) == ([1, 2], 1)


def test_the_home_folders_files_can_be_moved_or_left_out(private_home, watch, monkeypatch):
    (private_home / ".pgpass").write_text("db:5432:app:app:plum-otter-0001\n")
    (private_home / "aws.ini").write_text("[default]\naws_secret_access_key = plum-otter-0002\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(private_home / "aws.ini"))
    assert (numbers(watch()), numbers(watch("!~/.pgpass"))) == ([1, 2], [2])
    assert {file.role for file in watch(root=private_home).changes()} == {Role.FOREIGN}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_as_windows_saves_it(tmp_path, watch, notices, encoding):
    (tmp_path / ".env").write_text("DB_PASSWORD=plum-ötter-0001\r\n", encoding=encoding)
    [spelling] = new_spellings(watch())
    assert (spelling.secret.label, spelling.text, notices) == ("DB_PASSWORD", "plum-ötter-0001", [])


def test_what_powershell_appended_in_another_encoding_is_read(tmp_path, watch, notices):
    (tmp_path / ".env").write_bytes(b"A_TOKEN=plum-otter-0001\n" + "B_TOKEN=plum-otter-0002\r\n".encode("utf-16-le"))
    assert (numbers(watch()), len(notices)) == ([1, 2], 1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "pipe"),
        (lambda path: path.symlink_to("nowhere"), "link"),
        (lambda path: path.symlink_to(path.name), "cannot be read"),
        (lambda path: path.write_bytes(b"#" * (MAX_FILE_BYTES + 1)), "1 MiB"),
        (lambda path: path.write_text("DB_PASSWORD=plum-ötter", encoding="latin-1"), "UTF-8"),
        (lambda path: path.write_text("A=1\nplum otter\n"), "line 2"),
    ],
)
def test_a_problem_is_told_once_by_name(tmp_path, watch, notices, make, cause):
    make(tmp_path / ".env.bad")
    files = watch()
    files.changes()
    ((report,), (notice,)) = files.report(), notices
    assert cause in report.problem
    assert notice == f".env.bad {report.problem}"
    assert "plum" not in notice


def test_a_root_that_is_moved_meanwhile_is_told(tmp_path, watch, notices):
    (root := tmp_path / "shop").mkdir()
    files = watch(root=root)
    files.changes()
    root.rename(tmp_path / "moved")
    files.changes()
    assert [notice.partition(",")[0] for notice in notices] == [f"{root} was moved or deleted"]


def test_a_missing_file_that_the_user_named_is_told(watch, notices):
    watch("~/gone.env", "optional.env").changes()
    assert [notice.rpartition("/")[2] for notice in notices] == ["gone.env does not exist"]


def test_the_commands_of_an_envrc_are_no_problem(tmp_path, watch, notices):
    script = 'use nix\nif [ "$A" = b ]; then\n  export DB_PASSWORD=plum-otter-0001\nfi\n'
    (tmp_path / ".envrc").write_text(script)
    assert (numbers(watch()), notices) == ([1], [])


def test_a_failed_search_raises_and_quotes_nothing(watch, monkeypatch):
    def fail(folder):
        raise RuntimeError("plum-otter")

    monkeypatch.setattr("coatcheck.project.secret_files.search.os.scandir", fail)
    with pytest.raises(CoatcheckError, match="RuntimeError") as raised:
        watch().changes()
    monkeypatch.undo()
    assert "plum" not in str(raised.value)
