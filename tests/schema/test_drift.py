"""The reader treats each key as its declaration, and so the schema, says.

These tests change one value at a time in the samples, and ask the reader and the schema about it.
The samples must use every key, so a new key fails here until `scene_samples.py` has it.
"""

import re
import tomllib
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from unittest import TestCase

from scene_reader import refusal, resolved, to_toml
from scene_samples import SAMPLES
from scene_schema import Rule, Site, forms, objection, sites, tables, words

ABSENT = object()
BEYOND = {"minimum": -1e-6, "exclusiveMinimum": 0, "maximum": 1e-6}


@dataclass(frozen=True)
class Use:
    """A site in one of the samples."""

    scene: dict[str, Any]
    site: Site

    def changed(self, value: Any, *inner: str) -> dict[str, Any]:
        """Return the scene with another value here, or under a key of the table here."""
        scene = deepcopy(self.scene)
        *outer, last = self.site.steps + inner
        holder: Any = scene
        for step in outer:
            holder = holder[step]
        if value is ABSENT:
            del holder[last]
        else:
            holder[last] = value
        return scene

    def complaint(self, value: Any, *inner: str) -> str:
        """Return what the reader says against that change."""
        return refusal(to_toml(self.changed(value, *inner))) or ""


def distinct(kind: Any, identity: Callable[[Site], Hashable]) -> list[Use]:
    """Return one use of each identity among the values of a Python type."""
    found: dict[Hashable, Use] = {}
    for use in USES:
        if isinstance(use.site.value, kind):
            found.setdefault(identity(use.site), use)
    return list(found.values())


def by_rule(site: Site) -> Hashable:
    """Tell apart the rules of the schema."""
    return id(site.rule)


def by_place(site: Site) -> Hashable:
    """Tell apart the places of a shared definition too, since other code may read each."""
    return id(site.rule), id(site.form)


def listed(complaint: str, what: str) -> set[str]:
    """Return the names that a complaint offers."""
    found = re.search(f"The {what} are: (.*)", complaint)
    return set(found[1].split(", ")) if found else set()


def type_words(rule: Rule) -> set[str]:
    """Return the words that choose among the forms of a table."""
    typed = (form["properties"]["type"] for form in forms(rule) if "properties" in form)
    return set().union(*map(words, typed))


SCENES = [tomllib.loads(sample) for sample in SAMPLES]
USES = [Use(s, site) for s in SCENES if not objection(s) for site in sites(s)]


class Drift(TestCase):
    """Each test names the place in a sample at which the two disagree."""

    def test_both_accept_the_samples(self) -> None:
        for text, scene in zip(SAMPLES, SCENES, strict=True):
            with self.subTest(text):
                self.assertIsNone(refusal(to_toml(scene)))
                self.assertIsNone(objection(scene))

    def test_the_samples_use_every_key_of_the_schema(self) -> None:
        used = {id(use.site.rule) for use in USES}
        unused = [
            f"{pointer}: {key}"
            for pointer, table in tables()
            for key, rule in table["properties"].items()
            if id(rule) not in used
        ]
        self.assertEqual(unused, [])

    def test_each_table_has_the_same_keys(self) -> None:
        for use in distinct(dict, by_place):
            with self.subTest(use.site.steps):
                ours = set(use.site.form.get("properties", []))
                theirs = listed(use.complaint(1, "stray"), "keys here")
                # The reader lists the keys of all joints before it looks at the type.
                for key in theirs - ours:
                    if f"joint has no {key}\n" in use.complaint(1, key):
                        theirs.remove(key)
                self.assertEqual(ours, theirs)

    def test_each_choice_has_the_same_words(self) -> None:
        for use in distinct(str, by_rule):
            site = use.site
            with self.subTest(site.steps):
                ours = words(site.form)
                if site.steps[-1] == "type" and site.parent:
                    ours = type_words(site.parent.rule)
                self.assertEqual(ours, listed(use.complaint("stray"), "choices"))

    def test_the_reader_needs_what_the_schema_requires(self) -> None:
        for use in distinct(dict, lambda site: id(site.form)):
            for key in use.site.form.get("required", []):
                with self.subTest((*use.site.steps, key)):
                    self.assertIn(key, use.complaint(ABSENT, key))

    def test_the_reader_refuses_what_is_out_of_range(self) -> None:
        for use in distinct(int | float, by_rule):
            form = use.site.form
            for bound in BEYOND.keys() & form.keys():
                with self.subTest((*use.site.steps, bound)):
                    step = BEYOND[bound] * (1e6 if form["type"] == "integer" else 1)
                    self.assertNotEqual(use.complaint(form[bound] + step), "")

    def test_the_defaults_are_those_that_a_run_records(self) -> None:
        compared = set()
        for scene in SCENES:
            # No step is needed, and so no problem can be saved.
            brief = scene | {"duration": 0, "output": {}}
            given = {site.steps for site in sites(brief)}
            recorded = resolved(to_toml(brief))
            self.assertIsNone(objection(recorded))
            for site in sites(recorded):
                if site.steps not in given and "default" in site.rule:
                    self.assertEqual(site.rule["default"], site.value, site.steps)
                    compared.add(site.steps[-1])
        self.assertLessEqual({"gravity", "kappa", "seed", "report"}, compared)

    def test_the_schema_refuses_a_stray_key_in_any_table(self) -> None:
        for use in distinct(dict, by_place):
            with self.subTest(use.site.steps):
                value = use.site.value | {"stray": 1}
                self.assertIsNotNone(objection(value, use.site.rule))

    def test_the_schema_refuses_a_wrong_type_for_any_key(self) -> None:
        for use in distinct(object, by_rule):
            with self.subTest(use.site.steps):
                wrong = "true" if isinstance(use.site.value, bool) else True
                self.assertIsNotNone(objection(wrong, use.site.rule))
