"""Scripted councils with the texture of real ones."""

from datetime import date, timedelta

from decision_council.models.seam import ModelError
from tests.fakes import KEEP, RAISE, Council, lens_of, shown

QUESTION = "Should we raise Pro from $29 to $49? We have 1200 subscribers, and I would love to."
TIER = "Add a $49 tier above Pro"
SEATS = {
    "Contrarian": (KEEP, 62, "Hold the price until you know why last quarter's leavers left."),
    "First Principles": ("other", 58, "Charge by seat, since the value grows with the size of the team."),
    "Expansionist": (RAISE, 81, "Raise it, and spend the margin on the features larger teams ask for."),
    "Outsider": (TIER, 55, "Add a dearer tier, so nobody pays more for the same thing."),
}
USUAL = (RAISE, 74, "Raise it for new customers first.")
ARGUMENT = (
    "The price has not moved since launch, while the product has. What matters is how many subscribers "
    "would leave, and nobody has measured that.\n\nNew customers give that evidence at no risk to the base."
)
REASONING, DRAFT = "Private working of the chair.", "A draft that must never be shown."


def given(name, value, unit=""):
    return {"name": name, "value": value, "unit": unit, "origin": "given", "quote": str(value)}


PROGRAM = {
    "inputs": [
        given("subscribers", 1200),
        given("old_price", 29, "$"),
        given("new_price", 49, "$"),
        {"name": "churn", "label": "Share who leave", "value": 0.15, "low": 0.05, "high": 0.45, "unit": "%"},
    ],
    "code": "raised = subscribers * (1 - churn) * new_price\nkept = subscribers * old_price",
    "figures": [{"name": "raised", "unit": "$"}, {"name": "kept", "unit": "$"}],
    "outcomes": [{"option": RAISE, "figure": "raised"}, {"option": KEEP, "figure": "kept"}],
}
FIGURES = {
    "frame": {"figures_matter": True},
    "work": {"scripts": [{"purpose": "Revenue today", "code": "print(1200 * 29)"}]},
    "model": PROGRAM,
    "chair": {"recommendation": "Monthly revenue rises from {kept} to {raised}."},
    "revise": {"recommendation": "Monthly revenue rises from {kept} to {raised}."},
}
"""For `pricing`, to turn the workbench on."""


def ruling():
    soon, later = (str(date.today() + timedelta(days)) for days in (45, 120))
    return {
        "assessment": REASONING,
        "agreements": [
            {
                "point": "Nobody has measured how subscribers respond to price.",
                "seats": ["contrarian", "executor"],
            }
        ],
        "clashes": [
            {
                "sides": [
                    {
                        "point": "Teams have built their work around Pro and will stay.",
                        "seats": ["executor"],
                    },
                    {
                        "point": "Solo users are the base, and they have cheaper choices.",
                        "seats": ["contrarian"],
                    },
                ],
                "crux": "What share of subscribers use Pro alone.",
            }
        ],
        "dissent": "The Contrarian would wait for exit interviews, because a rise is hard to take back.",
        "blind_spots": [
            {
                "point": "Annual plans renew late, which hides churn for months.",
                "origin": "reviewers",
                "reviewers": 3,
            }
        ],
        "choice": RAISE,
        "runner_up": TIER,
        "bottom_line": "Raise Pro to $49 for new customers now, "
        "and move existing subscribers only once sign-ups have held.",
        "recommendation": "Revenue rises even if some subscribers leave. "
        "Start with new customers, where a mistake costs little.\n\nThen give existing subscribers notice, and "
        "let them lock in the old price by paying for a year.",
        "first_step": "Show $49 to some new visitors this week, and compare trial starts.",
        "pre_mortem": "Solo users leave quietly at renewal. A rival courts them, and word of mouth dries up.",
        "tripwires": [
            {
                "signal": "Trial starts fall sharply",
                "date": soon,
                "action": "Return to $29.",
            },
            {
                "signal": "Many moved subscribers cancel",
                "date": later,
                "action": "Stop the move and offer a solo plan.",
            },
        ],
        "outside_facts": [{"claim": "The nearest rival charges more.", "topic": "rivals", "key": False}],
        "door": "two-way",
        "confidence_reason": "The margin for error is wide, and the first step is cheap.",
        "confidence": "high",
    }


def author(prompt):
    """A rebuttal's packet names no lens, and shows the advisor's own answer first."""
    found = {
        prompt.find(said[2]): lens for lens, said in (SEATS | {None: USUAL}).items() if said[2] in prompt
    }
    return found[min(found)]


def pricing(failing=(), **changes):
    """`failing` names roles or lenses whose calls fail; `changes` are fields by role."""

    def script(role, prompt, schema):
        lens = lens_of(prompt) if role != "rebut" else author(prompt)
        if role in failing or (role == "answer" and lens in failing):
            return ModelError("context", "The prompt does not fit this model.")
        choice, confidence, position = SEATS.get(lens, USUAL)
        vote = {"choice": choice, "confidence": confidence, "position": position}
        moved = {"choice": RAISE, "stance": "update", "confidence": 66} if lens == "Outsider" else {}
        letters = sorted(shown(prompt))
        usual = {
            "frame": {"decision": "What should the Pro plan cost next year?", "options": [RAISE, KEEP, TIER]},
            "answer": vote
            | {"argument": ARGUMENT, "weakest_assumption": "That new and old customers behave alike."},
            "review": {
                "ranking": sorted(letters, key=lambda x: letters.index(x) + shown(prompt).index(x) * 0.6),
                "all_missed": "Annual renewals.",
            },
            "rebut": vote | {"reason": "The critiques were weighed."} | moved,
            "red_team": {
                "case_against": "New visitors say little about loyal subscribers.",
                "severity": "serious",
            },
            "chair": ruling(),
            "revise": ruling() | {"response": "A tripwire now watches the subscribers who are moved."},
        }
        return usual.get(role, {}) | changes.get(role, {})

    return script


def council(script=None, question=QUESTION, **settings):
    return Council(script or pricing(), question, **settings)
