"""What a run is likely to cost, and who may receive which text, before anything is sent."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from urllib.parse import urlsplit

from decision_council.engine.cards import remembered
from decision_council.errors import InputError
from decision_council.models import names, prices
from decision_council.protocol import briefing, panel, planner
from decision_council.protocol.base import Attachment, Frozen, LeftOut
from decision_council.protocol.events import Event, Started
from decision_council.protocol.record import Record
from decision_council.protocol.roles import CONTENTS, ROLES, Role
from decision_council.protocol.seating import can_see, candidates
from decision_council.protocol.spec import Setup, Spec
from decision_council.protocol.text import dollars
from decision_council.runner import budget

UNENFORCEABLE = "The spending limit cannot be enforced: a model's price or token count is unknown."
AGENT = "your agent"
# Told by the name of each file, or on a condition, and so not in general words.
_ITEMISED = ("question", "attachments", "notes", "memories", "pictures")
# An estimate is rough, so a raised limit leaves room above the dearest case.
_MARGIN = 1.25


class OverLimit(InputError):
    """The spending limit is too low for a verdict. A limit of `enough` would do."""

    def __init__(self, message: str, enough: float = 0) -> None:
        super().__init__(message)
        self.enough = enough


class PlannedCalls(Frozen):
    role: str
    model: str
    vendor: str
    calls: int
    certain: bool
    """False for a pass that runs only if the council turns out to need it."""
    receives: list[str]
    input_tokens: int
    output_tokens: int
    cost: float | None


class Recipient(Frozen):
    name: str
    receives: list[str]
    if_standing_in: list[str]
    """What more it gets if it takes over a call that failed elsewhere."""

    def __str__(self) -> str:
        parts = [", ".join(self.receives)] if self.receives else []
        if self.if_standing_in:
            parts.append(f"if another model fails, {', '.join(self.if_standing_in)}")
        return f"To {self.name}: {'; '.join(parts)}."


class Estimate(Frozen):
    """`calls` and `cost` cover what is certain to run; the `most_` pair adds every pass that might."""

    depth: str
    calls: int
    cost: float | None
    most_calls: int
    most_cost: float | None
    spent: float
    """Already, out of `limit`."""
    limit: float
    needs: float
    """What must be left of the limit for a verdict. A call reserves more than it is likely to cost."""
    over_limit: bool
    enough: float
    """A limit that would cover it."""
    summary: str
    """The calls and the cost, as a sentence."""
    plan: list[PlannedCalls]
    recipients: list[Recipient]
    texts: dict[str, str]
    """Each attachment, workspace passage and past decision, exactly as it would be sent."""
    memories: dict[str, str]
    """The past decisions among them, by run."""
    left_out: list[LeftOut]

    @property
    def disclosure(self) -> list[str]:
        """What every front end says before anything is sent."""
        left_out = [f"Left out: {each.name} ({each.reason})" for each in self.left_out]
        return [*left_out, *map(str, self.recipients)]

    def check(self) -> None:
        if self.over_limit:
            spent = f" on top of the {dollars(self.spent)} spent" if self.spent else ""
            raise OverLimit(
                f"This needs {dollars(self.needs)}{spent} to be sure of a verdict, which is over the limit of "
                f"{dollars(self.limit)}. Nothing was sent.",
                self.enough,
            )


def total(costs: Iterable[float | None]) -> float | None:
    parts = list(costs)
    return None if None in parts else sum(filter(None, parts))


def _files(spec: Spec, role: Role) -> list[Attachment]:
    held = {"attachments": spec.attachments, "notes": spec.notes, "memories": spec.memories}
    return [file for content in role.receives for file in held.get(content, ())]


def _unseen(record: Record) -> list[LeftOut]:
    unread = [] if can_see(record) else briefing.unread_pictures(record)
    return [LeftOut(name=each.name, reason="no model of this run reads pictures") for each in unread]


def _gets_question(spec: Spec, role: Role) -> bool:
    """Without a framer, the question is the brief."""
    return "question" in role.receives or (
        not spec.frame and ("brief" in role.receives or role.name == "research")
    )


def _receives(record: Record, role: Role) -> list[str]:
    spec = record.spec
    told = ["the question"] if _gets_question(spec, role) else []
    absent = {"results": spec.workbench == "off", "objection": spec.standing is None}
    skipped = [*_ITEMISED, *(content for content, is_absent in absent.items() if is_absent)]
    told += [CONTENTS[content] for content in role.receives if content not in skipped]
    if "pictures" in role.receives:
        told += [f"the picture {picture.name}" for picture in briefing.unread_pictures(record)]
    return told + [file.name for file in _files(spec, role)]


def _models(record: Record, role: Role, slot: int) -> list[str]:
    """The model that would take the call, then those that may stand in."""
    setup, models = record.spec.setup, candidates(record, role.name, slot)
    if "searches" in role.receives and not setup.searxng_url:
        models = [model for model in models if setup.traits_of(model).searches]
    return models or [AGENT]


def _vendor(setup: Setup, model: str) -> str:
    return AGENT if model == AGENT else names.vendor(model, setup.base_url)


def _planned(record: Record, role: Role, model: str, calls: int, certain: bool) -> PlannedCalls:
    spec = record.spec
    texts = [file.text for file in _files(spec, role)]
    if _gets_question(spec, role):
        texts.append(spec.question)
    if "objection" in role.receives and spec.parent:
        texts.append(spec.parent.text)
    read = (
        role.read
        + role.read_per_seat * len(panel.seats(record))
        + sum(budget.size(text).likely for text in texts)
    )
    each = 0.0 if model == AGENT else budget.price(model, read, role.written)
    if each is not None and "searches" in role.receives and spec.setup.traits_of(model).searches:
        each += prices.search_fee(model)
    return PlannedCalls(
        role=role.name,
        model=model,
        vendor=_vendor(spec.setup, model),
        calls=calls,
        certain=certain,
        receives=_receives(record, role),
        input_tokens=read * calls,
        output_tokens=role.written * calls,
        cost=None if each is None else each * calls,
    )


def _deliveries(record: Record, role: Role, slot: int) -> Iterator[Recipient]:
    setup = record.spec.setup
    for place, model in enumerate(_models(record, role, slot)):
        sent = {_vendor(setup, model): _receives(record, role)}
        if "searches" in role.receives and setup.searxng_url and not setup.traits_of(model).searches:
            searxng = f"SearXNG at {urlsplit(setup.searxng_url).netloc}, and the search engines that it asks"
            sent[searxng] = [CONTENTS["searches"]]
        for name, what in sent.items():
            yield Recipient(name=name, receives=[] if place else what, if_standing_in=what if place else [])


def _ordered(told: Iterable[str]) -> list[str]:
    """The user's own words and files first, and what is made from them after."""
    derived = [words for content, words in CONTENTS.items() if content not in ("question", "objection")]
    return sorted(told, key=lambda what: derived.index(what) if what in derived else -1)


def _merged(deliveries: Sequence[Recipient]) -> list[Recipient]:
    merged = []
    for name in dict.fromkeys(each.name for each in deliveries):
        own = [each for each in deliveries if each.name == name]
        sure = dict.fromkeys(what for each in own for what in each.receives)
        maybe = dict.fromkeys(what for each in own for what in each.if_standing_in if what not in sure)
        merged.append(Recipient(name=name, receives=_ordered(sure), if_standing_in=_ordered(maybe)))
    return merged


def _span(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"


def summed(
    record: Record, plan: list[PlannedCalls], recipients: Sequence[Recipient], spent: float, floor: float = 0
) -> Estimate:
    """`floor` is the least that must be left of the limit, whatever the plan is likely to cost."""
    spec, certain = record.spec, [row for row in plan if row.certain]
    calls, most_calls = sum(row.calls for row in certain), sum(row.calls for row in plan)
    cost, most_cost = total(row.cost for row in certain), total(row.cost for row in plan)
    if most_cost is None:
        price = "the cost is unknown"
    else:
        price = f"about {_span(dollars(cost), dollars(most_cost))}" if most_cost else "free"
    # An unpriced model hides only its own share: the rest can still be too much.
    least, most = (sum(row.cost or 0 for row in rows) for rows in (certain, plan))
    needs = max(least, floor)
    files = [file for row in plan for file in _files(spec, ROLES[row.role])]
    return Estimate(
        depth=panel.depth(record),
        calls=calls,
        cost=cost,
        most_calls=most_calls,
        most_cost=most_cost,
        spent=spent,
        limit=spec.setup.limit,
        needs=needs,
        over_limit=needs > 0 and spent + needs > spec.setup.limit,
        enough=math.ceil(spent + max(most, needs) * _MARGIN),
        summary=f"{_span(str(calls), str(most_calls))} call{'' if most_calls == 1 else 's'} planned; {price}.",
        plan=plan,
        recipients=_merged(recipients),
        texts={file.name: file.text for file in files},
        memories={remembered(file): file.text for file in spec.memories if file in files},
        left_out=[*spec.left_out, *_unseen(record)],
    )


def remaining(record: Record) -> Estimate:
    """What is still to be paid for."""
    ahead = [(ROLES[call.role], call) for call in planner.ahead(record)]
    counts = Counter((role, _models(record, role, call.slot)[0], call.certain) for role, call in ahead)
    plan = [_planned(record, role, model, n, certain) for (role, model, certain), n in counts.items()]
    floor = budget.least_limit(record) if ahead else 0
    deliveries = [each for role, call in ahead for each in _deliveries(record, role, call.slot)]
    return summed(record, plan, deliveries, budget.committed(record), floor)


def unstarted(spec: Spec, inherited: Sequence[Event] = ()) -> Record:
    return Record("", [Started(at=datetime.now(UTC), spec=spec), *inherited])


def estimate(spec: Spec, inherited: Sequence[Event] = ()) -> Estimate:
    return remaining(unstarted(spec, inherited))


def combined(spec: Spec, parts: Sequence[Estimate]) -> Estimate:
    """Of several runs that share the one limit of `spec`."""
    plan = [row for part in parts for row in part.plan]
    recipients = [each for part in parts for each in part.recipients]
    return summed(
        unstarted(spec),
        plan,
        recipients,
        sum(part.spent for part in parts),
        sum(part.needs for part in parts),
    )
