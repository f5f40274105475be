"""A project's file may come from a stranger's repository, so until the user trusts it, it only adds protection."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from coatcheck.config.source import Source, join
from coatcheck.masking.policy import policy_for
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.settings import Settings, ToolPolicy

Tools = dict[str, ToolPolicy]

_LISTS = ("env_files", "secret_names", "redact_values", "enable_types", "deny_patterns", "custom_patterns")
NEEDING_TRUST = ("permits", "allow_terms")
_SWITCHES = ("vcs_identities", "one_way")
_WILDCARD = re.compile(r"[*?\[\]]")
_REASON = "a project's file can only add protection, permits and allowed terms. Set it in your own config.toml"


def additions(layer: JsonObject, user: JsonObject, source: Source) -> JsonObject:
    """What the project's file adds to the user's settings, if it is trusted."""
    for key, value in layer.items():
        if key in _SWITCHES:
            if not value:
                raise source.error(key, f"cannot be turned off here: {_REASON}")
        elif key == "media":
            if value != "block":
                raise source.error(key, f'must be "block" here: {_REASON}')
        elif key not in (*_LISTS, *NEEDING_TRUST, "tools"):
            field = join(key, next(iter(value))) if isinstance(value, dict) and value else key
            raise source.error(field, f"is not allowed here: {_REASON}")
    for index, glob in enumerate(layer.get("env_files", ())):
        if glob.lstrip().startswith("!"):
            raise source.error(f"env_files[{index}]", f"cannot leave files out here: {_REASON}")
        if not _stays_inside(glob.strip(), source.path.parent):
            raise source.error(f"env_files[{index}]", "must be a relative path that stays inside the project")
    return layer | {"tools": dict(_stricter_tools(layer.get("tools", {}), user.get("tools", {}), source))}


def _stays_inside(glob: str, root: Path) -> bool:
    if glob.startswith(("/", "~")) or ".." in PurePosixPath(glob.replace("\\", "")).parts:
        return False
    # The repository may bring a link that leads out of it.
    return Path(os.path.realpath(root / glob)).is_relative_to(root.resolve())


def _stricter_tools(tools: Tools, user: Tools, source: Source) -> Iterator[tuple[str, ToolPolicy]]:
    """The most specific glob decides a call, so a `keep` that could displace a `block` becomes a `block`."""
    users_spelling = {glob.lower(): glob for glob in user}
    for glob, policy in tools.items():
        if policy == "restore":
            raise source.error(join("tools", glob), f'must be "keep" or "block" here: {_REASON}')
        blocked = policy_for(ToolCall("", glob, {}), Settings(tools=user)) == "block" or any(
            _could_displace(glob.lower(), other.lower()) for other in user if user[other] == "block"
        )
        yield users_spelling.get(glob.lower(), glob), "block" if blocked else policy


def _could_displace(glob: str, other: str) -> bool:
    """Whether it is the more specific, and some name may match both. Errs towards yes."""
    if len(glob.replace("*", "")) <= len(other.replace("*", "")) or not _WILDCARD.search(glob):
        return False
    ours, theirs = _WILDCARD.split(glob), _WILDCARD.split(other)
    starts_agree = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return starts_agree and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))
