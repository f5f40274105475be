"""Programs that read their arguments or their input as more than data."""

import re
from dataclasses import dataclass

from coatcheck.masking.quoting.code import Language


@dataclass(frozen=True, slots=True)
class Interpreter:
    language: Language
    code_option: str = ""
    """A pattern for the options that take code. Without one, code may be any operand."""


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ash", "ksh"})
SOURCES = frozenset({"source", "."})
SWITCHES_USER = frozenset({"su", "runuser"})
REMOTE_SHELLS = frozenset({"ssh", "autossh", "mosh"})
READS_ARGUMENTS_AGAIN = _names(
    """eval trap alias watch parallel tmux screen script let fish csh tcsh nu pwsh powershell cmd
    concurrently hyperfine"""
)
READS_INPUT_AGAIN = (
    READS_ARGUMENTS_AGAIN | REMOTE_SHELLS | SOURCES | _names("xargs at batch crontab ed ex sftp ftp redis-cli")
)
PATCHERS = frozenset({"apply_patch", "applypatch", "patch"})
COPIERS = frozenset({"tee", "sponge"})
READS_YAML = frozenset({"kubectl", "oc", "helm", "docker-compose"})
WRAPPERS = _names(
    """sudo doas env time timeout nohup nice exec command builtin setsid stdbuf xargs find sshpass docker podman
    docker-compose kubectl oc nerdctl npx pnpm yarn bunx uv uvx poetry pipenv conda micromamba bundle dotenv direnv
    mise flock chroot nsenter busybox wsl vagrant gcloud heroku fly adb"""
)
"""They run another program, which is named somewhere among their arguments."""
NAMING_OPTIONS = frozenset({"--name", "-u", "--user", "-n", "--namespace", "--network", "-name"})

_SQL = Interpreter(Language.SQL, "-[a-zA-Z]*c|--command")
_MYSQL = Interpreter(Language.SQL, "-[A-Za-oq-z]*e|--execute")
_JAVASCRIPT = Interpreter(Language.JAVASCRIPT, "-p?e|-p|--eval|--print|eval")
_MONGO = Interpreter(Language.JAVASCRIPT, "--eval")
INTERPRETERS = {
    **dict.fromkeys(["python", "pypy", "ipython"], Interpreter(Language.PYTHON, "-[a-zA-Z]*c|--command")),
    **dict.fromkeys(["node", "nodejs", "deno", "bun", "tsx", "ts-node"], _JAVASCRIPT),
    **dict.fromkeys(["mongo", "mongosh"], _MONGO),
    **dict.fromkeys(["psql", "pgcli"], _SQL),
    **dict.fromkeys(["mysql", "mariadb", "cqlsh", "cockroach"], _MYSQL),
    **dict.fromkeys(["sqlcmd", "clickhouse-client"], Interpreter(Language.SQL, "-[qQ]|--query")),
    **dict.fromkeys(["sqlite", "duckdb"], Interpreter(Language.SQL)),
    **dict.fromkeys(["awk", "gawk", "mawk", "nawk"], Interpreter(Language.AWK)),
    **dict.fromkeys(["jq", "yq", "gojq"], Interpreter(Language.FILTER)),
    **dict.fromkeys(["lua", "Rscript", "osascript", "julia", "elixir"], Interpreter(Language.OTHER, "-e|--eval")),
    **dict.fromkeys(["ruby", "perl"], Interpreter(Language.INTERPOLATING, r"-[a-zA-Z0-9]*[eE]")),
    "rails": Interpreter(Language.INTERPOLATING, "runner|r"),
    "php": Interpreter(Language.INTERPOLATING, "-r|--execute"),
    "expect": Interpreter(Language.INTERPOLATING, "-c"),
}
STREAM_EDITORS = frozenset({"sed", "gsed"})
KNOWN = frozenset().union(
    SHELLS,
    SWITCHES_USER,
    READS_INPUT_AGAIN - SOURCES - {"xargs"},
    PATCHERS - {"patch"},
    COPIERS,
    INTERPRETERS,
    STREAM_EDITORS,
    {"cat", "curl", "wget", "echo", "printf"},
)

_VERSION = re.compile(r"(?<=[a-z])[0-9.]{1,6}\Z|\.exe\Z")


def without_version(name: str) -> str:
    return _VERSION.sub("", name)
