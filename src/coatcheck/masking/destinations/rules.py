"""Whether a credential belongs at a host or in a file. docs/destinations.md has these rules as a table."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from coatcheck.detect.shapes.vendor_hosts import vendor_of_token
from coatcheck.masking.destinations.conversation import Conversation
from coatcheck.masking.destinations.hosts import hosts_in, is_local
from coatcheck.masking.destinations.surroundings import Surroundings
from coatcheck.model.findings import Secret

PROSE = frozenset({".md", ".markdown", ".mdx", ".mdc", ".rst", ".adoc", ".asciidoc"})
_ANY_FILE = ""


class Credential:
    """A credential, with all that says where it belongs."""

    def __init__(
        self,
        secret: Secret,
        secret_id: str,
        spellings: Mapping[str, str],
        surroundings: Surroundings,
        conversation: Conversation,
    ) -> None:
        """`spellings` gives the text that each of its placeholders in this session stands for."""
        self.secret = secret
        self.id = secret_id
        self.texts = {secret.value, *spellings.values()}
        self._placeholders = re.compile("|".join(map(re.escape, spellings)) or "(?!)")
        self._surroundings = surroundings
        self._conversation = conversation

    def belongs_at(self, host: str) -> bool:
        if is_local(host):
            return True
        if vendor := vendor_of_token(self.secret):
            variables = self._surroundings.variables()
            return vendor.owns(host) or any(
                self._is_named(host, path, filter(vendor.is_named_in, variables.get(path, ())))
                for path in (*self._sources, None)
            )
        return self._conversation.user_vouches_for(host) or self._is_own_host(host)

    def is_in(self, path: Path) -> bool:
        content = self._surroundings.read_text(path) or ""
        return any(text in content for text in self.texts)

    def is_committed_beside(self, path: Path) -> bool:
        likely = [each for each in self._shown_in if each not in self._sources]
        return self._surroundings.is_committed(self.texts, path, likely)

    def _is_own_host(self, host: str) -> bool:
        variables = self._surroundings.variables()
        if any(self._is_named(host, path, variables.get(path, ())) for path in self._sources):
            return True
        other_files = [path for path in self._shown_in if path not in variables and self.is_in(path)]
        for path in other_files:
            if host in hosts_in(self._surroundings.read_text(path) or "") and not self._model_wrote(host, path):
                return True
        if host in hosts_in(self.secret.value) and "://" in self.secret.value:
            return True
        has_file = bool(self._sources or other_files)
        return not has_file and self._conversation.own_url_names(host, self.id, self._placeholders)

    def _is_named(self, host: str, path: Path | None, names: Iterable[str]) -> bool:
        variables = self._surroundings.variables().get(path, {})
        is_named = any(host in variables[name].lower() and host in hosts_in(variables[name]) for name in names)
        return is_named and not (path and self._model_wrote(host, path))

    def _model_wrote(self, host: str, path: Path) -> bool:
        names = (_ANY_FILE, self._surroundings.name_of(path))
        return any(("written", name, host) in self._surroundings.mentions for name in names)

    @cached_property
    def _sources(self) -> list[Path | None]:
        return self._surroundings.files_holding(self.secret)

    @cached_property
    def _shown_in(self) -> list[Path]:
        names = self._conversation.files_that_showed(self._placeholders)
        return [self._surroundings.resolve(name, self._surroundings.folder) for name in names]


def remember_written_hosts(surroundings: Surroundings, path: Path, text: str, *, gains_credential: bool) -> None:
    """A file vouches for no host that the model put there, and for none at all if the model put the secret there.

    A host that no secret file names yet is noted for every file, since this one may be copied or renamed.
    """
    held = hosts_in(surroundings.read_text(path) or "")
    added = hosts_in(text) - held
    name = surroundings.name_of(path)
    if surroundings.is_secret_file(path):
        values = (value for variables in surroundings.variables().values() for value in variables.values())
        unknown = added - hosts_in("\n".join(values)) if added else set()
        mentions = {("written", name if host not in unknown else _ANY_FILE, host) for host in added}
    else:
        mentions = {("written", name, host) for host in (added | held if gains_credential else added)}
    surroundings.mentions.add(mentions)
