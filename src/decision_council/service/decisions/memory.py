"""Finds the past decisions that a new question should build on."""

import re
from collections.abc import Sequence
from contextlib import suppress
from math import sqrt

from decision_council.engine import Engine
from decision_council.engine.forgetting import may_be_sent
from decision_council.engine.journal.search import words
from decision_council.engine.journal.summary import Summary, current, outcome
from decision_council.errors import Damaged, NotFound
from decision_council.protocol.base import Attachment
from decision_council.protocol.spec import Spec

MOST = 3
_CANDIDATES = 100
_LEAST_SHARED = 2
_LEAST_LIKENESS = 0.2
_WENT = {"well": "It went well.", "mixed": "The result was mixed.", "badly": "It went badly."}
# Words that any question may hold, whatever it is about, in the commonest languages. Accents are gone by now.
_COMMON = """about after again all also and any are because been before best better both but can could decide
decision did does doing done each either else first for from get give going good had has have her here him his
how idea instead into its just keep last like make may might month months more most much must need new next not
now off one only option options other our out over per really right same shall she should some stay still take than
that the their them then there these they thing think this those time too two use very want was way week weeks were
what when where whether which while who why will with without worth would year years yes you your
another four five six ten half many few day days today less least rather until since ever
aber auch das dem den der des die ein eine einem einen einer fur haben ich ist jahr mein meine mit nicht oder sind
soll sollen sollte sollten und unser unsere unseren vom von was wie wir zum zur auf aus bei
avec dans devons devrais devrions dois elle est faut les mon nos notre nous par pas plus pour que qui sur une
como con debemos deberia deberiamos debo del las los mas nuestra nuestro para por una com devemos devo nao nossa
nosso uma che dobbiamo dovremmo dovrei non nostra nostro het moeten niet ons onze van voor wij zijn een
durch lassen sich 我们 们应 应该 是否 要不 不要 还是 可以"""


def _topics(text: str) -> set[str]:
    """Words cut to a rough stem, so that "prices" meets "pricing". Bare numbers say little of a subject."""
    common = set(_COMMON.split())
    telling = [
        word for word in words(text) if len(word) > (2 if word.isascii() else 1) and word not in common
    ]
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word) for word in telling if not word.isdigit()}


def _names(text: str) -> set[str]:
    """Topics that have a capital inside a sentence, as products and places do."""
    return _topics(" ".join(word for word in re.findall(r"(?<=[\w,] )\w+", text) if word[0].isupper()))


def _likeness(question: str, verdict: Summary) -> float:
    """The share of words in common with its title, or with all that is known of it. A name counts twice."""
    asked, known = _topics(question), f"{verdict.title} {verdict.question} {verdict.bottom_line}"
    names, title, every = _names(question) & _names(known), _topics(verdict.title), _topics(known)
    in_title, in_all = (len(asked & past) + len(names & past) for past in (title, every))
    if in_all < _LEAST_SHARED:
        return 0
    # A long question that holds much of a title is about it, whatever else it says.
    return max(in_all / sqrt(len(asked) * len(every)), in_title / (2 * len(title) or 1))


def _plain(text: str) -> str:
    """One line that nothing needs to escape, so that every copy in a packet or file can be found and removed."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _memory(engine: Engine, cards: Sequence[Summary], verdict: Summary) -> Attachment:
    closed, day = engine.record(verdict.run).closed, verdict.created.astimezone().date()
    parts = [
        f"On {day}, in run {verdict.run}, the council was asked: {verdict.title}",
        f"Its choice: {verdict.choice}.",
        f"Its verdict, with {verdict.confidence} confidence: {verdict.bottom_line}",
    ]
    if closed and closed.audit and not closed.audit.ready_to_act:
        parts.append("A check of that verdict failed, so its figures are not to be relied on.")
    if reported := outcome(cards):
        parts.append(f"The asker then chose: {reported.chose}.")
        parts.append(_WENT.get(reported.went or "", "The result is not known yet."))
    name = _plain(re.sub(r'["\\]', "", verdict.title))
    return Attachment(name=f"{name[:100]} · run {verdict.run}", text=_plain(" ".join(parts)))


def remember(engine: Engine, spec: Spec) -> Spec:
    """The spec, with the current verdicts of up to three related decisions of its owner and workspace."""
    question = "\n".join([spec.question[:1000], *spec.options])
    if not spec.frame or spec.setup.small or not (asked := _topics(question)):
        return spec
    related: dict[str, tuple[float, list[Summary], Summary]] = {}
    for run in engine.journal.resembling(sorted(asked), spec.owner, spec.workspace, _CANDIDATES):
        with suppress(NotFound):
            cards = engine.journal.decision(run)
            verdict = current(cards)
            if verdict and verdict.status != "simulated" and may_be_sent(verdict, spec.setup):
                related[verdict.run] = (_likeness(question, verdict), cards, verdict)
    memories: list[Attachment] = []
    for likeness, cards, verdict in sorted(
        related.values(), key=lambda each: (each[0], each[2].created), reverse=True
    ):
        if likeness >= _LEAST_LIKENESS and len(memories) < MOST:
            with suppress(Damaged, NotFound):
                memories.append(_memory(engine, cards, verdict))
    return spec.model_copy(update={"memories": tuple(memories)})
