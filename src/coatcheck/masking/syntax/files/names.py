"""Telling a file's syntax from its name or its shebang."""

import re

from coatcheck.masking.syntax.reader import Syntax

# In order, against the name in lower case, with its folders.
_NAMES = {
    Syntax.PACKAGE_JSON: r"(?:package|composer)\.json",
    Syntax.EDITOR_TASKS: r"\.vscode/tasks\.json",
    Syntax.COMPOSE: r"(?:docker-|podman-)?compose(?:[.-][\w.-]+)?\.ya?ml|[\w.-]+[.-]compose\.ya?ml",
    Syntax.SHELL_FILE: r"\.envrc|\.(?:bash|zsh|ksh)rc|\.(?:bash_|z)?(?:profile|login|aliases)|\.zshenv",
    Syntax.MAKEFILE: r"(?:gnu)?makefile",
    Syntax.INTERPOLATED_INI: r"alembic\.ini|setup\.cfg",
    Syntax.RAW_INI: r"\.aws/(?:credentials|config)|\.pypirc|\.?pg_service\.conf|pip\.(?:conf|ini)|rclone\.conf"
    r"|pytest\.ini",
    Syntax.OPTION_FILE: r"\.gitconfig|\.git/config|\.npmrc|my\.ini",
    Syntax.PGPASS: r"\.?pgpass(?:\.conf)?",
    Syntax.NETRC: r"[._]netrc",
    Syntax.VALUE: r"\.git-credentials|\.gitmodules|(?:[\w-]*requirements|constraints)(?:[\w.-]*|/[\w-]+)\.(?:txt|in)",
    Syntax.DIRECTIVES: r"(?:redis|valkey|sentinel)[\w.-]*\.conf",
    Syntax.SYSTEMD_UNIT: r"[^/]*\.service(?:\.d/[^/]*\.conf)?",
    Syntax.XML: r"(?:web|app|nuget|packages|connectionstrings|appsettings)(?:\.\w+)?\.config|.*\.(?:exe|dll)\.config",
    Syntax.JSON: r"\.(?:babel|eslint|prettier)rc",
    Syntax.TOML: r"pipfile|telegraf\.conf|\.cargo/credentials",
    Syntax.YAML: r"\.kube/config|kubeconfig|\.condarc",
    Syntax.RUBY: r"(?:gem|rake|vagrant|fast|pod)file",
    Syntax.PROCFILE: r"procfile(?:\.\w+)?",
    Syntax.QUOTED_SETTINGS: r"(?:application|reference)(?:[.-]\w+)?\.conf",
    Syntax.R: r"\.rprofile",
    Syntax.OTHER_CODE: r"jenkinsfile|caddyfile|justfile|crontab|\.curlrc",
}
_EXTENSIONS = {
    extension: syntax
    for syntax, extensions in {
        Syntax.SHELL_FILE: "sh bash zsh ksh bats",
        Syntax.DOTENV: "env",
        Syntax.JSON: "json jsonc jsonl ndjson tfstate webmanifest har",
        Syntax.NOTEBOOK: "ipynb",
        Syntax.HTTP_REQUESTS: "http rest",
        Syntax.YAML: "yaml yml",
        Syntax.TOML: "toml",
        Syntax.INI: "ini cfg",
        Syntax.OPTION_FILE: "cnf",
        Syntax.PROPERTIES: "properties",
        Syntax.XML: "xml plist resx xsl xslt xaml svg wsdl pom jmx",
        Syntax.MSBUILD: "csproj vbproj fsproj vcxproj sqlproj proj props targets pubxml",
        Syntax.HTML: "html htm vue svelte",
        Syntax.GRAPHQL: "graphql gql",
        Syntax.CSV: "csv",
        Syntax.DOCKERFILE: "dockerfile",
        Syntax.MAKEFILE: "mk",
        Syntax.HCL: "tf tfvars hcl nomad tofu tfbackend",
        Syntax.SQL: "sql",
        Syntax.STANDARD_SQL: "psql pgsql",
        Syntax.AWK: "awk",
        Syntax.JQ: "jq",
        Syntax.PYTHON: "py pyi pyw",
        Syntax.JAVASCRIPT: "js mjs cjs jsx",
        Syntax.TYPESCRIPT: "ts mts cts",
        Syntax.TSX: "tsx",
        Syntax.GO: "go",
        Syntax.RUST: "rs",
        Syntax.JAVA: "java",
        Syntax.KOTLIN: "kt kts",
        Syntax.C: "c h cc cpp cxx hpp ino",
        Syntax.CSHARP: "cs csx",
        Syntax.RUBY: "rb rake gemspec ru",
        Syntax.PHP: "php",
        Syntax.PERL: "pl pm",
        Syntax.DART: "dart",
        Syntax.ELIXIR: "ex exs",
        Syntax.GROOVY: "groovy gradle",
        Syntax.LUA: "lua",
        Syntax.POWERSHELL: "ps1 psm1",
        Syntax.QUOTED_SETTINGS: "scala sbt json5 jsonnet libsonnet prisma",
        Syntax.R: "r",
        Syntax.SWIFT: "swift",
        Syntax.OTHER_CODE: "astro erl clj edn hs jl zig nix m vb fs bat cmd fish exp tcl",
    }.items()
    for extension in extensions.split()
}
# These names go on with anything, as in `.env.production` and `Dockerfile.dev`.
_STEMS = {
    Syntax.DOTENV: r"\.env(?:[._-].*)?|.*\.env\.\w+|\.dev\.vars|\.flaskenv",
    Syntax.DOCKERFILE: r"(?:docker|container)file(?:[.-].*)?",
    Syntax.MAKEFILE: r"makefile\..*",
}
_INTERPRETERS = {
    Syntax.SHELL_FILE: r"(?:ba|z|da|k|a)?sh",
    Syntax.PYTHON: r"python[\d.]*|uv",
    Syntax.JAVASCRIPT: r"node(?:js)?",
    Syntax.TYPESCRIPT: r"deno|bun|tsx|ts-node",
    Syntax.RUBY: "ruby",
    Syntax.PHP: "php",
    Syntax.PERL: "perl",
    Syntax.AWK: "[gm]?awk",
    Syntax.MAKEFILE: "make",
}
_COPY_SUFFIX = re.compile(r"(?:\.(?:example|sample|template|dist|local|bak|backup|orig|old|tmp|new)|~)+\Z")
_SHEBANG = re.compile(r"\ufeff?#![ \t]*(?:\S*/)?(?:env[ \t]+(?:-\S+[ \t]+)*)?(\S+)")


def syntax_of_file(path: str, beginning: str = "") -> Syntax | None:
    """None for plain text."""
    if shebang := _SHEBANG.match(beginning):
        runs = (syntax for syntax, names in _INTERPRETERS.items() if re.fullmatch(names, shebang[1]))
        return next(runs, None) or _by_name(path) or Syntax.OTHER_CODE
    return _by_name(path) or (Syntax.XML if beginning.startswith("<?xml ") else None)


def _by_name(path: str) -> Syntax | None:
    path = _COPY_SUFFIX.sub("", path[-300:].lower().replace("\\", "/"))
    name = path.rpartition("/")[2]
    named = (syntax for syntax, names in _NAMES.items() if re.search(rf"(?:\A|/)(?:{names})\Z", path))
    by_extension = _EXTENSIONS.get(name.rpartition(".")[2]) if "." in name else None
    by_stem = (syntax for syntax, stems in _STEMS.items() if re.fullmatch(stems, name))
    return next(named, None) or by_extension or next(by_stem, None)
