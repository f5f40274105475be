"""Shapes for what the provider itself must use to reach a connector or a file.

These pass unchanged, since a placeholder would be of no use there. The model does not see them. Their credentials are
gathered in the document, so that they are masked wherever else they stand, and in history.
"""

import re
from typing import Any
from urllib.parse import unquote

from coatcheck.detect.values import is_random
from coatcheck.masking.masker import Mode
from coatcheck.wire.structure import Container, Document, anything, text

_ADDRESS = re.compile(r"(?:https?|wss?|gs|s3)://\S+", re.IGNORECASE)
_CREDENTIAL_NAME = re.compile(r"authorization|cookie|(?:key|token|secret|password|sig|signature)(?:_?string)?$", re.I)
_PASSWORD_IN_ADDRESS = re.compile(r"\w+://[^/:@]*:([^/@]+)@")
_PARAMETER = re.compile(r"[?&]([^?&=#]+)=([^&#]+)")


def provider_url(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """An address that the provider fetches, presigned or not. Anything else in its place is text."""
    value = container[key]
    if not (isinstance(value, str) and _ADDRESS.fullmatch(value)):
        text(document, container, key, mode)
        return
    # `key` may as well name a file in a bucket.
    named = [unquote(given) for name, given in _PARAMETER.findall(value) if _CREDENTIAL_NAME.search(name)]
    document.credentials += filter(is_random, named)
    if password := _PASSWORD_IN_ADDRESS.match(value):
        document.credentials.append(unquote(password[1]))


def credential(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A connector's token, with or without a scheme such as `Bearer`."""
    if isinstance(container[key], str):
        document.credentials.append(container[key].rpartition(" ")[2])
    else:
        anything(document, container, key, mode)


def login(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A connector's headers or authentication settings, whose names tell which of them are credentials."""
    value = container[key]
    if not isinstance(value, dict):
        anything(document, container, key, mode)
        return
    for name, member in value.items():
        if not isinstance(member, str):
            login(document, value, name, mode)
        elif _CREDENTIAL_NAME.search(name):
            credential(document, value, name, mode)
