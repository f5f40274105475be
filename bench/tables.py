"""Made-up tool results that hold many secrets."""

import random

from stdnum import iban, luhn

_FIRST = ("maria", "tom", "aiko", "samir", "lena", "pablo", "nora", "ivan", "chloe", "kofi", "mei", "jonas")
_LAST = ("keller", "weber", "sato", "haddad", "novak", "ortiz", "lind", "petrov", "martin", "mensah", "chen", "berg")
_DOMAINS = ("gmail.com", "outlook.com", "yahoo.com", "proton.me")
VALUES_A_CUSTOMER = 4


def customers(count: int, seed: int) -> str:
    """A CSV file with an email address, a phone number, a card and an IBAN for each. The phones share an area code."""
    chance, rows = random.Random(seed), ["id,name,email,phone,card,iban,plan"]
    for number, line in enumerate(chance.sample(range(2_000_000, 5_000_000), count)):
        first, last = chance.choice(_FIRST), chance.choice(_LAST)
        card, account = f"4539{chance.randrange(10**11):011}", f"37040044{chance.randrange(10**10):010}"
        cells = (
            str(number + 1),
            f"{first.title()} {last.title()}",
            f"{first}.{last}{line % 100_000}@{chance.choice(_DOMAINS)}",
            f"(415) {line // 10_000}-{line % 10_000:04}",
            card + luhn.calc_check_digit(card),
            f"DE{iban.calc_check_digits('DE00' + account)}{account}",
            chance.choice(("free", "team", "business")),
        )
        rows.append(",".join(cells))
    return "\n".join(rows)


def signed_urls(count: int, seed: int) -> str:
    chance = random.Random(seed)
    return "\n".join(
        f"https://shop-exports.s3.amazonaws.com/{seed}/{number}.csv?X-Amz-Expires=900"
        f"&X-Amz-Signature={chance.randbytes(32).hex()}"
        for number in range(count)
    )
