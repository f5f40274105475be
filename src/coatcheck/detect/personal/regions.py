"""The country whose national formats a locale asks for."""

import re

_LOCALE = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?(?:\.[\w-]+)?(?:@\w+)?", re.IGNORECASE)

# Languages whose code is not that of their main country.
_COUNTRY_OF_LANGUAGE = {
    "ar": "SA", "bn": "BD", "ca": "ES", "cs": "CZ", "da": "DK", "el": "GR", "en": "US", "et": "EE", "fa": "IR",
    "ga": "IE", "he": "IL", "hi": "IN", "ja": "JP", "ko": "KR", "ms": "MY", "nb": "NO", "nn": "NO", "sl": "SI",
    "sr": "RS", "sv": "SE", "uk": "UA", "ur": "PK", "vi": "VN", "zh": "CN",
}  # fmt: skip


def region_of(locale: str) -> str | None:
    """Takes `de-CH`, `de_CH.UTF-8`, a country in capitals or a language. None if no country follows from it."""
    from phonenumbers import SUPPORTED_REGIONS

    match = _LOCALE.fullmatch(locale)
    if not match:
        return None
    region = (match[2] or _COUNTRY_OF_LANGUAGE.get(match[1]) or match[1]).upper()
    region = "GB" if region == "UK" else region
    return region if region in SUPPORTED_REGIONS else None
