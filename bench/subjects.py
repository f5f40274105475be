"""What the gateway's benchmarks measure: coatcheck, a peer, and no gateway, each in front of one loopback provider."""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from tests.support.cli import COATCHECK, User

PEERS = Path(__file__).parent.parent / ".tools" / "peers" / "bin"
MB = 1_000_000

_IDLE_SHARE = 0.1
_IDLE_SECONDS = 0.25


@dataclass
class Subject:
    name: str
    base: str
    process: psutil.Process | None = None

    def open(self, body: bytes, session: str, query: str = "") -> HTTPResponse:
        url = urlsplit(self.base)
        connection = HTTPConnection(url.netloc, timeout=600)
        headers = {
            "content-type": "application/json",
            "x-api-key": "made-up",
            "anthropic-version": "2023-06-01",
            "x-claude-code-session-id": session,
        }
        connection.request("POST", f"{url.path}/v1/messages{query}", body, headers)
        return connection.getresponse()

    def seconds_for(self, body: bytes, session: str) -> float:
        began = time.perf_counter()
        reply = self.open(body, session).read()
        elapsed = time.perf_counter() - began
        if b"message_stop" not in reply:
            raise SystemExit(f"{self.name} failed: {reply[:200]!r}")
        return elapsed

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2]) if self.process else 0.0

    def settle(self, quiet_seconds: float = _IDLE_SECONDS) -> None:
        """Wait for background work to end, so that it is not charged to whatever is measured next."""
        used = -1.0
        while self.process and self.cpu_seconds() - used > _IDLE_SHARE * _IDLE_SECONDS:
            used = self.cpu_seconds()
            time.sleep(quiet_seconds)

    def megabytes(self) -> float:
        assert self.process
        return self.process.memory_info().rss / MB

    def peak_megabytes(self) -> float:
        assert self.process
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / MB


@contextmanager
def scratch_user() -> Iterator[User]:
    with tempfile.TemporaryDirectory() as folder:
        yield User(Path(folder))


@contextmanager
def _running(command: list[str], user: User | None = None) -> Iterator[subprocess.Popen[bytes]]:
    place = {"cwd": user.project, "env": user.env} if user else {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **place) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def no_gateway() -> Iterator[Subject]:
    with _running([sys.executable, "-m", "bench.provider"]) as process:
        yield Subject("no gateway", f"http://127.0.0.1:{int(process.stdout.readline())}")


@contextmanager
def serving(provider: Subject, user: User) -> Iterator[Subject]:
    """With the default configuration: all rules, history and records."""
    with _running([COATCHECK, "serve", "--port=0", "--json", f"--upstream=anthropic={provider.base}"], user) as process:
        base = json.loads(process.stdout.readline())["upstreams"]["anthropic"]
        yield Subject("coatcheck", base, psutil.Process(process.pid))


@contextmanager
def coatcheck(provider: Subject, env_file: str) -> Iterator[Subject]:
    """In a project of its own."""
    with scratch_user() as user:
        (user.project / ".env").write_text(env_file)
        with serving(provider, user) as subject:
            yield subject


@contextmanager
def llm_redact_proxy(provider: Subject) -> Iterator[Subject]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    providers = ("anthropic", "openai", "gemini", "cohere", "ollama")
    tables = "".join(f'[providers.{name}]\nupstream_base_url = "{provider.base}"\n' for name in providers)
    with scratch_user() as user:
        (user.project / "c.toml").write_text(f"port = {port}\nmax_body_bytes = {64 * MB}\n{tables}")
        with _running([str(PEERS / "llm-redact"), "serve", "--config", "c.toml"], user) as process:
            while process.poll() is None and not _is_listening(port):
                time.sleep(0.1)
            yield Subject("llm-redact-proxy", f"http://127.0.0.1:{port}", psutil.Process(process.pid))


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
