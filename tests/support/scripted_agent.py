"""A process that speaks Pi's RPC mode and misbehaves on request, as no real agent can be made to.

Its first argument says how it starts, and each prompt how the turn goes. It leaves what it met in seen-PID.json.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

START, ARGUMENTS = sys.argv[1], sys.argv[2:]
SLEEPER = [sys.executable, "-ISc", "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(120)"]


def say(**message):
    print(json.dumps(message), flush=True)


def report(children=()):
    routes = json.loads(Path(os.environ["COATCHECK_PI_ROUTES"]).read_text())
    servers = json.loads(Path(os.environ["COATCHECK_PI_SERVERS"]).read_text())["servers"]
    urls = [routes["relay"], *(server["url"] for name, server in servers.items() if name == "coatcheck")]
    seen = {"pids": [os.getpid(), *children], "env": dict(os.environ), "arguments": ARGUMENTS, "urls": urls}
    Path(f"seen-{os.getpid()}.json").write_text(json.dumps(seen))


def start_children():
    """One holds our output open, one leaves our POSIX session, and one drops its environment."""
    ways = ({}, {"start_new_session": True}, {"env": {}})
    report([subprocess.Popen(SLEEPER, **way).pid for way in ways])


def crash():
    print("noise " * 500_000, f"\nfatal: {Path('.env').read_text().partition('=')[2]}", file=sys.stderr, flush=True)
    os._exit(3)


def take_turn(prompt):
    aborted = False
    say(type="message_update", assistantMessageEvent={"type": "text_delta", "delta": f"heard {prompt}"})
    if prompt == "crash":
        start_children()
        crash()
    if prompt in ("hang", "spawn"):
        start_children()
    if prompt == "hang":
        say(type="tool_execution_start", toolCallId="call-1", toolName="sleep", args={})
        line = sys.stdin.readline()
        time.sleep(0 if line else 120)
        aborted = True
    if prompt == "question":
        say(type="extension_ui_request", id="q", method="select", title="Which one?", options=["red", "blue"])
        chosen = json.loads(sys.stdin.readline()).get("value")
        say(type="message_update", assistantMessageEvent={"type": "text_delta", "delta": f", then {chosen}"})
    if prompt.startswith("{"):  # A dialog. What comes back is added to answers.jsonl.
        say(type="extension_ui_request", id="q", **json.loads(prompt))
        with Path("answers.jsonl").open("a") as answers:
            answers.write(sys.stdin.readline())
    say(type="agent_settled", aborted=aborted)
    if prompt == "leave":
        time.sleep(0.3)
        sys.exit(0)


def session_id():
    resumed = ARGUMENTS[ARGUMENTS.index("--session-id") + 1] if "--session-id" in ARGUMENTS else None
    return {"replay": "always-the-same", "forget": None}.get(START, resumed) or str(uuid.uuid4())


report()
if START in ("crash", "mute"):
    start_children()
    crash() if START == "crash" else time.sleep(120)
while line := sys.stdin.readline():
    command = json.loads(line)
    say(type="response", id=command.get("id"), success=True, data={"sessionId": session_id(), "messageCount": 1})
    if command["type"] == "prompt":
        take_turn(command["message"])
