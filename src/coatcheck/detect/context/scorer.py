"""The one judge of candidates: it adds up the weights of their features."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from coatcheck.detect.context.candidates import Candidate
from coatcheck.detect.context.doubts import doubts_about
from coatcheck.detect.context.features import form_of, surroundings_of

_TABLES = tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))
THRESHOLD: int = _TABLES.pop("threshold")
WEIGHTS: dict[str, int] = {f"{group}.{name}": each for group, table in _TABLES.items() for name, each in table.items()}
_BEST_FORM = max(_TABLES["value"].values())


@dataclass(frozen=True, slots=True)
class Verdict:
    """Why a candidate was taken or passed over. It holds neither the value nor the name, which may be a password."""

    start: int
    end: int
    rule: str
    evidence: dict[str, int]

    @property
    def score(self) -> int:
        return sum(self.evidence.values())

    @property
    def is_secret(self) -> bool:
        return self.score >= THRESHOLD


def weigh(candidate: Candidate, text: bytes) -> Verdict:
    form = form_of(candidate)
    features = [*surroundings_of(candidate), f"value.{form}", *doubts_about(candidate, form, text)]
    evidence = {name: WEIGHTS[name] for name in features}
    return Verdict(candidate.value.start, candidate.value.end, candidate.rule, evidence)


def is_secret(candidate: Candidate, text: bytes) -> bool:
    """What `weigh` finds, but sooner: doubts only subtract, so it stops once the threshold is out of reach."""
    score = sum(WEIGHTS[name] for name in surroundings_of(candidate))
    if score + _BEST_FORM < THRESHOLD:
        return False
    form = form_of(candidate)
    score += WEIGHTS[f"value.{form}"]
    doubts = doubts_about(candidate, form, text)
    while score >= THRESHOLD and (doubt := next(doubts, None)):
        score += WEIGHTS[doubt]
    return score >= THRESHOLD
