"""Which vendor a secret belongs to, and which hosts are that vendor's."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from coatcheck.detect.shapes.rule import Rule, load_rules
from coatcheck.model.findings import Secret
from coatcheck.model.text import to_bytes

# Whoever rents one of these names runs the server behind it, though it is under the vendor's domain.
_RENTED = re.compile(r"\.(?:compute(?:-1)?|elb|execute-api)\.(?:[\w-]+\.)?amazonaws\.com|^(?:script|sites)\.google\.")
_WORD = re.compile("[A-Z]?[a-z0-9]+|[A-Z0-9]+(?![a-z])")


@dataclass(frozen=True, slots=True)
class Vendor:
    names: tuple[str, ...]
    domains: tuple[str, ...]

    def owns(self, host: str) -> bool:
        return any(f".{host}".endswith(f".{domain}") for domain in self.domains) and not _RENTED.search(host)

    def is_named_in(self, variable: str) -> bool:
        return not _names_in(variable).isdisjoint(self.names)


def vendor_of_token(secret: Secret) -> Vendor | None:
    """The vendor whose rule found the secret, or would have: one from a `.env` file is known by its variable."""
    data = to_bytes(secret.value)
    for rule, vendor in _rules_with_hosts():
        if rule.id == secret.rule or _is_token_of(rule, secret.value, data):
            return vendor
    return None


def vendors_named_in(label: str) -> list[Vendor]:
    """Many tokens have no shape, and only their variable's name says whose they are."""
    names = _names_in(label)
    return [vendor for vendor in _all_vendors() if not names.isdisjoint(vendor.names)]


def _names_in(variable: str) -> set[str]:
    """Its words, and each two together, as in `NEW_RELIC_URL`."""
    words = [word.lower() for word in _WORD.findall(variable)]
    return {*words, *map(str.__add__, words, words[1:])}


def _is_token_of(rule: Rule, value: str, data: bytes) -> bool:
    # This spares most patterns from being compiled.
    if rule.prefixes and not value.startswith(rule.prefixes):
        return False
    if rule.keywords and not any(keyword in value.lower() for keyword in rule.keywords):
        return False
    return any(found.end - found.start == len(data) for found in rule.find(data, 0, len(data)))


@cache
def _rules_with_hosts() -> list[tuple[Rule, Vendor]]:
    return [(rule, Vendor(rule.vendor or (rule.id.split("-")[0],), rule.hosts)) for rule in load_rules() if rule.hosts]


@cache
def _all_vendors() -> list[Vendor]:
    without_rules = tomllib.loads(files(__package__).joinpath("vendors.toml").read_text(encoding="utf-8"))["hosts"]
    named = [Vendor((name,), tuple(domains)) for name, domains in without_rules.items()]
    return [*(vendor for _, vendor in _rules_with_hosts()), *named]
