"""pins.txt, which `make` and CI install from, against the ranges in pyproject.toml."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PINS = [Requirement(line) for line in (ROOT / "pins.txt").read_text().splitlines()]
PLATFORMS = [("linux", "x86_64"), ("darwin", "arm64"), ("darwin", "x86_64")]


def applying(requirements, system, machine):
    platform = {"sys_platform": system, "platform_machine": machine}
    return [each for each in requirements if not each.marker or each.marker.evaluate(platform)]


@pytest.mark.parametrize(("system", "machine"), PLATFORMS)
def test_each_dependency_is_pinned_within_its_range(system, machine):
    pinned = {
        canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in applying(PINS, system, machine)
    }
    declared = PROJECT["dependencies"] + [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
    for requirement in applying(map(Requirement, declared), system, machine):
        if (name := canonicalize_name(requirement.name)) not in ("coatcheck", "torch"):
            assert name in pinned and pinned[name] in requirement.specifier, f"{requirement}: run `make pins`"


def test_each_dependency_has_a_cap():
    operators = {line: {each.operator for each in Requirement(line).specifier} for line in PROJECT["dependencies"]}
    assert [line for line, found in operators.items() if found.isdisjoint({"<", "<=", "=="})] == []


def test_the_pins_name_no_registry():
    assert all(not pin.url and str(pin.specifier).startswith("==") for pin in PINS)
