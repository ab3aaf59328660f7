"""Where each figure of the bottom line and the recommendation comes from."""

import re
from itertools import islice

from decision_council.protocol.figures import Figure
from decision_council.protocol.verdict import grammar, steps
from decision_council.protocol.verdict.calculations import Declared
from decision_council.protocol.verdict.findings import Finding
from decision_council.protocol.verdict.known import Known
from decision_council.protocol.verdict.mention import Mention, mentions
from decision_council.protocol.verdict.prose import MAX_FIGURES, Checks, Sentence
from decision_council.protocol.verdict.quantity import Quantity
from decision_council.protocol.verdict.rounding import CONSTANTS, digits

_ADJUSTED = re.compile(r"\b(?:after|before|less|minus|plus|le(?:ft|av)|net|includ|once|if)")


def checks(sentences: list[Sentence], known: Known, declared: Declared, settled: list[Figure]) -> Checks:
    """`settled` are the figures that have had a check of their own."""
    figures = list(islice((m for sentence in sentences for m in mentions(sentence)), MAX_FIGURES + 1))
    if len(figures) > MAX_FIGURES:
        message = f"Only the first {MAX_FIGURES} figures of the recommendation were traced."
        yield Finding(kind="figure", message=message, failed=False, deciding=False)
    trace = _Trace(known, declared, figures[:MAX_FIGURES])
    open_ = []
    for mention in figures[:MAX_FIGURES]:
        if any(mention.figure is figure for figure in settled) or trace.sourced(mention):
            yield None
        elif not trace.free(mention):
            open_.append(mention)
            continue
        trace.stated.append(mention)
    # Twice, because a figure may rest on one that a later sentence derives.
    for mention in open_ * 2:
        if mention in open_ and trace.derived(mention):
            trace.stated.append(mention)
            open_.remove(mention)
            yield None
    yield from map(trace.finding, {mention.figure.text: mention for mention in open_}.values())


class _Trace:
    def __init__(self, known: Known, declared: Declared, figures: list[Mention]) -> None:
        self.known, self.declared = known, declared
        self.stated: list[Mention] = []
        # What the chair worked out and then never says is what a stray figure most likely stands for.
        self.unsaid = [r for r in declared.conclusions if not any(m.says(r) for m in figures)]

    def sourced(self, mention: Mention) -> bool:
        mine = mention.quantity
        if any(map(mention.says, (*self.declared.results, *self.declared.inputs))):
            return True
        sources = list(filter(mention.says, self.known.quantities))
        if not sources:
            return self.known.tabulates(mention.figure) and not (mine.per and self._misread(mention))
        if mention.general:
            return any(source.topic & mine.topic for source in sources)
        # A given number under the name of another, the mortgage as the rent, is not that number.
        own = any(mine.name & source.topic or source.name & {"peopl", "staff"} for source in sources)
        return own or not (self._namesakes(mention) or (mention.casual and mention.figure.percent))

    def free(self, mention: Mention) -> bool:
        """Whether it needs no source."""
        mine = mention.quantity
        if mention.proposed or any(m.proposed and mention.says(m.quantity) for m in self.stated):
            # Unless its digits give it away: a result of 5,900 as 9,500, a given $1.15M as $11.5M.
            scaled = len(digits(mine.value)) > 2 and self._misread(mention) in self._alike(mention)
            return not (scaled or _jumbles(mine, self._rivals(mention) + self._namesakes(mention)))
        if not mention.casual:
            return False
        if mine.kind != "time":
            # "Your six vans" reports a figure; "six calls" is only a number of calls.
            topic = mine.topic if mine.kind == "share" else mine.name
            rivals = [result for result in self._rivals(mention) if result.topic & topic]
            return not (rivals or (mention.owned and self._namesakes(mention)))
        if self._garbled(mention):
            return False
        # "For six months" and "a six-week trial" are the chair's own, unless they name a time that it was given.
        if mention.window or re.search(r"(?<!has)(?<!with)(?<!offers) an? $", mention.before[-12:]):
            named = mention.window and self._namesakes(mention)
            return not (named or any(result.topic & mine.topic for result in self._rivals(mention)))
        about = (given.topic if mention.after[0] == "-" else given.name for given in self._alike(mention))
        return not (self._rivals(mention) or any(mine.name & words for words in about))

    def derived(self, mention: Mention) -> bool:
        """Whether a step or two makes it. The further afield the operands, the less may be owed to luck."""
        mine, given = mention.quantity, self.known.quantities
        near = [
            m.quantity
            for m in self.stated
            if m.sentence is mention.sentence and m.figure.text not in mention.figure.text.split()
        ]
        said = [m.quantity for m in self.stated if not m.casual or m.quantity.kind == "time"]
        related = [*near, *self.declared.results, *said, *(q for q in given if q.topic & mine.topic)]
        if self._garbled(mention):
            return False
        if steps.luck(steps.one_step(near), mention) <= 1:
            return True
        if self._rivals(mention) and steps.luck(steps.one_step(near + self.declared.results), mention) <= 0.3:
            return True
        if self._rivals(mention) or self._reported(mention, near):
            return steps.luck(steps.one_step(related), mention) <= 0.015
        # A chair that declares its sums leaves out few, and a statistic from nowhere tends to stand alone.
        alone = mine.kind == "share" and not (
            said or re.search(r"\byou|\bthe ", mention.before + mention.after)
        )
        most = 0.1 if alone else 0.4 if self.declared.results else 1 if near else 0.6
        searches = (
            (steps.one_step, [*near, *self._alike(mention)]),
            (steps.one_step, related),
            (steps.side_by_side, given),
            (steps.one_step, [*related, *self.declared.inputs, *given]),
            (steps.two_steps, near),
        )
        return any(steps.luck(search(operands), mention) <= most for search, operands in searches)

    def finding(self, mention: Mention) -> Finding:
        mine, rivals, misread = mention.quantity, self._rivals(mention), self._misread(mention)
        for result in (*rivals, *self.declared.results):
            if (restates := _restates(mention, result, result in rivals)) or result is misread:
                message = f"The verdict says “{mention}”, but its own calculation gives {result.text}."
                # A short number may match by chance, and a chair may have converted a currency.
                alike = (mine.kind, mine.currency) == (result.kind, result.currency)
                sure = restates or (alike and len(digits(mine.value)) > 2)
                return Finding(
                    kind="unit" if result is misread else "figure",
                    message=message,
                    failed=sure,
                    deciding=True,
                )
        message = f"The figure {mention.figure.text} (“{mention}”) is not in what you gave, a source, "
        message += "a calculation or a stated assumption"
        # Only a figure that it may well stand for is worth naming.
        meant = (
            rivals if len(rivals) == 1 else [misread] if self._garbled(mention) else self._namesakes(mention)
        )
        if meant and meant[0]:
            message += f"; compare “{meant[0].text}”"
        return Finding(kind="figure", message=f"{message}.", failed=False, deciding=True)

    def _reported(self, mention: Mention, near: list[Quantity]) -> bool:
        """Whether its words say where it is from, so that to reach it some other way proves nothing."""
        mine = mention.quantity
        called = (
            mention.definite or mine.kind in ("", "time") or mine.name & grammar.stems(mention.before[-40:])
        )
        sums = [q.kind for q in near if q.kind != "share" and q.value > 12]
        compares = (
            mention.figure.percent
            and grammar.way(mention.before, mention.after)
            and len(sums) > len(set(sums))
        )
        referred = mention.before.endswith(("your ", "their ")) or (
            mention.definite and self._misread(mention)
        )
        akin = [q for q in self._alike(mention) if q.topic & mine.topic and 1 / 9 < q.value / mine.value < 9]
        referred = referred or _jumbles(mine, akin)
        return bool(mention.general or referred or compares or (called and self._namesakes(mention)))

    def _rivals(self, mention: Mention) -> list[Quantity]:
        """The unsaid results that it could stand for."""
        mine = mention.quantity
        return [result for result in self.unsaid if result.kind in ("", mine.kind) and result.like(mine)]

    def _alike(self, mention: Mention) -> list[Quantity]:
        return [given for given in self.known.quantities if given.kind == mention.quantity.kind]

    def _namesakes(self, mention: Mention) -> list[Quantity]:
        """The given figures that go by its name."""
        return [given for given in self._alike(mention) if given.name & mention.quantity.name]

    def _garbled(self, mention: Mention) -> bool:
        """Whether it is plainly another figure with only its period or unit changed."""
        mine, source = mention.quantity, self._misread(mention)
        if not source or (source.value, source.kind) != (mine.value, mine.kind):
            return False
        if source.currency and mine.currency not in ("", source.currency):
            return True
        return bool(source.per and mine.per) or (source.size != mine.size and 6 < mine.value not in CONSTANTS)

    def _misread(self, mention: Mention) -> Quantity | None:
        """The result or given figure whose digits it keeps, with another unit, period, currency or scale."""
        mine = mention.quantity
        for source in (*self.declared.results, *self.known.quantities):
            same = mention.sentence.says(mention.figure, source.value)
            same = same and (source.kind == "share") == (mine.kind == "share")
            scaled = source.kind == mine.kind and digits(source.value) == digits(mine.value)
            telling = source.topic & mine.topic or len(digits(mine.value)) > 1 or (same and source.per)
            if (same or scaled) and telling:
                return source
        return None


def _jumbles(mine: Quantity, sources: list[Quantity]) -> bool:
    """Whether it has the digits of one of them, in another order or scale."""
    number = sorted(digits(mine.value))
    telling = (q for q in sources if len(number) > 1 or q.name & mine.name)
    return any(q.value != mine.value and sorted(digits(q.value)) == number for q in telling)


def _restates(mention: Mention, result: Quantity, unsaid: bool) -> bool:
    """Whether a figure that nothing explains can only be this result, miscopied."""
    mine, values = mention.quantity, result.written_as(mention.quantity)
    if not values or mention.casual or mention.proposed:
        return False
    right, wrong = (f"{abs(value):.0f}" for value in (values[0], mine.value))
    slip = sum(a != b for a, b in zip(right, wrong, strict=False)) == 1
    alike = slip or sorted(right) == sorted(wrong) or right[-3:] == wrong[-3:] != "000"
    miscopied = alike and len(right) == len(wrong) and len(digits(mine.value)) > 2
    named = result.name and result.name <= grammar.stems(grammar.clause(mention.before, mention.after))
    close = named and unsaid and 0.5 < abs(values[0]) / mine.value < 2
    # Beside the right figure, or "after tax", a similar one may be some other figure.
    beside = any(mention.sentence.says(figure, values[0]) for figure in mention.sentence.figures)
    plain = not (beside or _ADJUSTED.search(mention.before + mention.after))
    return bool((miscopied and (unsaid or plain)) or (close and plain))
