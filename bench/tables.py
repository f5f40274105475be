"""Made-up tool results that hold many secrets."""

import random

_FIRST = ("maria", "tom", "aiko", "samir", "lena", "pablo", "nora", "ivan", "chloe", "kofi", "mei", "jonas")
_LAST = ("keller", "weber", "sato", "haddad", "novak", "ortiz", "lind", "petrov", "martin", "mensah", "chen", "berg")
_DOMAINS = ("gmail.com", "outlook.com", "yahoo.com", "proton.me")
VALUES_A_CUSTOMER = 2


def customers(count: int, seed: int) -> str:
    """A CSV file with an email address and a phone number for each. The numbers share an area code."""
    chance, rows = random.Random(seed), ["id,name,email,phone,plan"]
    for number, line in enumerate(chance.sample(range(2_000_000, 5_000_000), count), 1):
        first, last = chance.choice(_FIRST), chance.choice(_LAST)
        email = f"{first}.{last}{line % 100_000}@{chance.choice(_DOMAINS)}"
        phone = f"+1 415 {line // 10_000} {line % 10_000:04}"
        rows.append(f"{number},{first.title()} {last.title()},{email},{phone},{chance.choice(('free', 'team'))}")
    return "\n".join(rows)


def signed_urls(count: int, seed: int) -> str:
    chance = random.Random(seed)
    return "\n".join(
        f"https://shop-exports.s3.amazonaws.com/{seed}/{number}.csv?X-Amz-Expires=900"
        f"&X-Amz-Signature={chance.randbytes(32).hex()}"
        for number in range(count)
    )
