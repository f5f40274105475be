"""Programs that take a password in a short option or by position, and SQL's IDENTIFIED BY."""

import re
from functools import partial
from typing import NamedTuple

from coatcheck.detect.context.candidates import Candidate, Reader
from coatcheck.detect.context.features import is_mixed
from coatcheck.detect.context.lines import text_before
from coatcheck.detect.context.literals import Value, read_literal, span_value
from coatcheck.detect.context.readers.bare import read_shell_word
from coatcheck.detect.names import Grade
from coatcheck.detect.values import is_random


class _Command(NamedTuple):
    cues: tuple[str, ...]
    lead: bytes
    """What lies between the cue and the word that holds the password. It is compiled on first use."""
    after: str = ""
    """What parts a user's name from the password inside that word."""
    until: str = ""
    """What ends the password inside that word."""
    opens_line: bool = False
    """For cues that a sentence may hold too."""


# The rest of one command, over continued lines; its words may be the items of a list.
_ARGUMENTS = (
    rb"""[\w.-]{0,20}["',]{0,2}(?=\s)(?:\\\r?\n|"[^"\n]{0,200}"|'[^'\n]{0,200}'|[^\n|;&"']){0,400}?(?<=\s)["']?"""
)
_THEN = rb"""(?:["'], ?| +|=)"""
_DEVICE_SETTING = rb"(?:[05-9] )?(?=\S{4,200}(?:[\r\n]|\Z))"
_WORD = rb"""[^\s|;&-][^\s|;&]{0,100} +"""


def _option(flags: bytes) -> bytes:
    return _ARGUMENTS + rb"(?:%b)%b" % (flags, _THEN)


_COMMANDS = (
    _Command(("curl",), _ARGUMENTS + rb"(?:(?:-[a-zA-Z]{0,4}u|-U|--user|--proxy-user)%b|-u)" % _THEN, ":"),
    _Command(("http -", "https -", "xh -"), rb"(?:a|-auth)[ =]", ":"),
    _Command(("mysql", "mariadb", "7z ", "7za ", "rar "), rb"(?:%b|[ax] (?:\S{1,80} ){0,4})-p(?=\S)" % _ARGUMENTS),
    _Command(("sshpass",), rb"""["',]{0,2} ["']?-p(?:%b)?""" % _THEN),
    _Command((" login -", " login "), rb"(?:p +|[^\n|;&]{0,300}? -p +|(?:[^\n|;&]{0,200}\\\r?\n){1,6} *-p +)"),
    _Command(("redis-cli", "valkey-cli"), _option(b"-a")),
    _Command(("mongo", "cqlsh", "cypher-shell", "nuget ", "rabbitmqadmin", "security import"), _option(b"-p")),
    _Command(("sqlcmd", "bcp ", "isql", "ipmitool", "mosquitto_", "tsql"), _option(b"-P")),
    _Command(("zip -",), rb"(?:\w{1,4} +-)?\w{0,3}P +"),
    _Command(
        ("ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami", "ldappasswd", "-generic-password"),
        _option(b"-w"),
    ),
    _Command(("ssh-keygen",), _option(b"-N|-P")),
    _Command(("openssl enc", "openssl aes"), _option(b"-k|-K")),
    _Command(("smbclient", "rpcclient"), _option(b"-U|--user"), "%"),
    _Command(("lftp",), _option(b"-u"), ","),
    _Command(("sqlplus", "expdp", "impdp"), rb"(?: -\w{1,10}){0,3} +\w{1,40}/(?=[^\s@]+(?:@|\s|$))", until="@"),
    _Command(
        ("htpasswd -",),
        rb"(?:(?=\w*n)(?=\w*b)\w{1,6} +%b|(?=\w*b|\w+ -b)\w{1,6} +(?:-\w+ +)*%b%b)" % (_WORD, _WORD, _WORD),
    ),
    _Command(("rabbitmqctl ",), rb"(?:add_user|change_password) +" + _WORD),
    _Command(("net user ",), _WORD + rb"(?![/*])"),
    _Command(("mysqladmin",), _option(b"password")),
    _Command(("convertto-securestring ",), rb"""(?:-AsPlainText |-Force |-String ){0,3}(?=["'])"""),
    _Command(("snmp-server community ", "rocommunity ", "rwcommunity "), rb"(?!public|private)"),
    _Command(("xfreerdp",), rb"[^\n]{0,300}? /p:"),
    _Command(("net use ",), rb"[^\n]{0,200}?/(?i:user):\S{1,80} +(?![/*])"),
    _Command(("useradd ", "usermod "), rb"(?:\S{1,80} ){0,12}?-p +"),
    _Command(("sp_addlogin ",), rb"N?'\w{1,80}', ?"),
    _Command(("stats auth ",), rb"", ":"),
    _Command(("setuser ", "user default "), rb"(?:\S{1,80} ){1,6}?>"),
    _Command(("mc alias set ", "mc config host add "), _WORD * 3),
    _Command(("wifi connect ",), _option(b"password")),
    _Command(("wpa_passphrase ",), rb"""(?:"[^"\n]{1,40}" +|[^\s=]{1,40} +)"""),
    _Command(("enable secret ", "enable password ", "pre-shared-key "), _DEVICE_SETTING, opens_line=True),
    _Command(("neo4j_auth",), rb"""["']?[:=] ?""", "/"),
    _Command(("<keymaterial>", "radius-server key ", "tacacs-server key "), rb"(?:[07] )?"),
    _Command(("pragma key", "pragma rekey", "option key"), rb"""(?: ?= ?| )(?=["'])"""),
    _Command(("signtool", "schtasks"), _option(b"/r?p")),
    _Command(("keyvault secret set",), _option(b"--value")),
    _Command(("twine upload", "psexec"), _option(b"-p")),
    _Command(("vault login ", "vault operator unseal "), rb"(?![a-z]+=)"),
    _Command(("-pass pass:", "-passin pass:", "-passout pass:", "-password pass:"), rb""),
)
_IDENTIFIED_BY = re.compile(
    rb"""(?i)(?:with \w{1,40} )?(?:by|as) (?:password |values )?(?=["'\\]|[\w@#!$-]*\d|[\w@#!$-]+;)"""
)
_STATEMENT = re.compile(rb"(?i)\b(?:create|alter|grant)\b|^[\W\d]*$")
_USER_OPTION = re.compile(rb" (?:-u|--user(?:name)?) \S+$")
_PLAIN = re.compile(r"[^\s/\"{}]+")
_SENT = re.compile(rb"""[ *]{0,2}["']\)?[\s{;]{1,40}(?:\w{1,20}\.)?send(?:line)?(?: --)?[ (]["']([^\s"'\\]{1,200})""")
_ECHO = re.compile(rb"(?:echo(?: -[ne])?|printf(?: '%s(?:\\n)?')?) +(?=[^|]+\| *(?:sudo )?[^|]*$)")


def _read_command(command: _Command, text: bytes, start: int, end: int) -> list[Candidate]:
    if command.opens_line and (
        not text[start:end].islower() or re.search(rb"[A-Za-z] $", text_before(text, start)[-2:])
    ):
        return []
    lead = re.compile(command.lead).match(text, end)
    value = read_shell_word(text, lead.end()) if lead else None
    if value and command.until and command.until in value.text:
        value = value.cut(0, value.text.rindex(command.until))
    return _password_in(value, command.after)


def _read_piped(after: str, text: bytes, start: int, _end: int) -> list[Candidate]:
    """`echo ... | sudo -S`, for programs that read a password from their input."""
    before = text_before(text, start)
    echo = _ECHO.search(before)
    position = start - len(before) + echo.end() if echo else None
    value = None if position is None else read_literal(text, position) or read_shell_word(text, position)
    return _password_in(value, after)


def _read_encoded(text: bytes, start: int, end: int) -> list[Candidate]:
    """`echo name:password | base64`, which makes a header's or a registry's login."""
    return [each for each in _read_piped(":", text, start + 1, end) if _PLAIN.fullmatch(each.value.text)]


def _read_expected(text: bytes, _start: int, end: int) -> list[Candidate]:
    """What an `expect` script sends in answer to the prompt."""
    sent = _SENT.match(text, end)
    return _password_in(span_value(text, *sent.span(1)), "") if sent else []


def _read_after_user(text: bytes, start: int, end: int) -> list[Candidate]:
    """Any program's `-u name -p ...`, though `-p` also gives ports and paths."""
    value = read_shell_word(text, end) if _USER_OPTION.search(text_before(text, start)) else None
    if not value or not (is_mixed(value.text) or is_random(value.text)) or re.search(r"[/:]", value.text):
        return []
    return [Candidate("password", Grade.PASSWORD, value, "command", may_be_words=False)]


def _read_identified(text: bytes, start: int, end: int) -> list[Candidate]:
    lead = _IDENTIFIED_BY.match(text, end)
    if not lead or not (text[start:end].isupper() or _STATEMENT.search(text_before(text, start))):
        return []
    return _password_in(read_shell_word(text, lead.end()), "")


def _password_in(value: Value | None, after: str) -> list[Candidate]:
    if value and after:
        user, _, password = value.text.partition(after)
        if not password and after in value.text:
            # Some services take their key as the user's name.
            return [Candidate("key", Grade.FAINT, value.cut(0, len(user)), "command")]
        value = value.cut(len(user) + 1, len(value.text)) if password else None
    return [Candidate("password", Grade.PASSWORD, value, "command")] if value else []


READERS: list[tuple[str, Reader]] = [
    *((cue, partial(_read_command, command)) for command in _COMMANDS for cue in command.cues),
    *(
        (cue, partial(_read_piped, ""))
        for cue in ("sudo -s", "-password-stdin", "passwd --stdin", "--with-token", "kinit ", "docker secret create")
    ),
    ("identified ", _read_identified),
    (" -p ", _read_after_user),
    ("chpasswd", partial(_read_piped, ":")),
    ("| base64", _read_encoded),
    ("assword:", _read_expected),
]
