"""Well-known calls that take a secret by position, such as `login(user, password)`."""

import re
from functools import partial
from typing import NamedTuple

from coatcheck.detect.context.candidates import Candidate, Reader
from coatcheck.detect.context.literals import argument_starts, read_literal
from coatcheck.detect.context.readers.expressions import read_expression
from coatcheck.detect.names import Grade, grade_name


class _Call(NamedTuple):
    cues: str
    """How the callee's name ends, in lower case."""
    position: int
    label: str = "password"
    grade: Grade = Grade.PASSWORD
    may_be_words: bool = True


_CALLS = (
    _Call("login log_in logon signin sign_in loginas basicauth basic_auth digestauth ntlmauth proxyauth", 1),
    _Call("networkcredential passwordauthentication passwordcredentials passwordauthenticationtoken", 1),
    _Call("plaincredentials credentials.basic simple_bind simple_bind_s auth.basic userpassword", 1),
    _Call("authenticate .auth _auth credentials credential .bind", 1, may_be_words=False),
    _Call("username_pw_set yagmail.smtp x509certificate2 usermanager.createasync", 1),
    _Call("redis.auth jedis.auth redis->auth", 0),
    _Call("wifi.begin wifi.softap wlan.connect oci_connect cx_oracle.connect", 1),
    _Call("getconnection mysqli mysqli_connect mysql_connect mysqli_real_connect pdo sequelize plainauth", 2),
    _Call("ftp ftp_tls ftp_login ldap_bind imap_open odbc_connect create_user create_superuser", 2),
    _Call("mysqldb.connect pymysql.connect dbi->connect emailandpassword", 2),
    _Call("db.auth .signinwithemailandpassword .createuserwithemailandpassword", 1),
    _Call("mysql_real_connect ssh.connect", 3),
    _Call("connect connection", 2, may_be_words=False),
    _Call("connect", 3, may_be_words=False),
    _Call("keystore.load truststore.load", 1),
    _Call("createuser store.load", 1, may_be_words=False),
    _Call(
        "hashpw checkpw bcrypt.hash bcrypt.hashsync bcrypt.compare bcrypt.comparesync password_hash password_verify", 0
    ),
    _Call("generatefrompassword passwordencoder.encode pbekeyspec", 0, may_be_words=False),
    _Call("jwt.sign jwt.verify jwt.encode jwt.decode jwt::encode createhmac", 1, "secret", Grade.CLEAR),
    _Call(
        "awscredentials awsbasiccredentials.create staticcredentials staticcredentialsprovider",
        1,
        "secret",
        Grade.CLEAR,
    ),
    _Call("oauthhandler oauth1 oauth1session oauth1userhandler clientcredentials", 1, "secret", Grade.CLEAR),
    _Call("hash_hmac clientsecretcredential", 2, "secret", Grade.CLEAR),
    _Call("cookieparser hmac256 hmac512 signedstring newcookiestore", 0, "secret", Grade.CLEAR),
    _Call("urlsafeserializer timedserializer timestampsigner", 0, "secret", Grade.CLEAR),
    _Call(
        "hmac.new secretkeyspec fernet aes.new hmacshakeyfor symmetricsecuritykey aes.newcipher",
        0,
        "key",
        Grade.POSSIBLE,
    ),
    _Call("aes.encrypt aes.decrypt aes_encrypt aes_decrypt sym_encrypt sym_decrypt signwith", 1, "secret", Grade.CLEAR),
    _Call("createcipheriv createdecipheriv hmacsha256", 1, "key", Grade.POSSIBLE),
)
_TUPLES = ("auth=(", "auth = (", "auth: [", "auth=[", "'auth' => [", "credentials=(", "credentials = (", "creds = (")
_ENCODERS = ("btoa(", "b64encode(", "base64_encode(", "encode64(", "buffer.from(")
_LOGIN = re.compile(r"[A-Za-z][\w.@-]{1,60}:(?=[^\s:/]{4,}$)")
_ASSERTIONS = ("assertequal", "assert_eq", "assert.equal", "require.equal", "areequal", "assertsame", "strictequal")
_EXPECTED_FIRST = re.compile(
    rb"""(?:s|ual|!)?[( ]\s{0,40}+(?:t, )?(?P<expected>b?(?:"[^"\n]{6,4096}+"|'[^'\n]{6,4096}+')),\s{0,40}+"""
    rb"""[\w$.>()\[\]"':-]{0,100}?(?P<name>\b\w[\w-]{2,60}+)[()"'\];]{0,6}+(?:,|\r?\n|\Z)"""
)
_NO_LITERAL = re.compile(rb"[\w\s.,=*]{0,600}+\)")


def _read_call(call: _Call, text: bytes, _start: int, end: int) -> list[Candidate]:
    if _NO_LITERAL.match(text, end):
        return []
    starts = argument_starts(text, end)
    if call.position >= len(starts):
        return []
    found = read_expression(text, starts[call.position], call.label, call.grade, "argument") or []
    return [each._replace(may_be_words=each.may_be_words and call.may_be_words) for each in found]


def _read_encoded_login(text: bytes, _start: int, end: int) -> list[Candidate]:
    """`btoa("name:password")`, on its way into an authorization header."""
    value = read_literal(text, end)
    login = value and _LOGIN.match(value.text)
    if not value or not login:
        return []
    return [Candidate("password", Grade.PASSWORD, value.cut(login.end(), len(value.text)), "argument")]


def _read_expected(text: bytes, _start: int, end: int) -> list[Candidate]:
    """`assertEquals("...", client.getToken())`, where the value comes before its name."""
    assertion = _EXPECTED_FIRST.match(text, end)
    if not assertion or not (grade := grade_name(name := assertion["name"].decode())):
        return []
    value = read_literal(text, assertion.start("expected"))
    return [Candidate(name, grade, value, "comparison", grade is Grade.PASSWORD)] if value else []


READERS: list[tuple[str, Reader]] = [
    *((cue, _read_expected) for cue in _ASSERTIONS),
    *((cue, _read_encoded_login) for cue in _ENCODERS),
    *((f"{cue}(", partial(_read_call, call)) for call in _CALLS for cue in call.cues.split()),
    *((cue, partial(_read_call, _Call(cue, 1))) for cue in _TUPLES),
]
