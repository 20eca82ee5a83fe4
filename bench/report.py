"""Rows of results: printed as they come, and written as JSON and Markdown."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from bench.measure import Timing
from bench.plot import Curves, render_plot

HEADINGS = ("work", "figure", "p50, p99, peak memory", "against", "its p50, p99, peak memory", "ratio", "target", "")


@dataclass(frozen=True)
class Figure:
    label: str
    value: float
    unit: str
    timing: Timing | None = None

    def __str__(self) -> str:
        return f"{self.label} {rounded(self.value)} {self.unit}"

    @property
    def details(self) -> str:
        if self.timing is None:
            return ""
        parts = [f"p50 {rounded(self.timing.p50_ms)} ms", f"p99 {rounded(self.timing.p99_ms)} ms"]
        if self.timing.peak_mb is not None:
            parts.append(f"{rounded(self.timing.peak_mb)} MB")
        if self.timing.failed:
            parts.append(f"{self.timing.failed} failed")
        return ", ".join([*parts, f"n = {self.timing.succeeded:,}"])


def median(label: str, timing: Timing) -> Figure:
    return Figure(label, timing.p50_ms, "ms", timing)


def tail(label: str, timing: Timing) -> Figure:
    return Figure(f"{label} p99", timing.p99_ms, "ms", timing)


def rate(label: str, timing: Timing) -> Figure:
    return Figure(label, timing.rate, "a second", timing)


def rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


@dataclass(frozen=True)
class Row:
    work: str
    figure: Figure
    against: Figure | None
    ratio: float | None
    target: str
    met: bool | None  # None where the row only informs

    @property
    def cells(self) -> tuple[str, ...]:
        return (
            self.work,
            str(self.figure),
            self.figure.details,
            str(self.against or ""),
            self.against.details if self.against else "",
            "" if self.ratio is None else f"{rounded(self.ratio)}x",
            self.target,
            {True: "met", False: "MISSED", None: ""}[self.met],
        )


@dataclass
class Report:
    """A row with a target is missed if any of its requests failed, whatever its figure."""

    setting: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    curves: Curves = field(default_factory=dict)

    def faster(self, work: str, figure: Figure, against: Figure, times: float | None = None) -> None:
        """Compares two times, as `against` over `figure`. A net time that is not above zero gives no ratio."""
        ratio = against.value / figure.value
        target = "" if times is None else f"at least {times:,g}x faster"
        self._add(
            work, figure, against, ratio if ratio > 0 else None, target, None if times is None else ratio >= times
        )

    def compare(
        self, work: str, figure: Figure, against: Figure, bound: Literal["at least", "at most"], times: float
    ) -> None:
        """Compares as `figure` over `against`."""
        ratio = figure.value / against.value if against.value > 0 else math.nan
        met = ratio >= times if bound == "at least" else ratio <= times
        self._add(work, figure, against, None if math.isnan(ratio) else ratio, f"{bound} {times:,g}x", met)

    def inform(self, work: str, figure: Figure, against: Figure) -> None:
        self._add(work, figure, against, figure.value / against.value if against.value else None, "", None)

    def limit(self, work: str, figure: Figure, most: float) -> None:
        self._add(work, figure, None, None, f"at most {rounded(most)} {figure.unit}", figure.value <= most)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.json").write_text(json.dumps(asdict(self), indent=2) + "\n")
        lines = [f"- {name}: {value}" for name, value in self.setting.items()]
        lines += [f"- **{group} did not finish:** {error.splitlines()[0]}" for group, error in self.errors.items()]
        table = [HEADINGS, ("---",) * len(HEADINGS), *(row.cells for row in self.rows)]
        lines += ["", *(f"| {' | '.join(cells)} |" for cells in table)]
        (folder / "results.md").write_text("\n".join(lines) + "\n")
        if self.curves:
            (folder / "plan-time.svg").write_text(render_plot(self.curves))

    def _add(
        self, work: str, figure: Figure, against: Figure | None, ratio: float | None, target: str, met: bool | None
    ) -> None:
        if met and figure.timing and figure.timing.failed:
            met = False
        row = Row(work, figure, against, ratio, target, met)
        self.rows.append(row)
        verdict = ", ".join(cell for cell in row.cells[-3:] if cell)
        print(f"{work}: {verdict}")
        for side in filter(None, (figure, against)):
            print(f"    {side!s:<52} {side.details}".rstrip(), flush=True)
