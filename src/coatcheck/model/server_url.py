"""A PostgreSQL URL, with its password set apart so that nothing prints it."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from coatcheck.model.errors import ConfigError

_URL = re.compile(r"postgres(?:ql)?(?:\+psycopg2?)?://(?:([^/:]*)(?::([^/]*))?@)?([^@?]*)(?:\?([^@]*))?", re.IGNORECASE)
_HOSTS_AND_PATH = re.compile(r"(?:(?:\[[^\]]*\]|[^:/,\s]*)(?::\d*)?(?:,|(?=/)|\Z))+(?:/.*)?")
_PLACE_OPTIONS = ("host", "hostaddr", "port", "dbname", "service", "options")


@dataclass(frozen=True, slots=True)
class ServerUrl:
    """The address of a team's PostgreSQL store, with its password kept apart."""

    name: str
    """Where the database is, for messages."""
    address: str = field(repr=False)
    """In libpq's syntax, without the password."""
    password: str = field(repr=False)


def parse_server_url(typed: str, what: str = "store.url (or COATCHECK_STORE_URL)") -> ServerUrl:
    match = _URL.fullmatch(typed.strip())
    # Half of a password would otherwise be taken for the host, the port or the database, which messages name.
    if not match or not _HOSTS_AND_PATH.fullmatch(match[3]):
        raise ConfigError(
            f"{what} must be a URL such as postgresql://user:password@host:5432/database. "
            "In a password write / as %2F and ? as %3F; after the host write @ as %40"
        )
    user, password, place, query = (group or "" for group in match.groups())
    options = [option.partition("=") for option in query.split("&") if option]
    password = next((value for name, _, value in options if name == "password"), password)
    kept = "&".join("".join(option) for option in options if option[0] != "password")
    shown = "&".join("".join(option) for option in options if option[0] in _PLACE_OPTIONS)
    login = user and user.replace("@", "%40") + "@"
    return ServerUrl(
        f"postgresql://{place}?{shown}".removesuffix("?"),
        f"postgresql://{login}{place}?{kept}".removesuffix("?"),
        unquote(password),
    )
