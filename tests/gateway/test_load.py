"""One session's load, and the machine's limits, must not break another session."""

import json
import resource
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.cli import COATCHECK, User
from tests.support.dialects import ANTHROPIC, Reply

STREAMS = 200


def all_at_once(served):
    """Each reply's status and body, when the provider answers none until all have been sent or refused."""
    settled = threading.Semaphore(0)
    may_answer = threading.Event()

    def script(_):
        settled.release()
        may_answer.wait(60)
        return Reply("Done.")

    def ask(_):
        response = served.client().send(ANTHROPIC.route, ANTHROPIC.request(["Hello."], stream=True))
        settled.release()
        return response.status, response.read().decode()

    served.provider.script = script
    with ThreadPoolExecutor(STREAMS) as pool:
        asked = [pool.submit(ask, number) for number in range(STREAMS)]
        try:
            assert all(settled.acquire(timeout=30) for _ in range(STREAMS))
        finally:
            may_answer.set()
        return [each.result() for each in asked]


@pytest.mark.parametrize("hard_limit", [False, True])
def test_with_256_open_files_a_stream_is_served_or_told_why_not(serve, monkeypatch, hard_limit):
    hard = 256 if hard_limit else resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    start = subprocess.Popen
    with monkeypatch.context() as patched:
        limit = ["sh", "-c", f'ulimit -Sn 256 && ulimit -Hn {hard} && exec "$@"', "sh"]
        patched.setattr(subprocess, "Popen", lambda command, **options: start([*limit, *command], **options))
        served = serve()
    served.client().ask(["Hello."])

    replies = all_at_once(served)

    refusals = [body for status, body in replies if status != 200]
    assert all("message_stop" in body for status, body in replies if status == 200)
    assert all("limit of 256 open files" in body for body in refusals)
    assert 0 < len(refusals) < STREAMS * 0.7 if hard_limit else not refusals


def test_the_agent_keeps_the_limit_on_open_files_that_it_would_have_had(tmp_path):
    user = User(tmp_path)
    command = ["sh", "-c", f"ulimit -Sn 256 && exec {COATCHECK} run sh -c 'ulimit -Sn'"]
    assert subprocess.check_output(command, cwd=user.project, env=user.env, text=True).strip() == "256"


def test_a_hang_up_before_the_request_is_masked_stops_the_work_and_is_no_failure(serve):
    served = serve()
    table = "\n".join(f"+44 20 7{number // 10_000:03} {number % 10_000:04}" for number in range(200_000))
    for body in (b'{"messages": [', json.dumps(ANTHROPIC.request([table])).encode()):
        client = served.client()
        client.hang_up_after(ANTHROPIC.route, body, declared_length=max(len(body), 1000))
    served.client().ask(["Hello."])
    gateway = psutil.Process(served.process.pid)
    # Masking the table would take half a minute, and would leave its numbers in the vault.
    while gateway.cpu_percent(interval=0.5) > 5:
        pass
    served.stop()

    assert len(served.provider.received) == 1
    assert "could not be masked" not in served.log.read_text()
    assert "PHONE" not in served.user.run("vault", "list").stdout
