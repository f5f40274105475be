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
# Any other word may make it something else: `HEROKU_DB_PASSWORD` and `AZURE_OPENAI_KEY` are not for those vendors.
_QUALIFIERS = (
    "(?:api|access|secret|auth|oauth|bearer|app|application|client|consumer|admin|management|personal|private|service"
    "|account|server|user|bot|global|license|search|read|write|test|live|prod|production|dev|staging|sandbox"
    "|vite|next|nuxt|expo|react|public)*"
)


@dataclass(frozen=True, slots=True)
class Vendor:
    names: tuple[str, ...]
    domains: tuple[str, ...]

    def owns(self, host: str) -> bool:
        return any(f".{host}".endswith(f".{domain}") for domain in self.domains) and not _RENTED.search(host)

    def is_named_in(self, variable: str) -> bool:
        return not _names_in(variable).isdisjoint(self.names)

    def is_token_label(self, label: str) -> bool:
        """Whether the label says that it is this vendor's token, and nothing else."""
        pattern = rf"{_QUALIFIERS}(?:{'|'.join(self.names)}){_QUALIFIERS}(?:key|token|secret|pat)\d*"
        return self.is_named_in(label) and bool(re.fullmatch(pattern, "".join(_WORD.findall(label)).lower()))


def vendor_of_token(secret: Secret) -> Vendor | None:
    """The vendor whose rule found the secret, or would have: one from a `.env` file is known by its variable.

    Of a token without a shape, the label tells, if that vendor issues such tokens.
    """
    by_label = _vendors_known_by_label()
    for rule, vendor in _rules_with_hosts():
        if rule.id == secret.rule or _is_token_of(rule, secret):
            candidates = (vendor, *(by_label[name] for name in rule.shared_with))
            return next((each for each in candidates if each.is_named_in(secret.label)), vendor)
    return (
        None if secret.weak else next((each for each in by_label.values() if each.is_token_label(secret.label)), None)
    )


def _names_in(variable: str) -> set[str]:
    """Its words, and each two together, as in `NEW_RELIC_URL`."""
    words = [word.lower() for word in _WORD.findall(variable)]
    return {*words, *map(str.__add__, words, words[1:])}


def _is_token_of(rule: Rule, secret: Secret) -> bool:
    # Some rules need the name before the value, as that of AWS's secret key does.
    text = secret.value if rule.prefixes else f"{secret.label}={secret.value}"
    # This spares most patterns from being compiled.
    if rule.prefixes and not text.startswith(rule.prefixes):
        return False
    if rule.keywords and not any(keyword in text.lower() for keyword in rule.keywords):
        return False
    data, value = to_bytes(text), to_bytes(secret.value)
    return any(data[found.start : found.end] == value for found in rule.find(data, 0, len(data)))


@cache
def _rules_with_hosts() -> list[tuple[Rule, Vendor]]:
    return [(rule, Vendor(rule.vendor or (rule.id.split("-")[0],), rule.hosts)) for rule in load_rules() if rule.hosts]


@cache
def _vendors_known_by_label() -> dict[str, Vendor]:
    listed = tomllib.loads(files(__package__).joinpath("vendors.toml").read_text(encoding="utf-8"))
    with_rules = {name: vendor for _, vendor in reversed(_rules_with_hosts()) for name in vendor.names}
    without_rules = {name: Vendor((name,), tuple(domains)) for name, domains in listed["hosts"].items()}
    return {name: with_rules[name] for name in listed["also_shapeless"].split()} | without_rules
