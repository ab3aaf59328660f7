"""What a new question is told of past decisions."""

import pytest

from decision_council.engine import Engine
from decision_council.protocol.events import Resumed
from decision_council.service import decisions, followups
from tests.fakes import KEEP
from tests.journal.living import ask, follow, question

ELSEWHERE = {"base_url": "http://127.0.0.1:10/v1"}
RELATED = "Should Pro subscribers get a discount, now that we raised the price?"


@pytest.fixture
def engine(journal):
    return Engine(journal)


def recalled(spec):
    return [memory.name.split()[-1] for memory in spec.memories]


def test_it_is_the_current_verdict_with_what_was_chosen_and_never_a_note(engine):
    first = ask(engine)
    second = follow(engine, first, choice=KEEP, bottom_line="Hold the price.")
    decisions.record_outcome(engine, second, "keep", "badly", "marmalade")
    decisions.settle_tripwire(engine, second, 1, "fired", "marmalade")
    (memory,) = question(engine, RELATED).memories
    assert all(words in memory.text for words in (second, "Hold the price.", f"chose: {KEEP}", "went badly"))
    assert "marmalade" not in memory.model_dump_json()
    later = ask(engine, RELATED)
    assert engine.result(later).drew_on == [second]
    assert {task.call.role for task in engine.record(later).tasks() if memory.text in task.prompt} == {
        "frame"
    }
    assert [entry.run for entry in decisions.decision(engine, first).drawn_on_by] == [later]


PAST = {
    "price": "Should we raise Pro from $29 to $49? We have 1200 subscribers.",
    "lease": "Should we renew the Leeds office lease for another five years?",
    "hire": "Do we hire a second designer now, or wait until June?",
    "billing": "Should we rewrite our billing system or move to Paddle?",
    "heizung": "Sollen wir die alte Gasheizung durch eine Wärmepumpe ersetzen?",
    "factory": "我们应该把工厂搬到越南吗?",
}
ASKED = {
    "Should we add an annual plan for Pro at $490?": ["price"],
    "Do we sublet half of the office in Leeds?": ["lease"],
    "The designer we hired wants to go part time. Do we agree?": ["hire"],
    "Our accountant says that tax filings take three days each quarter, support is drowning in tickets about failed "
    "cards, two engineers want to leave, and the board meets on Friday. We moved billing to Paddle in spring. Do we "
    "bring invoicing back in house, employ a bookkeeper, or ask for a discount on fees?": ["billing"],
    "Lohnt sich eine Solaranlage für die Wärmepumpe?": ["heizung"],
    "越南的工厂要不要扩建?": ["factory"],
    "Should I move to Lisbon for another five years, or wait?": [],
    "Should we raise a seed round now?": [],
    "Sollen wir die Kinder durch eine Tagesmutter betreuen lassen?": [],
    "我们应该涨价吗?": [],
}


def test_only_related_decisions_are_recalled_and_three_at_most(engine):
    names = {ask(engine, text, {"bottom_line": "Yes."}): name for name, text in PAST.items()}
    assert {text: [names[run] for run in recalled(question(engine, text))] for text in ASKED} == ASKED
    pricing = [ask(engine, PAST["price"], {"bottom_line": "Yes."}) for _ in range(3)]
    assert recalled(question(engine, RELATED)) == pricing[::-1]


def test_nothing_crosses_to_another_owner_workspace_or_vendor(engine):
    first = ask(engine)
    for apart in ({"owner": "bob"}, {"workspace": "/elsewhere"}, {"settings": ELSEWHERE}):
        assert recalled(question(engine, RELATED, **apart)) == []
    assert recalled(question(engine, RELATED, {"chair": "openai:gpt-6-luna"})) == []
    asked = question(engine, RELATED)
    assert recalled(asked) == [first]

    setup, (memory,) = question(engine, settings=ELSEWHERE).setup, asked.memories
    resumed, replaced = engine.start(asked), ask(engine, RELATED)
    engine.resume(resumed, how := Resumed(setup=setup, driver="process"))
    dig, inherited = followups.follow_up(engine, replaced, "dig", "Which discount?")
    dug = engine.start(dig.with_changes(setup=setup), inherited)
    engine.replace(replaced, "frame", "It misread me.", how)
    for run in (resumed, dug, replaced):
        assert engine.record(run).spec.memories == ()
        assert not any(memory.text in task.prompt for task in engine.next(run).tasks)
