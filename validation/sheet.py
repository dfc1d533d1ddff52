"""What a case found: its checks and its plot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BOTH_MISS = "**both miss**"


def figure(value: float) -> str:
    """Return a number to four digits, or a large one whole."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def scatter(values: ArrayLike) -> str:
    """Return one value, or the mean and standard deviation over seeds."""
    sample = np.atleast_1d(np.asarray(values, dtype=float))
    if sample.size == 1:
        return figure(sample[0])
    deviation = f"{sample.std(ddof=1):.2g}"
    return f"{figure(sample.mean())} ± {figure(float(deviation))} ({sample.size})"


@dataclass(frozen=True)
class Row:
    measure: str
    expected: str
    ours: str
    passes: bool | None
    """None for a figure that is only reported."""


@dataclass
class Panel:
    """One pair of axes."""

    x_label: str
    y_label: str
    log: str
    curves: list[tuple[ArrayLike, ArrayLike, str, str]] = field(default_factory=list)

    def add(self, x: ArrayLike, y: ArrayLike, style: str, label: str = "") -> None:
        """Add a curve, in one of matplotlib's format strings."""
        self.curves.append((x, y, style, label))

    def draw(self, axes: "Axes") -> None:
        for x, y, style, label in self.curves:
            axes.plot(x, y, style, label=label, markersize=4, linewidth=1.2)
        axes.set(xlabel=self.x_label, ylabel=self.y_label)
        for name in self.log:
            axes.set(**{f"{name}scale": "log"})
            axis = getattr(axes, f"{name}axis")
            low, high = axis.get_view_interval()
            # Under two decades, the powers of ten are too few to read a value by.
            steps = [1] if high > 100 * low else [1, 2, 5]
            ticks = np.outer(10.0 ** np.arange(-9, 9), steps).ravel()
            axis.set_ticks(ticks[(low <= ticks) & (ticks <= high)])
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
        axes.grid(alpha=0.3)
        if any(label for *_, label in self.curves):
            axes.legend(fontsize="small")


@dataclass
class Sheet:
    """A check takes one value, or one for each seed, and judges their mean.

    Some also take the value of `lammps` on the same scene. A target that both miss on the same side
    is out of the model's reach, so it is shown but not judged. `near` and `near_percent` then judge
    against LAMMPS instead, with the target's tolerance.
    """

    rows: list[Row] = field(default_factory=list)
    tables: list[list[Sequence[str]]] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)

    def within(self, measure: str, ours: ArrayLike, low: float, high: float) -> None:
        self._check(measure, f"{figure(low)} to {figure(high)}", ours, low, high)

    def near(
        self,
        measure: str,
        ours: ArrayLike,
        target: float,
        by: float,
        lammps: float | None = None,
    ) -> None:
        expected = f"{figure(target)} ± {figure(by)}"
        self._check(measure, expected, ours, target - by, target + by, lammps)
        if lammps is not None and self.rows[-1].passes is None:
            self.near(f"{measure}, against LAMMPS", ours, lammps, by)

    def near_percent(
        self,
        measure: str,
        ours: ArrayLike,
        target: float,
        percent: float,
        lammps: float | None = None,
    ) -> None:
        by, expected = abs(target) * percent / 100, f"{figure(target)} ± {percent}%"
        self._check(measure, expected, ours, target - by, target + by, lammps)
        if lammps is not None and self.rows[-1].passes is None:
            self.near_percent(f"{measure}, against LAMMPS", ours, lammps, percent)

    def at_most(self, measure: str, ours: ArrayLike, most: float) -> None:
        self._check(measure, f"at most {figure(most)}", ours, -np.inf, most)

    def at_least(
        self, measure: str, ours: ArrayLike, least: float, lammps: float | None = None
    ) -> None:
        self._check(measure, f"at least {figure(least)}", ours, least, np.inf, lammps)

    def equal(self, measure: str, ours: int, target: int) -> None:
        self._check(measure, figure(target), ours, target, target)

    def report(self, measure: str, ours: ArrayLike, expected: str = "") -> None:
        self.rows.append(Row(measure, expected, scatter(ours), None))

    def unmeasured(self, measure: str, expected: str = "") -> None:
        self.rows.append(Row(measure, expected, "not measured", None))

    def _check(
        self,
        measure: str,
        expected: str,
        ours: ArrayLike,
        low: float,
        high: float,
        lammps: float | None = None,
    ) -> None:
        mean = float(np.mean(np.asarray(ours, dtype=float)))
        passes: bool | None = low <= mean <= high
        if lammps is not None:
            expected += f"; LAMMPS has {figure(lammps)}"
            if (mean < low and lammps < low) or (mean > high and lammps > high):
                passes = None
                expected += f", and {BOTH_MISS}"
        self.rows.append(Row(measure, expected, scatter(ours), passes))

    def table(self, *heads: str) -> list[Sequence[str]]:
        """Start a table of further figures, to which the caller appends rows."""
        self.tables.append([heads])
        return self.tables[-1]

    def panel(self, x_label: str, y_label: str, log: str = "") -> Panel:
        """Start a plot. `log` names its logarithmic axes."""
        self.panels.append(Panel(x_label, y_label, log))
        return self.panels[-1]

    def misses(self) -> list[Row]:
        return [row for row in self.rows if row.passes is False]

    def markdown(self) -> str:
        verdict = {True: "yes", False: "**no**", None: ""}
        checks: list[Sequence[str]] = [("Measure", "Expected", "Ours", "Passes")]
        checks += [
            (r.measure, r.expected, r.ours, verdict[r.passes]) for r in self.rows
        ]

        def lines(table: list[Sequence[str]]) -> str:
            head, *body = (f"| {' | '.join(cells)} |" for cells in table)
            return "\n".join([head, "|---" * len(table[0]) + "|", *body])

        return "\n\n".join(map(lines, [checks, *self.tables]))

    def draw(self, path: Path) -> None:
        # Small runs draw nothing, so they do without matplotlib.
        from matplotlib.figure import Figure

        across = min(len(self.panels), 2)
        down = -(-len(self.panels) // across)
        page = Figure(figsize=(4.6 * across, 3.2 * down), layout="constrained")
        for number, panel in enumerate(self.panels, start=1):
            panel.draw(page.add_subplot(down, across, number))
        page.savefig(path, dpi=90, metadata={"Software": None})
