"""A running gateway with its viewer, and made-up work to look at."""

import http.client
import json
import os
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

from coatcheck.history.stores import open_store
from coatcheck.history.writer import write_session
from coatcheck.model.entries import Entry, TextPart, ToolCallPart
from coatcheck.model.sessions import SessionRef, named_session_id
from coatcheck.project.workspace import open_workspace
from tests.support.cli import User
from tests.support.dialects import Call, Reply, Result
from tests.support.gateway import Served
from tests.support.provider import Provider
from tests.support.secrets import AWKWARD, github_token

TOKEN = github_token("viewer")
ENV_FILE = f"APP_NAME=storefront\nPORT=8443\nDB_PASSWORD={json.dumps(AWKWARD)}\nGITHUB_TOKEN={TOKEN}\nLOG_LEVEL=info\n"
DEPLOY = "d" * 16
HOSTILE = "<img src=/static/x onerror=alert(1)><script>alert(1)</script> ![i](/static/y) [l](javascript:alert(1))"


def fetch(url, path, method="GET", headers=None, body=None):
    """The response, with its body as `data`."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        response.data = response.read()
    return response


def press(page, name):
    page.get_by_role("button", name=name).click()


def said(role, text):
    return Entry(role, [TextPart(text)])


def called(name, arguments, result):
    call, answer = ToolCallPart("c", name, "pending", arguments), ToolCallPart("c", name, "completed", result=result)
    return [Entry("assistant", [call]), Entry("tool", [answer])]


def git(folder, *arguments):
    env = {"PATH": os.environ["PATH"], "HOME": os.devnull}
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *author, *arguments], cwd=folder, env=env, check=True, capture_output=True)


def commit_all(folder):
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Begin")


class Site:
    def __init__(self, served, workspace, store):
        self.served, self.workspace, self.store = served, workspace, store
        self.url = served.ready["viewer"]
        self.origin, _, self.token = self.url.partition("/?token=")
        self.bearer = {"authorization": f"Bearer {self.token}"}

    def call(self, path, method="GET"):
        response = fetch(self.url, path, method, self.bearer)
        assert response.status == 200, response.data
        return json.loads(response.data)

    def change(self, name, **fields):
        """Does what a button of the page does. Returns the id for undoing it."""
        body = json.dumps({"project": str(self.workspace.project.path), **fields})
        response = fetch(
            self.url, f"/page/changes/{name}", "POST", {**self.bearer, "content-type": "application/json"}, body
        )
        assert response.status == 200, response.data
        return json.loads(response.data)

    def session_id(self, name):
        return named_session_id(self.workspace.project, name)

    def records(self, query=""):
        return self.call(f"/api/v1/records?limit=200&{query}")["items"]

    def wait_for_records(self, query, count=1):
        deadline = time.monotonic() + 30
        # A session is not found until it has a record.
        while (
            len(json.loads(fetch(self.url, f"/api/v1/records?{query}", headers=self.bearer).data).get("items", ()))
            < count
        ):
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def client(self, session):
        return self.served.client(headers={"x-coatcheck-session": session})

    @contextmanager
    def writing(self, session, *, at=None, project=None, **fields):
        """Writes history as another process would."""
        ref = SessionRef(session, session, project or self.workspace.project, **fields)
        masker = self.workspace.storage_masker(ref.project, ref.scope)
        with self.store.writing() as db, write_session(db, ref, masker, at or time.time()) as writer:
            yield writer

    def write(self, session, entries, *, at=None, **fields):
        with self.writing(session, at=at, **fields) as writer:
            for entry in entries:
                entry.time = entry.time or at or time.time()
                writer.append(entry, writer.last_seq or None, known_only=True)
            if entries[-1].role == "assistant":
                writer.settle_turn(entries[-1].time, called=False)

    def deploy(self):
        """Through the gateway: a file of secrets is read, one call is restored, and one is blocked."""
        client, read = self.client(DEPLOY), Call("bash", {"command": "cat .env"})
        said = ["Read .env and run the migration against the database.", Reply("", [read]), Result(read, ENV_FILE)]
        client.ask(said[:1], lambda _: said[1])

        def run(password):
            return Reply("", [Call("bash", {"command": f"PGPASSWORD={password} psql -f migrate.sql"})])

        said.append(client.ask(said, lambda got: run(got.placeholder("DB_PASSWORD"))))
        said.append(Result(said[-1].calls[0], "ALTER TABLE\nCREATE INDEX"))
        said.append(client.ask(said, lambda _: run("MASKED_ROOT_PASSWORD_madeup234567")))
        said.append(Result(said[-1].calls[0], "no such tool"))
        client.ask(said, lambda got: Reply(f"The migration ran. It used {got.placeholder('DB_PASSWORD')}."))
        self.wait_for_records("source=reply")


@contextmanager
def open_site(folder, config=""):
    user = User(folder)
    (user.project / ".env").write_text(ENV_FILE)
    user.configure(config)
    with ExitStack() as stack:
        served = stack.enter_context(Served(user, stack.enter_context(Provider())))
        with patch.dict(os.environ, user.env, clear=True):
            workspace = stack.enter_context(open_workspace(user.project))
        yield Site(served, workspace, stack.enter_context(closing(open_store(workspace))))
