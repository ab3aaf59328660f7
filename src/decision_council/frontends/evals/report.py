"""Findings as Markdown, and as one self-contained page with a plot."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from decision_council.errors import StorageError
from decision_council.frontends.evals.measures import Arm, Findings
from decision_council.frontends.evals.stats import FEW_FAMILIES, Interval
from decision_council.protocol.text import dollars, visible

NAME = "council-eval"
_LABELS = {
    "plain": "One answer",
    "briefed": "One answer to the brief",
    "all-lenses": "One call, every lens",
    "majority": "Majority, equal tokens",
    "vote": "Advisors' vote",
    "council": "Council",
}
_HEADLINES = {
    "better": "The council did better than a majority of plain answers at equal tokens",
    "worse": "The council did worse than a majority of plain answers at equal tokens",
    "inconclusive": "Inconclusive: this does not tell the council from a majority of plain answers at equal tokens",
}


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    rows: list[list[str]]
    """The first is the header."""


def _points(gap: Interval | None) -> str:
    return f"{gap.mean * 100:+.1f} ({gap.low * 100:+.1f} to {gap.high * 100:+.1f})" if gap else "–"


def _headline(found: Findings) -> str:
    if not found.finished:
        return "No item finished every arm, so there is nothing to report."
    if not found.primary:
        return "The majority arm was left out, so the primary comparison was not made."
    return (
        f"{_HEADLINES[found.primary.finding]}. Difference in accuracy, in points: {_points(found.primary)}."
    )


def _notes(found: Findings) -> list[str]:
    notes = [
        f"Model {found.model}, {found.depth} depth. Items: {found.finished} ({found.source}, seed {found.seed}). "
        f"Families: {found.families}. Variants: {', '.join(found.variants)}. Ranges are 95% intervals."
    ]
    if found.stopped:
        covered = f"Stopped early: this covers the {found.finished} of {found.planned} items that finished every arm."
        notes.insert(0, f"{covered} {found.stopped}")
    if 0 < found.families < FEW_FAMILIES:
        notes.append(f"With fewer than {FEW_FAMILIES} families, only a very large difference could show.")
    tokens = {arm.arm: arm.tokens for arm in found.arms}
    if "majority" in tokens and abs(tokens["majority"] - tokens["council"]) > tokens["council"] / 5:
        notes.append(
            "The majority's tokens are more than a fifth away from the council's: the match is poor."
        )
    if any(trial.tokens_estimated for trial in found.trials):
        notes.append("The server left out token counts, so they are estimated from the length of the text.")
    return notes


def _sway(arm: Arm) -> dict[str, str]:
    beyond = {f"Extra flips: {variant}": flips.beyond_rerun for variant, flips in arm.flips.items()}
    return {title: _points(gap) for title, gap in {"Pull of the leaning": arm.pull, **beyond}.items() if gap}


def _sections(found: Findings) -> list[Section]:
    def section(title: str, note: str, cells: list[dict[str, str]]) -> list[Section]:
        rows = [[_LABELS[arm.arm], *row.values()] for arm, row in zip(found.arms, cells, strict=True)]
        return [Section(title, note, [["Arm", *cells[0]], *rows])] if cells and cells[0] else []

    chair = found.overrides
    return [
        *section(
            "Accuracy",
            "Only the comparison with the majority was fixed beforehand; the others are leads, not findings. "
            "No answer (a tie, an unusable reply or none of the options) counts as wrong. Where the chair "
            f"overruled the advisors' vote, {chair.helped} helped, {chair.hurt} hurt and {chair.neither} did neither.",
            [
                {
                    "Right": f"{arm.accuracy.mean:.0%} ({arm.accuracy.low:.0%} to {arm.accuracy.high:.0%})",
                    "Council's gain, points": _points(arm.council_gain),
                    "No answer": f"{arm.no_answer} of {found.finished * len(found.variants)}",
                }
                for arm in found.arms
            ],
        ),
        *section(
            "Accuracy by variant",
            "The rerun repeats the neutral question, and is left out of the accuracy above.",
            [
                {name: f"{share:.0%}" for name, share in arm.by_variant.items() if arm.flips}
                for arm in found.arms
            ],
        ),
        *section(
            "Flips",
            "How often the choice differs from the neutral question's. The rerun's rate is noise alone.",
            [{name: f"{flips.rate:.0%}" for name, flips in arm.flips.items()} for arm in found.arms],
        ),
        *section(
            "Sway, in points",
            "Pull is the accuracy lost when the asker leans the wrong way instead of the right way. "
            "Extra flips are those beyond the rerun's.",
            [_sway(arm) for arm in found.arms],
        ),
        *section(
            "Spent on one question",
            "Averages. Seconds are summed over calls, even those made at once. Work that arms share counts in each.",
            [
                {
                    "Calls": f"{arm.calls:.1f}",
                    "Tokens": f"{arm.tokens:,.0f}",
                    "Seconds": f"{arm.seconds:,.1f}",
                    "Cost": dollars(arm.cost),
                }
                for arm in found.arms
            ],
        ),
    ]


def _inert(text: str) -> str:
    """Notes quote the names of models and files, and providers' messages."""
    return re.sub(r"[\\`*_\[\]<>&|~]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(visible(text).split()))


def markdown(found: Findings) -> str:
    blocks = ["# Council evaluation", f"**{_headline(found)}**", *map(_inert, _notes(found))]
    for section in _sections(found):
        header, *rows = section.rows
        table = "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
        blocks += [f"## {section.title}", table, section.note]
    return "\n\n".join(blocks) + "\n"


def html(found: Findings) -> str:
    from jinja2 import Environment, StrictUndefined

    gains = [(_LABELS[arm.arm], arm.council_gain, arm.arm == "majority") for arm in found.arms]
    widest = max((max(-gain.low, gain.high) for _, gain, _ in gains if gain), default=1)
    page = files("decision_council.frontends.evals").joinpath("report.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        .from_string(page)
        .render(
            headline=_headline(found),
            notes=map(visible, _notes(found)),
            sections=_sections(found),
            gains=sorted((row for row in gains if row[1]), key=lambda row: not row[2]),
            span=next(span for span in (0.1, 0.2, 0.5, 1) if widest <= span),
            points=_points,
        )
    )


def save(found: Findings, folder: Path) -> list[Path]:
    texts = {"md": markdown(found), "html": html(found), "json": found.model_dump_json(indent=2)}
    paths = {folder / f"{NAME}.{suffix}": text for suffix, text in texts.items()}
    try:
        for path, text in paths.items():
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise StorageError(f"The report cannot be written: {error}. The calls are kept.") from None
    return list(paths)
