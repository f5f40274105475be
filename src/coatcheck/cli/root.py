"""The top-level command. It lists the others without importing them, which keeps `--help` and start-up quick."""

import atexit
import gc
import importlib
import os
import sys

from coatcheck.model.errors import CoatcheckError, describe

COMMANDS = {
    "run": "Run an agent behind the gateway.",
    "ask": "Drive one turn of an agent, and print the answer.",
    "profile": "Choose what an agent is given: model, skills, context, MCP servers.",
    "serve": "Serve the gateway for editors and SDKs.",
    "demo": "Show one real exchange, with no key and no network.",
    "ui": "Open the viewer: what the provider saw, and every session.",
    "doctor": "Show which agents are protected, what each would route, and the secret files.",
    "install": "Make an agent's own name start it behind the gateway.",
    "uninstall": "Undo `install`.",
    "scan": "Find secrets in files or standard input.",
    "mask": "Replace secrets with placeholders.",
    "restore": "Replace placeholders with their secrets.",
    "vault": "List, add, allow, permit and forget secrets.",
    "trust": "Accept the permits and allowed terms in this project's .coatcheck.toml.",
    "audit": "Show which secrets went out, and where each was used.",
    "task": "Pair two agents on one job, and see where it stands.",
    "history": "List, search, export and import sessions.",
    "records": "See what each masking step did.",
    "store": "Check, back up and copy the store.",
    "debug": "Look into one session.",
}
LAUNCHER_VARIABLE = "COATCHECK_LAUNCHER"
"""Set by a launcher to its agent's name."""
_UNLISTED = ("sidecar",)

USAGE = "Usage: coatcheck COMMAND [ARGS]..."
USAGE_ERROR = 2
_YOUNG_OBJECTS = 20_000
# The first with RETURNING. The trigram index needs 3.34.
_OLDEST_SQLITE = (3, 35)


def _help() -> str:
    rows = "".join(f"  {name:<11}{summary}\n" for name, summary in COMMANDS.items())
    return (
        f"{USAGE}\n\n  The model sees placeholders; your agent's tools get the real secrets.\n\n"
        f"Options:\n  --version  Show the version.\n  --help     Show this message.\n\nCommands:\n{rows}\n"
        "Start with `coatcheck demo`, then `coatcheck run claude`."
    )


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("--help", "-h"):
        print(_help())
    elif name == "--version":
        from importlib.metadata import version

        print("coatcheck", version("coatcheck"))
    elif name in (*COMMANDS, *_UNLISTED):
        _run(name, arguments)
    else:
        print(f"{USAGE}\ncoatcheck: no such command: {name!r}. Try `coatcheck {_meant(name)}`.", file=sys.stderr)
        sys.exit(USAGE_ERROR)


def _meant(word: str) -> str:
    from difflib import get_close_matches

    from coatcheck.agents.registry import AGENT_NAMES

    return f"run {word}" if word in AGENT_NAMES else next(iter(get_close_matches(word, COMMANDS)), "--help")


def _run(name: str, arguments: list[str]) -> None:
    # Starting makes a few hundred thousand objects that all stay. At the default of 700, collecting is a fifth of it.
    gc.set_threshold(_YOUNG_OBJECTS, 2, 20)
    atexit.register(gc.freeze)
    try:
        from typer.main import Typer, get_command

        from coatcheck.model import allocator, locks

        # Before any thread starts. Python's threads take turns anyway, and a gateway must be able to shrink.
        allocator.limit_heaps(1)
        locks.defer_stops()
        _warn_of_old_sqlite()
        app = importlib.import_module(f"coatcheck.cli.{name}").app
        command = get_command(app) if isinstance(app, Typer) else app
        command.main(arguments, prog_name=f"coatcheck {name}")
    except Exception as error:
        # A traceback could quote content, so only the error's type and place are shown.
        cause = describe(error) if isinstance(error, CoatcheckError | OSError) else f"internal error: {describe(error)}"
        print(f"coatcheck: {cause}", file=sys.stderr)
        if agent := os.environ.get(LAUNCHER_VARIABLE):
            print(f"coatcheck: to run it once without protection: COATCHECK_BYPASS=1 {agent}", file=sys.stderr)
        sys.exit(USAGE_ERROR)


def _warn_of_old_sqlite() -> None:
    """Python brings its own SQLite or uses the system's, so no dependency can ask for a version."""
    import sqlite3

    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        print(
            f"coatcheck: this Python has SQLite {sqlite3.sqlite_version}, and history needs "
            f"{'.'.join(map(str, _OLDEST_SQLITE))} or later. Install coatcheck with a newer build of Python",
            file=sys.stderr,
        )
