"""Rewrites the parts of docs/validation.md that stand between a pair of markers."""

import re
from collections.abc import Iterable

from .lab import ROOT
from .sheet import BOTH_MISS, Sheet

PAGE = ROOT / "docs/validation.md"
# How a block begins that has no figures, or those of an earlier solver. Running its case replaces it.
STALE = "**Not measured with the present solver.**"
LEAN = "--lean"


def block(name: str) -> re.Pattern[str]:
    return re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)


def replace(page: str, name: str, text: str) -> str:
    page, count = block(name).subn(lambda _: f"{text}\n", page, count=1)
    if count != 1:
        raise SystemExit(f"{PAGE} needs one <!-- {name} --> before an <!-- end -->")
    return page


def overview(page: str, names: Iterable[str]) -> str:
    """Return a table of how many of each case's checks pass, linked to its heading."""
    lines = ["| Case | Checks passed |", "|---|---|"]
    for name in names:
        if found := block(name).search(page):
            heading = re.findall(r"^### (.+)", page[: found.start()], re.MULTILINE)[-1]
            anchor = re.sub(r"[^a-z0-9 -]", "", heading.lower()).replace(" ", "-")
            passed, missed = (found[0].count(f"| {v} |") for v in ("yes", "**no**"))
            score = f"{passed} of {passed + missed}"
            if missed:
                score = f"**{score}**"
            if shared := found[0].count(BOTH_MISS):
                score += f"; misses {shared} more, as LAMMPS does"
            if LEAN in found[0]:
                score += " (lean run)"
            if found[0].startswith(STALE):
                score = "not measured"
            lines.append(f"| [{heading}](#{anchor}) | {score} |")
    return "\n".join(lines)


def publish(name: str, sheet: Sheet, names: Iterable[str], lean: bool) -> None:
    """Put a case's sheet on the page, and bring the overview of all `names` up to date."""
    picture = f"images/validation/{name}.png"
    sheet.draw(PAGE.parent / picture)
    parts = [
        f"`scripts/validate-physics {f'{LEAN} ' * lean}{name}`",
        sheet.markdown(),
        f"![{name}]({picture})",
    ]
    page = replace(PAGE.read_text("utf-8"), name, "\n\n".join(parts))
    PAGE.write_text(replace(page, "overview", overview(page, names)), "utf-8")
