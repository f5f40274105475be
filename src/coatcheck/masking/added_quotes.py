"""Spellings that hold the quotes which restoring put around a value. Vaults of format 1 have some."""

import re

from coatcheck.model.findings import Encoding, Spelling

_QUOTES = r"""\n?(?:\\*["'])+"""
_ONE_PAIR = re.compile(r"""\n?(["'])(.+)\1""", re.DOTALL)


def without_added_quotes(spelling: Spelling) -> Spelling:
    text, secret = spelling.text, spelling.secret
    if spelling.encoding in (Encoding.RAW, Encoding.PART) or not text.endswith(("'", '"')):
        return spelling
    if re.fullmatch(f"{_QUOTES}{re.escape(secret.value)}{_QUOTES}", text):
        return Spelling(secret.value, secret)
    pair = _ONE_PAIR.fullmatch(text)
    # A value's own quotes are no addition.
    if pair and not (secret.value.startswith(pair[1]) and secret.value.endswith(pair[1])):
        return Spelling(pair[2], secret, spelling.encoding)
    return spelling
