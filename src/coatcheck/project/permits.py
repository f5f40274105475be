"""The places that the user lets a project's secrets go to."""

from pathlib import Path

from coatcheck.masking.destinations.permits import file_name, host_pattern, is_glob
from coatcheck.model.destinations import Permit
from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.settings import Settings
from coatcheck.vault.destinations import StoredPermits
from coatcheck.vault.project_vault import ProjectVault


class Permits(StoredPermits):
    """Those in the vault, which can be added and revoked, and those in the configuration."""

    def __init__(self, vault: ProjectVault, settings: Settings) -> None:
        super().__init__(vault)
        self._entries = settings.permits

    def granted(self, secret_id: str, label: str) -> list[Permit]:
        return [*self.of(secret_id), *self.configured(secret_id, label)]

    def configured(self, secret_id: str, label: str) -> list[Permit]:
        entries = (entry for entry in self._entries if entry.secret in (secret_id, label))
        return [permit for entry in entries for permit in entry.as_permits()]

    def revoke_all(self, secret_id: str, label: str, permits: list[Permit]) -> None:
        """With none named, every one of the secret's. Raises if that leaves nothing changed, or one in force."""
        revoked = [self.revoke(secret_id, permit) for permit in permits or self.of(secret_id)]
        if any(permit in permits or not permits for permit in self.configured(secret_id, label)):
            raise CoatcheckError(f"a permit of {label} is in your configuration or the project's: remove it there")
        if not any(revoked):
            raise NotFoundError(f"{label} has no such permit: see `coatcheck vault list`")


def typed_permits(hosts: list[str], files: list[str], tools: list[str], root: Path) -> list[Permit]:
    """The permits that a person means, who may paste a URL for a host, or a whole path for a file."""
    permits = []
    for host in hosts:
        if not (pattern := host_pattern(host)):
            raise CoatcheckError("--host takes a host, such as ci.example.net or '*.example.net'")
        permits.append(Permit("host", pattern))
    for glob in map(str.strip, files):
        if not is_glob(glob):
            raise CoatcheckError("--file takes a path from the project's root or a glob, such as 'deploy/*.env'")
        permits.append(Permit("file", file_name((root / Path(glob).expanduser()).resolve(), root, Path.home())))
    if not all(map(str.strip, tools)):
        raise CoatcheckError("--tool takes a tool's name or a glob, such as 'mcp__deploy__*'")
    return [*permits, *(Permit("tool", glob.strip()) for glob in tools)]
