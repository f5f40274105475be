"""Made-up secrets, assembled at run time so that scanners stay quiet."""

import random
import string

AWKWARD = "tr0ub'4dor " + '$x&"Zq'
PLAIN = "-".join(["walrus", "Fennel", "5290"])


def random_text(seed, length=36):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def github_token(seed):
    return "ghp" + "_" + random_text(seed)
