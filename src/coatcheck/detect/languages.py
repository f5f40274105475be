"""What other languages call a password, a secret, a token and a key."""

import re

# Each stands for the English word of the same grade. A word that is as vague as "key" is listed under that.
_LATIN = {
    "password": "passwort kennwort wachtwoord contraseña contrasena contrasenya senha motdepasse mdp lösenord losenord "
    "passord adgangskode salasana hasło haslo heslo jelszó jelszo şifre sifre parola contrasenia lozinka geslo parool "
    "slaptazodis matkhau katasandi",
    "secret": "secreto segredo sekret segreto geheimnis",
    "token": "jeton",
    "key": "clave chave chiave schlüssel schluessel clé sleutel klucz nyckel anahtar",
}
_OTHER = {
    "password": "пароль парола лозинка κωδικός 密码 密碼 口令 パスワード 暗証番号 비밀번호 패스워드 암호 "
    "סיסמה סיסמא รหัสผ่าน पासवर्ड گذرواژه كلمة_المرور كلمة_السر رمز_عبور الرمز_السري mật_khẩu kata_sandi "
    "পাসওয়ার্ড პაროლი գաղտնաբառ கடவுச்சொல் పాస్వర్డ్ پاس_ورڈ የይለፍ_ቃል құпиясөз нууц_үг",
    "token": "токен секрет 密钥 密鑰 秘钥 私钥 金鑰 令牌 凭证 權杖 授权码 トークン シークレット 秘密鍵 "
    "アクセスキー apiキー 토큰 시크릿 비밀키 비밀_키 "
    "인증키 인증_키 액세스_키 api키 api_키 טוקן โทเค็น टोकन توکن رمز_الوصول",
    "key": "ключ κλειδί مفتاح کلید מפתח कुंजी คีย์ khóa khoá",
}


def _by_word(table: dict[str, str]) -> dict[str, str]:
    return {word.replace("_", " "): english for english, words in table.items() for word in words.split()}


LATIN_WORDS = _by_word(_LATIN)
"""These are parted from the rest of a name as English words are."""
OTHER_WORDS = _by_word(_OTHER)
"""These may be written against anything, or have a space in them."""

_OTHER_WORD = re.compile("|".join(OTHER_WORDS))


def in_english(name: str) -> str:
    """The name with English in place of each of `OTHER_WORDS`: `API密钥` is `api_token_`."""
    if name.isascii() and " " not in name:
        return name
    translated, count = _OTHER_WORD.subn(lambda word: f"_{OTHER_WORDS[word[0]]}_", name.lower())
    return translated if count else name
