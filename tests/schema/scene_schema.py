"""The schema, its validator, and which of its rules governs each value of a scene."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match
from scene_reader import command

Rule = dict[str, Any]
Steps = tuple[str | int, ...]

SCHEMA: Rule = json.loads(subprocess.check_output([command(), "schema"]))
VALIDATOR = Draft7Validator(SCHEMA)


def objection(value: Any, rule: Rule = SCHEMA) -> str | None:
    """Return why a value is not valid, if it is not."""
    error = best_match(VALIDATOR.evolve(schema=rule).iter_errors(value))
    return None if error is None else f"{error.json_path}: {error.message}"


def target(rule: Rule) -> Rule:
    """Return the definition that a rule refers to, or else the rule."""
    # Draft-07 ignores a description beside a reference, so such a one is wrapped.
    if "anyOf" in rule:
        (rule,) = rule["anyOf"]
    if "$ref" not in rule:
        return rule
    return target(SCHEMA["definitions"][rule["$ref"].removeprefix("#/definitions/")])


def forms(rule: Rule) -> list[Rule]:
    """Return the alternatives that a rule allows."""
    rule = target(rule)
    return [target(form) for form in rule.get("oneOf", [rule])]


def words(rule: Rule) -> set[str]:
    """Return the words of a rule, which are none if it takes any text."""
    return set(rule.get("enum", [rule["const"]] if "const" in rule else []))


def tables(node: Any = SCHEMA, pointer: str = "#") -> Iterator[tuple[str, Rule]]:
    """Yield every rule that names the keys of a table, and where it is."""
    if isinstance(node, dict) and "properties" in node:
        yield pointer, node
    if isinstance(node, dict | list):
        for step, inner in node.items() if isinstance(node, dict) else enumerate(node):
            yield from tables(inner, f"{pointer}/{step}")


@dataclass(frozen=True)
class Site:
    """One value of a valid scene."""

    steps: Steps
    value: Any
    rule: Rule
    form: Rule
    """The alternative of the rule that the value takes."""
    parent: "Site | None"


def sites(
    value: Any, rule: Rule = SCHEMA, steps: Steps = (), parent: Site | None = None
) -> Iterator[Site]:
    """Yield a valid value and all values within it."""
    choices = forms(rule)
    (form,) = (f for f in choices if len(choices) == 1 or not objection(value, f))
    site = Site(steps, value, rule, form, parent)
    yield site
    if isinstance(value, dict):
        for key, inner in value.items():
            own = form.get("properties", {}).get(key, form["additionalProperties"])
            yield from sites(inner, own, (*steps, key), site)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from sites(inner, form["items"], (*steps, index), site)
