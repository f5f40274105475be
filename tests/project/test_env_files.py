import os
import time
from contextlib import ExitStack, closing

import pytest

from coatcheck.detect.detector import Detector
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.settings import Settings
from coatcheck.project.env_files import MAX_ENV_FILE_BYTES, EnvFiles


@pytest.fixture
def notices():
    return []


@pytest.fixture
def watch(tmp_path, notices):
    def start(*globs):
        settings = Settings(env_files=globs)
        files = stack.enter_context(closing(EnvFiles(tmp_path, settings, Detector(settings), notices.append)))
        files.start()
        return files

    with ExitStack() as stack:
        yield start


def write(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"DB_PASSWORD=plum-otter-{number:04}\n")


def numbers(files):
    return sorted(int(spelling.text[-4:]) for spelling in files.changes())


def test_where_it_searches(tmp_path, private_home, watch, notices):
    for number, name in enumerate([".env", ".env.local", "a/b/.env.prod", "node_modules/x/.env", ".git/.env", "x.env"]):
        write(tmp_path / name, number)
    write(private_home / "linked" / ".env", 6)
    write(private_home / "shared", 7)
    (tmp_path / "folder").symlink_to(private_home / "linked")
    (tmp_path / ".env.folder").symlink_to(private_home / "linked")
    (tmp_path / ".env.shared").symlink_to(private_home / "shared")
    files = watch()
    assert [report.secrets for report in files.report()] == [1, 1, 1, 1]
    assert (numbers(files), numbers(files), notices) == ([0, 1, 2, 7], [], [])


def test_the_users_globs(tmp_path, private_home, watch):
    for number, name in enumerate([".env", "a/x.env", "config/keys", "b/keys", ".env.example", "old/.env"]):
        write(tmp_path / name, number)
    for number, name in enumerate(["one", "two", "more/three.vars"], 6):
        write(private_home / name, number)
    globs = "*.env", "./config/keys", "!.env.example", "!old/", "~/one", f"{private_home}/two", "~/more/*.vars"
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


def test_a_new_file_elsewhere_counts_soon(tmp_path, watch):
    files = watch()
    assert numbers(files) == []
    write(tmp_path / "a" / "b" / ".env", 1)
    while not (found := numbers(files)):
        time.sleep(0.05)
    assert found == [1]


def test_a_bom(tmp_path, watch, notices):
    (tmp_path / ".env").write_text("DB_PASSWORD=plum-otter-0001\r\n", encoding="utf-8-sig")
    assert ([spelling.secret.label for spelling in watch().changes()], notices) == (["DB_PASSWORD"], [])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "pipe"),
        (lambda path: path.symlink_to("nowhere"), "link"),
        (lambda path: path.symlink_to(path.name), "cannot be read"),
        (lambda path: path.write_bytes(b"#" * (MAX_ENV_FILE_BYTES + 1)), "1 MiB"),
        (lambda path: path.write_text("DB_PASSWORD=plum-otter", encoding="utf-16"), "UTF-16"),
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

    monkeypatch.setattr("coatcheck.project.env_search.os.scandir", fail)
    with pytest.raises(CoatcheckError, match="RuntimeError") as raised:
        watch().changes()
    monkeypatch.undo()
    assert "plum" not in str(raised.value)
