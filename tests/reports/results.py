"""A finished result with every part filled, built without running a council."""

from datetime import UTC, datetime

from decision_council.engine.result import Result

COUNTER, SIGN, DECLINE = "Counter with a smaller launch", "Sign as offered", "Decline"
SCRIPT = "rows = sql('select month, sum(bags) as bags from orders group by 1')\nprint(max(r['bags'] for r in rows))"
CODE = """margin = price * (1 - deduction) - bean_cost * (1 + bean_rise) - 1.5
signed = 24 * bags * margin - 115000
countered = 24 * 3000 * margin - 10000
declined = 0"""
MADE = {"model": "large", "capture": "verified", "isolation": "separate"}
FINDING = {
    "claim": "The present roaster already peaks at 6,100 bags a month.",
    "evidence": "The busiest month in the orders has 6,100 bags.",
    "changes": "A launch of 3,000 bags needs an extra shift in December.",
    "script": 1,
}


def _answer(seat, letter, choice):
    return MADE | {
        "call": f"answer:{seat}",
        "seat": seat,
        "name": seat.title(),
        "letter": letter,
        "questions": [],
        "argument": "Cash runs out before the chain pays.",
        "findings": [FINDING],
        "work": [{"purpose": "Find the busiest month", "code": SCRIPT, "output": "6100"}],
        "line_notes": [],
        "position": f"{choice}.",
        "choice": choice,
        "rest_ranked": [],
        "confidence": 70,
        "weakest_assumption": "That orders arrive as forecast.",
        "would_change_mind": None,
        "removed": [],
        "rebuttal": None,
    }


MODEL = {
    "inputs": [
        {
            "name": "price",
            "label": "Price a bag",
            "value": 7.4,
            "unit": "$",
            "origin": "given",
            "quote": "7.40 a bag",
        },
        {
            "name": "bean_rise",
            "label": "Rise in bean prices",
            "value": 0.1,
            "low": -0.05,
            "high": 0.3,
            "unit": "%",
        },
        {"name": "bags", "label": "Bags sold", "value": 7000, "low": 4000, "high": 9000, "unit": "a month"},
    ],
    "code": CODE,
    "figures": [
        {"name": "signed", "label": "Gain as offered", "unit": "$", "value": 43928},
        {"name": "countered", "label": "Gain from the smaller launch", "unit": "$", "value": 58112},
        {"name": "declined", "label": "Gain from declining", "unit": "$", "value": 0},
    ],
    "tables": [
        {
            "name": "cash",
            "rows": [[{"text": "Day"}, {"text": "Cash"}], [{"value": 90}, {"value": -143100, "unit": "$"}]],
        }
    ],
    "outcomes": [
        {"option": SIGN, "figure": "signed"},
        {"option": COUNTER, "figure": "countered"},
        {"option": DECLINE, "figure": "declined"},
    ],
    "winner": COUNTER,
    "draws": 2000,
    "chances": [
        {"option": SIGN, "share": 0.27, "low": -96000, "median": 31000, "high": 158000},
        {"option": COUNTER, "share": 0.7, "low": -900, "median": 58000, "high": 102000},
        {"option": DECLINE, "share": 0.03, "low": 0, "median": 0, "high": 0},
    ],
    "drivers": [
        {
            "name": "bean_rise",
            "lead_at_low": -44900,
            "lead_at_high": 92900,
            "flips_at": 0.064,
            "flips_to": SIGN,
        },
        {"name": "bags", "lead_at_low": 58112, "lead_at_high": -31200, "flips_at": 7625, "flips_to": SIGN},
    ],
}
VERDICT = {
    "choice": COUNTER,
    "runner_up": DECLINE,
    "bottom_line": "Do not sign these terms. Offer a launch of 3,000 bags a month instead, and send it by Friday.",
    "confidence": "high",
    "chair_confidence": "high",
    "confidence_reason": "The shortfall follows from your own figures, though the chain may refuse to move",
    "door": "two-way",
    "recommendation": "The plain text of the argument.",
    "why": [
        {
            "text": "The contract earns money over two years, but you would not last long enough to collect it. You "
            "pay for beans 105 days before the chain pays you, and the roaster and the listing fee take $115,000 "
            "of your $160,000 on the first day. Four batches go out before any money comes back, and each one "
            "costs $50,400 to make."
        },
        {
            "rows": [
                ["Terms", "Paid up front", "Lowest cash", "If paid a month late"],
                ["As offered", "$115,000", "−$143,100", "−$193,500"],
                ["Paid in 30 days", "$115,000", "−$42,300", "−$92,700"],
                ["3,000 bags, no new roaster", "$30,000", "$67,300", "$50,500"],
            ]
        },
        {
            "text": "Only the smaller launch keeps you above zero. Your present profit does not close the gap: three "
            "months of it still leave the offered deal $105,000 short. A smaller launch also shows you what the "
            "chain really orders, and what it really deducts, before you buy a machine to serve it."
        },
        {
            "text": "**Faster payment is not enough.** Even paid in 30 days you run dry, unless you also avoid most of "
            "the spending up front.\n\n**A fixed price is a bet on coffee.** You would buy $885,600 of beans over the "
            "term, so a lasting rise of a fifth erases the whole gain.\n\n"
            "1. **Send the counteroffer** by Friday, and ask whether that day is truly their deadline.\n"
            "2. Commit in this order: written terms, then financing, then your signature.\n\n"
            "> We want to supply you, and to do it reliably.\n>\n> We propose 3,000 bags a month for six months, paid "
            "in 30 days, with a price that follows green coffee each quarter.\n\n"
            "Declining is right if the chain will move on neither payment nor price."
        },
    ],
    "first_step": "Ask your importer today for a fixed price on twelve months of beans, and for 30 days of credit.",
    "pre_mortem": "You win one concession and sign in relief. A late payment then drains the money for wages.",
    "tripwires": [
        {"signal": "The chain has not moved in writing", "date": "2027-01-15", "action": "Decline politely"},
        {
            "signal": "Forecast cash drops below $60,000",
            "date": "2027-03-01",
            "action": "Cut the volume or get credit",
        },
    ],
    "professional": "Ask a commercial lawyer what you would owe if the chain cancels early.",
    "outside_facts": [{"claim": "Chains often pay a month late.", "key": True}],
    "agreements": [{"point": "No volume is guaranteed.", "seats": ["contrarian", "executor"]}],
    "clashes": [
        {
            "sides": [
                {"point": "The shelf space will not come again.", "seats": ["expansionist"]},
                {"point": "One buyer would own the business.", "seats": ["contrarian"]},
            ],
            "crux": "Whether other chains would follow.",
        }
    ],
    "blind_spots": [
        {"point": "A loan may need your personal guarantee.", "origin": "reviewers", "reviewers": 3}
    ],
}
FLIP = "Signing comes out ahead if beans rise by less than 6.4%."


def finished(verdict=None, audit=None, model=None, **changes):
    """The first three arguments change fields of those parts, and the rest change the result's own."""
    seats = {"contrarian": DECLINE, "expansionist": SIGN, "executor": COUNTER, "outsider": COUNTER}
    flip = {"name": "bean_rise", "unit": "%", "assumed": 0.1, "holds": "over", "curve": []}
    nothing = [
        "blocker",
        "waiting_for",
        "clarifying_question",
        "follow_up",
        "moderator",
        "red_team",
        "stress",
        "outcome",
    ]
    fields = dict.fromkeys(nothing) | {
        "run": "0123456789ab",
        "status": "complete",
        "created": datetime(2026, 12, 29, tzinfo=UTC),
        "question": "A chain offers 7.40 a bag for two years. I am desperate to say yes. Should I?",
        "depth": "standard",
        "seed": 1,
        "brief": BRIEF,
        "verdict": VERDICT | (verdict or {}),
        "audit": {
            "ready_to_act": True,
            "findings": [],
            "checks": 9,
            "confidence": "high",
            "cap_reasons": [],
            "break_evens": [
                flip | {"flips_at": 0.064, "sentence": FLIP},
                flip | {"name": "price", "flips_at": None, "sentence": "No price flips the choice."},
            ],
        }
        | (audit or {}),
        "model": MODEL | (model or {}),
        "straight_answer": MADE
        | {"call": "straight", "advice": "Ask for better terms.", "choice": COUNTER, "work": []},
        "added": [FINDING | {"seat": "executor", "name": "Executor"}],
        "answers": [_answer(seat, letter, seats[seat]) for seat, letter in zip(seats, "ABCD", strict=True)],
        "reviews": [],
        "scoreboard": [
            {"seat": seat, "letter": "ABCD"[n], "mean_rank": 1.25 + n * 0.75, "place": n + 1}
            for n, seat in enumerate(seats)
        ],
        "agreement": {"w": 0.81, "chance": 0.25, "p": 0.01, "level": "clear"},
        "evidence": [],
        "claims": [
            {
                "claim": "Chains often pay a month late.",
                "standing": "unverified",
                "why": "No source was found.",
            }
        ],
        "gaps": [],
        "notes": ["One model sat in every seat, so its agreement with itself is not independent evidence."],
        "passes": {"research": {"ran": False, "why": "there is no search tool"}},
        "sources": [{"name": "orders.csv", "kind": "attachment", "characters": 900, "note": None}],
        "left_out": [],
        "calls": [],
        "files": [],
        "usage": {"calls": 19, "input_tokens": 84000, "output_tokens": 12500, "cost": 0.74},
    }
    return Result.model_validate(fields | changes)


BRIEF = {
    "decision": "Should the roastery sign, counter or decline the grocery chain's contract?",
    "options": [SIGN, COUNTER, DECLINE, "other"],
}
