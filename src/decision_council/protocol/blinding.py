"""Hides who wrote what: letters, rotation, and the removal of self-identification."""

import re
from collections.abc import Iterable, Sequence
from random import Random
from string import ascii_uppercase

_MODELS = (
    r"(?:Claude|Chat ?GPT|GPT|Gemini|Gemma|Llama|Mistral|Qwen|DeepSeek|Grok|SmolLM|Kimi)"
    r"(?>[- ]?(?:\d[\w-]*(?:\.\d[\w-]*)*|Opus|Sonnet|Haiku|Pro|Flash|mini)){0,6}"
    r"|(?:(?<=\ba )|(?<=\ban ))(?:AI|artificial intelligence|(?:AI |large )?language model)(?: assistant| model)?"
)
_MAKER = (
    r"(?:,? (?:an? [\w -]{2,30}? )?(?:made|built|created|developed|trained) by "
    r"(?-i:[A-Z])\w+(?: Face| DeepMind| AI)?)?"
)
_VIEW = (
    r"(?:view(?:point)?|point of view|perspective|standpoint|lens|take|analysis|position|answer|opinion|hat)"
)
_OPENING = r"(?:^|(?<=[.!?:;,] )|(?<=\n)|(?<=\*\*)|(?<=\bbut )|(?<=\band )|(?<=\bso ))"


def letter_map(seed: int, seats: Sequence[str], answered: Iterable[str], draw: str = "") -> dict[str, str]:
    """Letter to seat. Shuffles every planned seat, so that a missing one does not reorder the rest."""
    present = set(answered)
    shuffled = Random(f"{seed}:letters:{draw}").sample(list(seats), len(seats))
    return dict(zip(ascii_uppercase, (seat for seat in shuffled if seat in present), strict=False))


def rotation(order: Sequence[str], own: str) -> list[str]:
    """The seats as one reviewer meets them: each stands in each place once, and its own always last."""
    cut = order.index(own) + 1
    return [*order[cut:], *order[:cut]]


def self_identification(lens_names: Iterable[str], models: Iterable[str]) -> re.Pattern[str]:
    lenses = "|".join(r"[- ]".join(map(re.escape, re.split(r"[- ]", name))) for name in lens_names)
    named = {name for model in models for name in (model, model.partition(":")[2], model.rpartition("/")[2])}
    exact = [re.escape(name) for name in sorted(named, key=len, reverse=True) if len(name) > 2]
    lens = rf"(?:{lenses})(?: advis[eo]r| seat| thinker)?"
    who = rf"(?:(?:the|a|an|your) )?(?:council['’]s |resident )?\**(?:{lens}|{'|'.join([*exact, _MODELS])})\**{_MAKER}"
    who += r"(?: here| (?:on|of|in) (?:this|the) (?:council|panel|room))?"
    forms = [
        # "As the executor, you must..." speaks of the asker, and stays.
        rf"{_OPENING}(?!as \w+ (?:executor|stakeholder), (?:you|your|he|she|they)\b)"
        rf"(?:speaking |writing |acting )?as {who}(?:(?:[,:]| ?[—–]| -) *(?=\S)| (?=I\b))",
        rf"\b(?:in )?my (?:role|job|capacity) as {who}, *",
        rf"(?<=\bmy role) as {who}|(?<=\bmy job) as {who}|(?<=\bI), as {who},",
        rf"\bI(?: am|['’]m) {who}(?:[.,:;!] *| (?=and\b)|$)",
        # In lower case these two are people in the story.
        rf"\b(?:from|through|wearing|using|with) (?:the|a|an|my) (?!(?-i:stakeholder|executor))"
        rf"{lens}(?:['’]s)? {_VIEW}(?: on)?[,:] *",
        rf"{_OPENING}(?:the|my) {lens}(?:['’]s)? (?={_VIEW} is\b)",
        rf"(?:^|(?<=: ))[#*]* ?(?:the )?(?-i:(?=[A-Z])){lens}(?:['’]s)?(?:(?: {_VIEW})?\**:\**| here[.,:]) *",
        rf"(?:^|(?<=[.!?] ))[—–] ?{who}$",
    ]
    return re.compile("|".join(forms), re.IGNORECASE | re.MULTILINE)


def blind(text: str, pattern: re.Pattern[str]) -> tuple[str, list[str]]:
    """The text as reviewers get it, and each piece that was taken out."""
    return pattern.sub("", text), [found[0].strip() for found in pattern.finditer(text)]
