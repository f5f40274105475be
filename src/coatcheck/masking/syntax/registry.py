"""The reader of each syntax. A new one needs a name in `Syntax`, a line here, and its files in `files.names`."""

from functools import partial

from coatcheck.masking.syntax.files import directives, dockerfile, dotenv, hcl, ini, makefile, tables, toml, xml, yaml
from coatcheck.masking.syntax.reader import Syntax, SyntaxReader
from coatcheck.masking.syntax.shell import filters, flow
from coatcheck.masking.syntax.source import languages, perl, programs, settings
from coatcheck.masking.syntax.values import json, sql, strings, urls

READERS: dict[Syntax, SyntaxReader] = {
    Syntax.VALUE: strings.read_value,
    Syntax.FORM: urls.read_form,
    Syntax.SQL: sql.read_sql,
    Syntax.STANDARD_SQL: partial(sql.read_sql, dialect=Syntax.STANDARD_SQL),
    Syntax.MYSQL: partial(sql.read_sql, dialect=Syntax.MYSQL),
    Syntax.SHELL: flow.read_shell,
    Syntax.SHELL_FILE: partial(flow.read_shell, keeps_variables=True),
    Syntax.TERMINAL: flow.read_typed,
    Syntax.PROCFILE: directives.read_procfile,
    Syntax.AWK: filters.read_awk,
    Syntax.JQ: filters.read_jq,
    Syntax.DOTENV: dotenv.read_dotenv,
    Syntax.JSON: json.read_json,
    Syntax.PACKAGE_JSON: json.read_package_json,
    Syntax.EDITOR_TASKS: json.read_editor_tasks,
    Syntax.NOTEBOOK: json.read_notebook,
    Syntax.HTTP_REQUESTS: strings.read_http_requests,
    Syntax.GRAPHQL: json.read_graphql,
    Syntax.YAML: yaml.read_yaml,
    Syntax.COMPOSE: partial(yaml.read_yaml, interpolates=True),
    Syntax.TOML: toml.read_toml,
    Syntax.INI: partial(ini.read_ini, layer_for=ini.in_any_ini),
    Syntax.RAW_INI: partial(ini.read_ini, layer_for=ini.in_raw_ini),
    Syntax.INTERPOLATED_INI: partial(ini.read_ini, layer_for=ini.in_interpolated_ini),
    Syntax.OPTION_FILE: partial(ini.read_ini, layer_for=ini.in_option_file),
    Syntax.PROPERTIES: ini.read_properties,
    Syntax.DIRECTIVES: directives.read_directives,
    Syntax.SYSTEMD_UNIT: partial(directives.read_directives, is_unit=True),
    Syntax.XML: xml.read_xml,
    Syntax.HTML: xml.read_html,
    Syntax.MSBUILD: partial(xml.read_xml, expands=True),
    Syntax.PGPASS: tables.read_pgpass,
    Syntax.NETRC: tables.read_netrc,
    Syntax.CSV: tables.read_csv,
    Syntax.DOCKERFILE: dockerfile.read_dockerfile,
    Syntax.MAKEFILE: makefile.read_makefile,
    Syntax.HCL: hcl.read_hcl,
    Syntax.PERL: perl.read_perl,
    Syntax.OTHER_CODE: programs.read_other_code,
    **{syntax: partial(programs.read_source, language=language) for syntax, language in languages.LANGUAGES.items()},
    **{syntax: partial(settings.read_settings, language=language) for syntax, language in settings.LANGUAGES.items()},
}
