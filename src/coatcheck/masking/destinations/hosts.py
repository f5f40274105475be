"""Reading hosts out of addresses and texts. A host is a bare name in lower case, or an IP address in its usual form."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

UNTOLD = ""
"""The host of an address that is known only when the call runs, or that programs read in different ways."""

_LOCAL_NETWORKS = [
    ip_network(network)
    for network in (
        *("0.0.0.0/32", "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16"),
        *("100.64.0.0/10", "::/127", "fc00::/7", "fe80::/10"),
    )
]
# Reserved for private use, or withheld from the root zone because private networks use them.
_LOCAL_ENDINGS = (
    *(".localhost", ".localdomain", ".local", ".internal", ".test", ".home.arpa"),
    *(".lan", ".home", ".corp", ".intranet", ".private", ".svc", ".consul"),
)
_WITHOUT_HOSTS = ("file", "sqlite", "sqlite3", "unix", "http+unix", "npipe", "duckdb")
_WEB_SCHEMES = ("http", "https", "ws", "wss", "ftp")

_SCHEME = re.compile(r"(?:[a-z][a-z0-9+.-]*:)*?([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"\[([0-9a-f:.]+)(?:%\w+)?\](?::.*)?|([\w.-]+)(?::.*)?", re.DOTALL)
_NUMBER = re.compile(r"(?:(?:0x[0-9a-f]+|\d+)\.){0,3}(?:0x[0-9a-f]+|\d+)", re.ASCII)
URL = re.compile(r"(?<![A-Za-z0-9+.-])[A-Za-z][A-Za-z0-9+.-]{0,30}+://[^\s\"'`<>|]*+")
_BARE_HOST = re.compile(
    r"(?<![\w./-])(?:(?:[a-z0-9][a-z0-9_-]{0,62}+\.){1,12}[a-z][a-z0-9-]{1,23}+|\d{1,3}(?:\.\d{1,3}){3})(?![\w-]|\.\w)",
    re.IGNORECASE | re.ASCII,
)
_AFTER_A_URL = re.compile(r"[^\x21-\x7e].*|[).,;:!?*}]+\Z", re.DOTALL)


def is_url(text: str) -> bool:
    return bool(_SCHEME.match(text))


def hosts_of(address: str) -> list[str]:
    """The hosts of a URL, or of `[user@]host[:port][/path]`. A database's URL may list several, and a socket none."""
    scheme = _SCHEME.match(address)
    name = scheme[1].lower() if scheme else ""
    if name in _WITHOUT_HOSTS:
        return []
    authority = re.split("[/?#]", address[scheme.end() :] if scheme else address, maxsplit=1)[0]
    # Some programs end the host at a backslash, and others take it for part of the user's name.
    if "\\" in authority:
        return [UNTOLD]
    if name in _WEB_SCHEMES or not scheme:
        return [_bare(authority.rpartition("@")[2])] if authority else []
    # JDBC puts its settings after a semicolon, and libpq lets the query overrule the host.
    listed = authority.rpartition("@")[2].partition(";")[0].split(",")
    listed += re.findall(r"[?&]host(?:addr)?=([^&#]*)", address)
    return [_bare(each) for each in listed if each and not each.startswith(("/", ":", "%2F"))]


def hosts_in(text: str) -> set[str]:
    """Every host that a text names, in a URL or on its own. A file's name can pass for one."""
    in_urls = {host for url in URL.findall(text) for host in hosts_of(trimmed(url))}
    return (in_urls | {name.lower() for name in _BARE_HOST.findall(URL.sub(" ", text))}) - {UNTOLD}


def trimmed(url: str) -> str:
    """A URL without the punctuation of the sentence that it ends."""
    return _AFTER_A_URL.sub("", url.partition("](")[0])


def is_local(host: str) -> bool:
    """Whether it is a loopback or private address, or a name that cannot be on the internet."""
    if address := _address(host):
        return any(address in network for network in _LOCAL_NETWORKS)
    return host != UNTOLD and ("." not in host or host.endswith(_LOCAL_ENDINGS))


def _bare(host_and_port: str) -> str:
    written = host_and_port.lower()
    if address := _address(written):
        return str(address)
    match = _HOST_AND_PORT.fullmatch(written)
    host = (match[1] or match[2]).rstrip(".") if match else UNTOLD
    return str(_address(host) or host)


def _address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError, OSError):
        # Resolvers also read `134744072` and `0x8.8.2056` as addresses.
        address = ip_address(socket.inet_aton(host) if _NUMBER.fullmatch(host) else host)
        return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
    return None
