"""Which letters follow each other in English words and identifiers. Each row is a letter and its followers."""

import re
from itertools import pairwise

# All but the rarest pairs.
_POSSIBLE = (
    "abcdfgiklmnprstuvwxyz babcdeijlmoprstuy cacehiklmorstuy dabdefgilmnorstuvy eabcdefghiklmnopqrstuvwxyz "
    "faefilorstuy gaeghilmnorstuy haeilmnorstuy iabcdefgklmnopqrstvxz jaeosu kaeilnsuy labcdefiklmopstuvy "
    "mabdeilmnopsuy nabcdefgiklmnoprstuvy oabcdefghiklmnoprstuvwxy padehiloprstuwy qlu rabcdefgiklmnoprstuvwy "
    "sacdefhiklmnopqstuwy tabcdefhilmoprstuwy uabcdefgilmnoprstx vaeio wadehilnors xaceipt yaceilmnopst zaeio"
)
_RARE_PAIR = re.compile("|".join(f"{row[0]}(?=[^{row[1:]}])" for row in _POSSIBLE.split()))
# Nine in ten of the pairs in identifiers, three in ten of all.
_FREQUENT = (
    b"abcdgilmnprstuy baeilou caehiklortu dadeiosu eacdefglmnprstvxy faefiloru geins haeio iabcdefglmnoprstvz kes "
    b"ladeilostuy maeiops nacdefginostuv obcdfklmnoprstuvw paeiloprtu qu racdegimnorstuy sacehiopstuy tacehilorstuy "
    b"ubeilmnprst vaei waeior xpt yp ze"
)
_FREQUENT_PAIRS = frozenset(
    tuple(spelled(bytes([row[0], follower])))
    for row in _FREQUENT.split()
    for follower in row[1:]
    for spelled in (bytes.lower, bytes.title, bytes.upper)
)


def rare_pairs(letters: str) -> int:
    return len(_RARE_PAIR.findall(letters.lower()))


def frequent_pairs(text: bytes) -> int:
    """In lower case, in capitals or at the start of a capitalised word."""
    return sum(map(_FREQUENT_PAIRS.__contains__, pairwise(text)))
