"""Which files are secret files, by their names, and which format each has."""

import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePath

from coatcheck.detect.files import Format

_BY_NAME = {
    Format.SCRIPT: r"\.envrc.*|\.?secrets\.(?:ba|z)?sh",
    Format.DOTENV: (
        r"\.env.*|.+\.env(?:\.(?:local|dev\w*|prod\w*|stag\w*|test))?|\.dev\.vars(?:\..+)?|\.flaskenv|\.secrets"
    ),
    Format.PGPASS: r"\.pgpass|pgpass\.conf",
    Format.NETRC: r"[._]netrc",
    Format.TREE: (
        r".+\.tfvars\.json|(?:.*[._-])?(?:secrets?|credentials)(?:\..+)?\.(?:ya?ml|json)|client_secret.*\.json"
        r"|.*service[-_]?account.*\.json|.+-firebase-adminsdk-.+\.json|auth\.json|local\.settings\.json|\.yarnrc\.yml"
        r"|\.dockercfg|\.dockerconfigjson|(?:.+\.)?kubeconfig"
    ),
    Format.MARKUP: r"secrets\.(?:xml|plist|config)",
    Format.ASSIGNMENTS: (
        r".+\.tfvars|\.npmrc|\.pypirc|\.my\.cnf|\.s3cfg|\.boto|\.git-credentials|\.pg_service\.conf|\.terraformrc"
        r"|(?:.*[._-])?(?:secrets?|credentials)(?:\..+)?\.(?:toml|ini|cfg|conf|properties|xcconfig|hcl)|credentials"
        r"|secrets\.(?:local|dev|development|test|staging|prod|production)|(?:key|keystore|signing)\.properties"
    ),
    Format.KEY: (
        r".+\.(?:key|pem|p8|ppk|secret|token)|id_(?:rsa|dsa|ecdsa|ed25519)|\.vault[-_](?:token|pass\w*)(?:\.txt)?"
        r"|secrets?\.txt"
    ),
}
_NAMES = re.compile("|".join(f"(?P<{each.name}>{names})" for each, names in _BY_NAME.items()), re.IGNORECASE)
# Most of a large tree, whose search an agent's start waits for. Only a hidden file can match above with one of these.
_USUAL_ENDINGS = (
    *(".py", ".pyc", ".js", ".mjs", ".ts", ".tsx", ".jsx", ".map", ".go", ".rs", ".java", ".class", ".kt", ".c", ".h"),
    *(".cc", ".cpp", ".o", ".cs", ".rb", ".php", ".css", ".html", ".md", ".png", ".jpg", ".svg"),
)
# What each file in such a folder is, if it has no name of the above.
_BY_FOLDER = re.compile(r"(?:^|/)(?:(?P<DOTENV>\.envs/(?:[^/]+/)*[^/]+)|(?P<KEY>\.?secrets/[^/.]+(?:\.txt)?))$")
_BY_ENDING = {".json": Format.TREE, ".yml": Format.TREE, ".yaml": Format.TREE, ".toml": Format.ASSIGNMENTS}
_NOT_SECRET = re.compile(
    r"(?i)(?:^|/)(?:(?:locales?|i18n|l10n|lang|translations)/.*\.(?:json|ya?ml)"
    r"|(?:[^/]*[._-])?pub(?:lic|key)?(?:[._-]key)?\.\w+"
    r"|(?:\.envs|\.?secrets)/(?:.*/)?(?:readme[^/]*|license|makefile|dockerfile|\.git\w+|\.ds_store))$"
)
_EXAMPLE = re.compile(r"(?i)(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)s?(?:[._-]|$)")

# Each with its format, and the variable that moves it or, with what follows, its folder.
_HOME_FILES = (
    (".aws/credentials", Format.ASSIGNMENTS, "AWS_SHARED_CREDENTIALS_FILE"),
    (".aws/config", Format.ASSIGNMENTS, "AWS_CONFIG_FILE"),
    (".pgpass", Format.PGPASS, "PGPASSFILE"),
    (".pg_service.conf", Format.ASSIGNMENTS, "PGSERVICEFILE"),
    (".netrc", Format.NETRC, "NETRC"),
    (".my.cnf", Format.ASSIGNMENTS, ""),
    (".config/gh/hosts.yml", Format.TREE, "GH_CONFIG_DIR/hosts.yml XDG_CONFIG_HOME/gh/hosts.yml"),
    (".git-credentials", Format.ASSIGNMENTS, ""),
    (".npmrc", Format.ASSIGNMENTS, "NPM_CONFIG_USERCONFIG"),
    (".yarnrc.yml", Format.TREE, ""),
    (".pypirc", Format.ASSIGNMENTS, ""),
    (".cargo/credentials.toml", Format.ASSIGNMENTS, "CARGO_HOME/credentials.toml"),
    (".gem/credentials", Format.ASSIGNMENTS, ""),
    (".docker/config.json", Format.TREE, "DOCKER_CONFIG/config.json"),
    (".kube/config", Format.TREE, "KUBECONFIG"),
    (".config/gcloud/application_default_credentials.json", Format.TREE, "GOOGLE_APPLICATION_CREDENTIALS"),
    (".terraform.d/credentials.tfrc.json", Format.TREE, ""),
    (".vault-token", Format.KEY, ""),
)


def format_by_name(path: str) -> Format | None:
    """None if nothing in the path makes it a secret file. Give a project's file by its path from the root."""
    name = path.rpartition("/")[2]
    match = None if name.endswith(_USUAL_ENDINGS) and name[0] != "." else _NAMES.fullmatch(name)
    if not match and (".envs/" in path or "secrets/" in path):
        match = _BY_FOLDER.search(path)
    return Format[str(match.lastgroup)] if match and not _NOT_SECRET.search(path) else None


def format_of_chosen(path: str) -> Format:
    """For a file that the user has chosen, whatever it is called."""
    return format_by_name(path) or _BY_ENDING.get(PurePath(path).suffix, Format.DOTENV)


def is_secret_file(path: PurePath | str) -> bool:
    return format_by_name(str(path)) is not None


def is_example(path: str) -> bool:
    return _EXAMPLE.search(path.rpartition("/")[2]) is not None


def home_files(environment: Mapping[str, str]) -> dict[str, Format]:
    """The usual credential files of the user whose environment this is. They need not exist."""
    found: dict[str, Format] = {}
    for usual, file_format, overrides in _HOME_FILES:
        paths = [Path(home, usual)] if (home := environment.get("HOME")) else []
        for override in overrides.split():
            variable, _, rest = override.partition("/")
            paths += [Path(each, rest) for each in environment.get(variable, "").split(os.pathsep)]
        found |= {str(path): file_format for path in paths if path.is_absolute()}
    return found
