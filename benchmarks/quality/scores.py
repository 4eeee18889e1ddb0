"""What each arm found of the known flaws, and how much of what it said holds."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from ..harness.result import table
from .arms import outcome_of
from .cases import Work
from .judging import Rulings

SERIOUS = "critical", "high", "medium"
POOLED = "plain, pooled"
COLUMNS = [
    "Auditor",
    "Known flaws found",
    "Highs",
    "Found and rated medium or more",
    "Valid findings",
    "Of medium or more",
    "Lanes",
    "Characters read",
    "Written",
]


@dataclass
class Score:
    found: set[tuple[str, int]] = field(default_factory=set)
    found_serious: set[tuple[str, int]] = field(default_factory=set)
    """Those that it rated medium or more, since a reader may stop there."""
    cases: set[str] = field(default_factory=set)
    reported: int = 0
    valid: int = 0
    serious: int = 0
    serious_valid: int = 0
    read: int = 0
    written: int = 0
    lanes: int = 0


def scores(work: Work, comparison: str) -> dict[str, Score]:
    """By arm. The arms whose names begin with `plain` are also pooled."""
    by_arm = defaultdict(Score)
    for file in sorted((work.folder / "keys" / comparison).glob("*.json")):
        name, key = file.stem, json.loads(file.read_bytes())
        rulings = Rulings.model_validate_json((work.folder / "judging" / comparison / file.name).read_bytes()).rulings
        if sorted(ruling.finding for ruling in rulings) != list(range(1, len(key) + 1)):
            raise SystemExit(f"The judge of {name} must rule once on each of its {len(key)} findings.")
        for arm in sorted({entry["arm"] for entry in key}):
            own, outcome = [r for r in rulings if key[r.finding - 1]["arm"] == arm], outcome_of(work, arm, name)
            serious = [ruling for ruling in own if key[ruling.finding - 1]["severity"] in SERIOUS]
            for score in (by_arm[arm], *([by_arm[POOLED]] if arm.startswith("plain") else [])):
                score.cases.add(name)
                score.found |= {(name, label) for ruling in own for label in ruling.labels}
                score.found_serious |= {(name, label) for ruling in serious for label in ruling.labels}
                score.reported += len(own)
                score.serious += len(serious)
                score.valid += sum(ruling.holds for ruling in own)
                score.serious_valid += sum(ruling.holds for ruling in serious)
                score.read += outcome.read
                score.written += outcome.written
                score.lanes += outcome.lanes
    return dict(sorted(by_arm.items(), key=lambda item: (item[0] == POOLED, item[0])))


def tables(work: Work, by_arm: dict[str, Score]) -> str:
    names = sorted({name for score in by_arm.values() for name in score.cases})
    labels = {(name, n): label for name in names for n, label in enumerate(work.labels(name), 1)}
    highs = {flaw for flaw, label in labels.items() if label.severity == "high"}

    def share(found, among, cases):
        return f"{len(found & among)} of {sum(name in cases for name, _ in among)}"

    totals = table(
        COLUMNS,
        (
            [
                arm,
                share(score.found, set(labels), score.cases),
                share(score.found, highs, score.cases),
                len(score.found_serious),
                f"{score.valid:,} of {score.reported:,}",
                f"{score.serious_valid} of {score.serious} ({score.serious_valid / max(1, score.serious):.0%})",
                score.lanes,
                f"{score.read:,}",
                f"{score.written:,}",
            ]
            for arm, score in by_arm.items()
        ),
    )
    by_case = table(
        ["Case", "Known", *by_arm],
        (
            [name, len(work.labels(name))]
            + [sum(at == name for at, _ in s.found) if name in s.cases else "" for s in by_arm.values()]
            for name in names
        ),
    )
    plain = by_arm.get(POOLED, Score()).found & highs
    lost = [
        f"{arm} missed {sum(name in score.cases for name, _ in plain - score.found)} highs that some plain run found."
        for arm, score in by_arm.items()
        if not arm.startswith("plain")
    ]
    return "\n\n".join([totals, by_case, *lost])
