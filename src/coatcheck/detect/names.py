"""What a variable's, key's or option's name says about its value."""

import re
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import lru_cache

from coatcheck.detect.languages import LATIN_WORDS, in_english


class Grade(IntEnum):
    """The clearer the name, the less is asked of the value."""

    NONE = 0
    FAINT = 1
    """`key`, `session`: the value must be long and random."""
    POSSIBLE = 2
    """`token`, `STRIPE_KEY`: the value must be more than words."""
    CLEAR = 3
    """`client_secret`, `apiKey`: any value that is not a name for something."""
    PASSWORD = 4
    """Whatever a person might choose, a plain word included."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _translations(english: str) -> frozenset[str]:
    return frozenset(word for word, meaning in LATIN_WORDS.items() if meaning == english)


_PASSWORDS = _translations("password") | word_set(
    "password passwords passwd passwrd pasword passphrase passcode pswd pswrd psswd psw pwd pword pw pass pincode "
    "requirepass masterauth sshpass authtok passe accesscode passw passwor paswd passwds pwds psword pwrd secretword"
)
_CLEAR = _translations("secret") | word_set("secret scrt apikey apikeys psk mnemonic passkey")
_POSSIBLE = _translations("token") | word_set(
    "token tkn secrets cred creds credential credentials auth salt pepper bearer jwt pat pin otp totp nonce cnonce"
)
_FAINT = _translations("key") | word_set(
    "keys tokens session sessionid sessid sid cookie hmac seed authorization verifier"
)
_KEYWORDS = _PASSWORDS | _CLEAR | _POSSIBLE | _FAINT | {"key"}

# Words that make `key` or `token` a credential beyond doubt, also when written without a break: `authtoken`.
_OWNERS = word_set(
    "api secret private priv access auth oauth app application master signing sign encryption encrypt enc crypto "
    "decryption cipher aes hmac jwt license licence subscription account admin client consumer shared preshared "
    "service refresh bearer bot security webhook deploy ssh gpg root vault personal"
)
_GLUED_OWNERS = _OWNERS | word_set(
    "db user my store key bind mysql pg sql smtp mail ftp redis mongo new old wifi ldap email gmail zip cert trust "
    "mqtt login sudo vpn"
)
_NOT_SECRET_KEYS = word_set(
    "public pub publishable site sort sorting foreign partition range cache map dict object index idx "
    "lookup row column col group order unique composite natural surrogate idempotency dedup dedupe shard "
    "query filter translation i18n locale message msg label title field meta metadata config setting settings "
    "pref preference property prop attribute attr param state context ctx registry reg hot short shortcut "
    "arrow ctrl alt shift modifier enter escape tab trigger press pressed parent child item node entry record "
    "s3 bucket file path name id type event tag route resource issue lock next prev last first start end "
    "min max env header host known compare comparison identity ref schema table join memo recv"
)
# Mostly the keys of tables and maps, but Azure, PagerDuty, Algolia and others call a credential so.
_SELDOM_SECRET_KEYS = word_set("primary hash routing search storage data project default")
# In a variable's name, these may be the service that the key opens.
_SERVICES = word_set("s3 bucket map event cache registry query")
_NOT_SECRET_TOKENS = word_set(
    "max min num total input output prompt completion cached next prev previous last first current page pagination "
    "continuation cancel cancellation sync resume eos bos pad unk sep cls mask stop start end special design color "
    "lexer syntax keyword operator idempotency change contract lock starting sequence forward backward creation"
)
_NOT_PASSWORDS = word_set(
    "first second third last final single multi one two render compiler shadow depth by low high band must should "
    "will did tests check checks num percent fastcgi uwsgi grpc forward backward"
)
# With an owner that is not listed, as in `stripekey`, the word may be anything, so more is asked of the value.
_GLUED = re.compile(r"(\w\w+)(pass)|(\w+)(key)")
# What `pass` or `key` ends without being a password or a key: English words, and the names of tools.
_NOT_GLUED = word_set("com encom sur over under tres all sub get ask last kee no mon don tur hoc joc whis mic lac turn")
# Languages that write a compound as one word.
_COMPOUNDS = ("kennwort", "wachtwoord", "lösenord", "schlüssel", "geheimnis")
# Where a password is typed, or whose it is: `passwordInput` may hold one, or a label.
_HOLDERS = word_set("text input user login email config")
_QUESTIONS = word_set("is has use show hide no allow require requires need needs skip ask disable forgot")
# A message or a code in a program, but in a test a value that is to be refused.
_REFUSED = word_set("invalid wrong")
# Words after the keyword that leave its meaning alone: SECRET_KEY_BASE, passwordValue, API_KEY_PROD.
_NEUTRAL = word_set(
    "value val str string plain plaintext raw clear cleartext b64 base64 base hex bytes encoded enc encrypted prod "
    "production dev development staging stage test live local old new current confirm confirmation again default "
    "primary secondary backup admin root phrase word v"
)
# Words after the keyword that make the name about the secret: TOKEN_URL, PASSWORD_MIN_LENGTH.
_ABOUT = word_set(
    "url uri urls endpoint host hostname server port domain address addr path paths file files filename dir directory "
    "folder location sock socket name names id ids arn ref reference alias label title text hint help description "
    "desc message msg error err prompt placeholder field fields input param parameter attr attribute property prop "
    "header headers prefix suffix separator delimiter length len size min max count limit bits rounds iterations "
    "age ttl timeout expiry expires expire expiration lifetime duration days hours minutes seconds ms interval time "
    "date at type types kind mode method methods scheme strategy provider backend backends driver class algorithm "
    "alg algo format encoding pattern regex regexp re chars charset policy rule rules validator validators validation "
    "strength required enabled enable disabled optional reset change changed manager mgr store storage cache command "
    "cmd helper env var variable version index idx issuer audience scope scopes user username login email realm "
    "region source stdin fd usage budget used template view page route form button icon selector column table "
    "callback handler encoder hasher hashers fingerprint thumbprint digest checksum md sha sha256 status state event "
    "action flag option options config style color tag symbol mint through rate code codes map binding bindings "
    "down up press ring pair vault space prefixes authentication plugin service list info oid mask flow spec"
)
# Those of them that may as well say what a secret is for: API_KEY_SERVER, JWT_SECRET_RESET.
_PURPOSES = word_set(
    "server backend provider service manager store storage cache user login email reset action event plugin "
    "authentication map vault page form callback"
)
_WORD = re.compile(r"(?i:b64|base64|sha256|i18n|s3)(?![a-z])|[A-ZÀ-Þ]+(?![a-zß-ÿā-ž])|[A-Z]?[^\W\d_A-Z]+")
_LONGEST_NAME = 200


def is_sensitive_name(name: str, extra: tuple[str, ...] = ()) -> bool:
    """Whether a variable of this name holds a secret. `extra` holds the user's own names, as globs in any case."""
    # The shell keeps folders in PWD and OLDPWD.
    return grade_name(name, extra) >= Grade.POSSIBLE and name not in ("PWD", "OLDPWD")


def is_about_a_secret(name: str) -> bool:
    """Whether a secret's field of this name only describes it: `id`, `path`, `public`."""
    return any(word in _ABOUT or word in ("public", "pub", "publishable") for word in split_words(name))


def grade_name(name: str, extra: tuple[str, ...] = ()) -> Grade:
    return _grade(name[-_LONGEST_NAME:], extra)


def split_words(name: str) -> list[str]:
    """The words of snake_case, camelCase and the like, in lower case and without digits."""
    return [word.lower() for word in _WORD.findall(name)]


def name_words(name: str) -> list[str]:
    """Like `split_words`, and parts a keyword from what is written against it."""
    return [part for word in split_words(name) for part in _unglue(word)]


def is_keyword(word: str) -> bool:
    return word in _KEYWORDS or len(_unglue(word)) > 1


@lru_cache(maxsize=8192)
def _grade(name: str, extra: tuple[str, ...]) -> Grade:
    if any(fnmatchcase(name.lower(), glob.lower()) for glob in extra):
        return Grade.PASSWORD
    words = name_words(in_english(name))
    if words[-1:] == ["code"] and words[-2:-1] in (["access"], ["pin"], ["pass"], ["secret"]):
        return Grade.PASSWORD
    if words[-1:] in (["code"], ["codes"]) and words[-2:-1] in (["recovery"], ["backup"], ["authorization"]):
        return Grade.POSSIBLE
    if words and (glued := _GLUED.fullmatch(words[-1])) and not is_keyword(words[-1]):
        owner, ending = filter(None, glued.groups())
        if owner not in _NOT_GLUED and not any(map(is_keyword, words)):
            return min(_grade_keyword(ending, [owner], name), Grade.POSSIBLE if ending == "pass" else Grade.FAINT)
    at = next((index for index in reversed(range(len(words))) if words[index] in _KEYWORDS), None)
    if at is None:
        return Grade.NONE
    before, after = words[:at], _qualifiers(words[at + 1 :])
    own_words = split_words(name.rpartition(".")[2])
    is_holder = words[at] in ("password", "passwd", "pwd", *_COMPOUNDS) and _HOLDERS.issuperset(after)
    if _ABOUT.intersection(after) and not is_holder and not _is_vault_secret_id(words[at:]):
        is_purpose = _PURPOSES.issuperset(_ABOUT.intersection(after)) and name.isupper()
        return Grade.FAINT if is_purpose and _grade_keyword(words[at], before, name) >= Grade.POSSIBLE else Grade.NONE
    if len(own_words) > 1 and own_words[0] in _QUESTIONS:
        return Grade.NONE
    grade = _grade_keyword(words[at], before, name)
    if len(own_words) > 1 and own_words[0] in _REFUSED:
        return min(grade, Grade.POSSIBLE if grade is Grade.PASSWORD and not name.isupper() else Grade.FAINT)
    if not after:
        return grade
    if words[at] in ("pass", "pw") and _GLUED_OWNERS.issuperset(after):
        return min(grade, Grade.POSSIBLE)
    if words[at] in ("pass", "pw", "pin", "pat", "salt", "nonce", "auth") or (
        words[at] == "key" and grade < Grade.CLEAR
    ):
        return min(grade, Grade.FAINT)
    if grade is Grade.POSSIBLE and not name.isupper():
        return Grade.FAINT
    return min(grade, Grade.POSSIBLE) if grade > Grade.FAINT else Grade.NONE


def _qualifiers(words: list[str]) -> list[str]:
    """Of the words after a keyword, those that change its meaning. `tokenA` and `token_for_admin` have none."""
    return [] if words[:1] == ["for"] else [word for word in words if len(word) > 1 and word not in _NEUTRAL]


def _is_vault_secret_id(words: list[str]) -> bool:
    """Vault's `secret_id` is a password, while AWS's `SecretId` is a name: the value decides."""
    return words == ["secret", "id"]


def _grade_keyword(word: str, before: list[str], name: str) -> Grade:
    owner = before[-1] if before else ""
    if word in ("key", "keys"):
        if owner in _SERVICES and name.isupper():
            return Grade.FAINT
        if owner in _NOT_SECRET_KEYS or (owner in ("ssh", "gpg", "rsa") and "public" in before):
            return Grade.NONE
        if owner in _OWNERS or before[-2:] == ["secret", "or"]:
            return Grade.CLEAR
        if owner in _SELDOM_SECRET_KEYS:
            return Grade.FAINT
        is_owned = name.isupper() or (len(owner) > 1 and owner not in ("self", "this"))
        return Grade.POSSIBLE if word == "key" and is_owned else Grade.FAINT
    if word in ("token", "tokens"):
        if owner in _NOT_SECRET_TOKENS or before[-2:] == ["public", "key"]:
            return Grade.NONE
        if owner in _OWNERS:
            return Grade.CLEAR
    if word in ("pass", "pw") and owner in _NOT_PASSWORDS:
        return Grade.NONE
    if word == "pass" and owner and owner not in _GLUED_OWNERS and re.match(r"[A-Z].*[a-z]", name):
        # Compilers and renderers have classes such as FunctionPass.
        return Grade.POSSIBLE
    if word in _PASSWORDS:
        return Grade.PASSWORD
    if word in _CLEAR:
        return Grade.CLEAR
    if word == "sid" and owner:
        return Grade.NONE
    return Grade.POSSIBLE if word in _POSSIBLE else Grade.FAINT


def _unglue(word: str) -> tuple[str, ...]:
    """PGPASSWORD, dbpass, accesstoken."""
    if word in _KEYWORDS:
        return (word,)
    for ending in ("password", "passwd", "passphrase", "passwort", "secret", "apikey", "token", "pwd", *_COMPOUNDS):
        if word.endswith(ending):
            return word.removesuffix(ending), ending
    for ending in ("pass", "pw", "key"):
        if word.endswith(ending) and (owner := word.removesuffix(ending)):
            if owner in _GLUED_OWNERS:
                return owner, ending
            if ending == "key" and owner.endswith(("secret", "access", "private")):
                return owner, "secret", ending
    return (word,)
