"""`coatcheck serve` in front of a scripted provider, and a client for it."""

import http.client
import json
import subprocess
import time
import uuid
from urllib.parse import urlsplit

from tests.support.cli import COATCHECK
from tests.support.dialects import ANTHROPIC, Reply, unframe


class Served:
    """A gateway process of one `User`. Use it as a context manager."""

    def __init__(self, user, provider):
        self.user, self.provider = user, provider
        self.log = user.folder / "serve.log"
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        upstreams = [f"--upstream={name}={self.provider.url}" for name in ("anthropic", "openai", "gemini")]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [COATCHECK, "serve", "--port=0", "--json", *upstreams],
                cwd=self.user.project,
                env=self.user.env,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        with self.process.stdout as output:
            line = output.readline()
        assert line, self.log.read_text()
        self.ready = json.loads(line)
        self.bases = self.ready["upstreams"]

    def stop(self, *, kill=False):
        (self.process.kill if kill else self.process.terminate)()
        self.process.wait(30)

    def client(self, dialect=ANTHROPIC, headers=None):
        """Without headers of its own, the client names a new session."""
        return Client(self, dialect, {"x-coatcheck-session": uuid.uuid4().hex} if headers is None else headers)


class Client:
    def __init__(self, served, dialect, headers):
        self.served, self.provider, self.dialect, self.headers = served, served.provider, dialect, headers

    def send(self, path, body, headers=None, method="POST"):
        base = urlsplit(self.served.bases[self.dialect.upstream])
        self.connection = http.client.HTTPConnection(base.netloc, timeout=60)
        headers = {"content-type": "application/json", **self.headers, **(headers or {})}
        raw = json.dumps(body).encode() if isinstance(body, dict | list) else body
        self.connection.request(method, base.path + path, raw, headers)
        return self.connection.getresponse()

    def hang_up_after(self, path, body, declared_length):
        base = urlsplit(self.served.bases[self.dialect.upstream])
        connection = http.client.HTTPConnection(base.netloc, timeout=60)
        connection.request("POST", base.path + path, body, {"content-length": str(declared_length), **self.headers})
        time.sleep(0.3)
        connection.close()

    def forwarded(self, body, path=None, headers=None):
        """What the provider receives for this body."""
        self.provider.script = lambda _: Reply("Done.")
        count = len(self.provider.received)
        answer = self.send(path or self.dialect.path(False), body, headers).read()
        assert len(self.provider.received) == count + 1, answer
        return self.provider.last

    def ask(self, conversation, script=lambda _: Reply("Done."), *, stream=True):
        """The `Reply` that the agent gets when the model answers by this script."""
        self.provider.script = script
        response = self.send(self.dialect.path(stream), self.dialect.request(conversation, stream))
        raw = response.read()
        assert response.status == 200, raw
        return self.dialect.read_events(unframe(raw)) if stream else self.dialect.read(json.loads(raw))
