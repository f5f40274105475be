"""The variables of the user's environment that a driven agent gets."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

_ALLOWED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_*", "XDG_*", "CI"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    # A login in the keyring is reached through the session bus.
    *("DBUS_SESSION_BUS_ADDRESS", "DO_NOT_TRACK", "COATCHECK_HOME"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOPATH", "GOROOT", "CARGO_HOME", "RUSTUP_HOME", "NVM_DIR"),
    *("VOLTA_HOME", "ASDF_DATA_DIR", "MISE_DATA_DIR", "PYENV_ROOT"),
)


def allowed_variables(env: Mapping[str, str], further: Iterable[str]) -> dict[str, str]:
    patterns = (*_ALLOWED, *further)
    return {name: value for name, value in env.items() if any(fnmatchcase(name, pattern) for pattern in patterns)}
