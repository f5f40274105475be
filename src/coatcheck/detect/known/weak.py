"""Which values are weak: so ordinary that masking them everywhere would damage code and prose.

A weak value is masked only where it stands as a secret. It is a well-known default, a word that code commonly uses,
a word of the project's own, or a number of under six digits. Any other word, such as `sunshine`, is not weak.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import PurePath

from coatcheck.detect.names import name_words, word_set
from coatcheck.detect.values import is_random, is_weak

# What images, installers and tutorials set, and the names of the services that they set it for.
_DEFAULTS = word_set(
    "postgres postgresql postgis mysql mariadb mongo mongodb redis rabbit rabbitmq minio minioadmin elastic kibana "
    "elasticsearch opensearch grafana keycloak neo4j cassandra clickhouse couchdb influxdb kafka oracle mssql sqlite "
    "airflow superset jenkins gitlab github sonar nexus tomcat nginx apache ubuntu debian vagrant docker kubernetes "
    "django flask rails laravel symfony homestead sail wordpress drupal magento odoo strapi prisma supabase hasura "
    "localstack mailhog mailpit pgadmin raspberry admin administrator guest root toor demo sandbox staging prod "
    "password passwd secret changeme changeit insecure notasecret mysecretpassword supersecret topsecret "
    "localdev 123456"
)
# Nouns that applications are full of, though libraries are not.
_APPLICATION_WORDS = word_set(
    "shop cart checkout customer invoice payment billing tenant dashboard blog forum portal welcome signup inventory"
)
# Two common words are somebody's choice, unless one of them says that it is for development.
_DEVELOPMENT_WORDS = _DEFAULTS | word_set(
    "dev development test testing local default example app my db user pass pw pwd key token api jwt"
)
_SHORT_NUMBER = re.compile(r"[-+]?\d{1,5}|\d{1,4}(?:[.:]\d{1,4}){1,3}")
_ONE_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# `acme`, `acme_prod`, `shop2024`. What is more like a password stays one, even if a plain variable has it too.
_OWN_WORD = re.compile(r"[A-Za-z]+(?:[_.-][A-Za-z]+){0,2}|[a-z]+[_-]?\d{1,4}")
_SHORTEST_WORD = 4
_MOST_WORDS = 3


def is_weak_anywhere(value: str) -> bool:
    """Whether the value is weak in any project."""
    if len(value) < _SHORTEST_WORD or _SHORT_NUMBER.fullmatch(value) or value.lower() in _DEFAULTS:
        return True
    if not is_weak(value) or not value.isascii():
        # Nothing here knows which words of other scripts are common.
        return is_weak(value)
    if value.isdigit():
        return len(set(value)) == 1
    words = name_words(value)
    if len(set(value)) == 1 or (len(words) == 1 and not value.isalpha()):
        # `utf8`, `30ms`, `user1`
        return True
    is_ordinary = len(words) == 1 or (len(words) <= _MOST_WORDS and not _DEVELOPMENT_WORDS.isdisjoint(words))
    return is_ordinary and all(len(word) < _SHORTEST_WORD or _is_common(word) for word in words)


class WeakValues:
    """The weak values of one project: those that are weak anywhere, and its own words."""

    def __init__(self, path: PurePath | None = None) -> None:
        self._words: set[str] = set()
        for part in path.parts if path else ():
            self.add_plain([part, *name_words(part)])

    def add_plain(self, values: Iterable[str]) -> None:
        """Take note of the values of variables that are no secrets, such as the name of the database."""
        self._words |= {value.casefold() for value in values if _OWN_WORD.fullmatch(value) and not is_random(value)}

    def is_weak(self, value: str) -> bool:
        """For a value that is certainly a secret."""
        return value.casefold() in self._words or is_weak_anywhere(value)

    def is_weak_guess(self, value: str) -> bool:
        """A guess that is spelled like a name in code, `userInput`, is too likely to be one."""
        return self.is_weak(value) or (is_weak(value) and not (_ONE_WORD.fullmatch(value) or value.isdigit()))


def _is_common(word: str) -> bool:
    return word in _DEFAULTS or word in _APPLICATION_WORDS or word in _common_words()


@cache
def _common_words() -> frozenset[str]:
    return word_set(files(__package__).joinpath("common_words.txt").read_text().partition("\n")[2])
