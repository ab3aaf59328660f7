"""Hides who wrote what: letters, rotation, and the removal of self-identification.

Removing content is worse than missing a signature. So a name goes only where its clause is in the first
person, or where it is plainly the author's own lens. Every repeat is bounded or possessive, to stay linear.
"""

import re
from collections.abc import Iterable, Sequence
from random import Random
from string import ascii_uppercase

_MODELS = (
    r"(?:Claude|Chat ?GPT|GPT|Gemini|Gemma|Llama|Mistral|Qwen|DeepSeek|Grok|SmolLM|Kimi|o\d)"
    r"(?>[- ]?(?:\d[\w-]{0,30}(?:\.\d[\w-]{0,30}){0,3}|Opus|Sonnet|Haiku|Pro|Flash|mini)){0,6}"
    r"|(?:AI|artificial intelligence|(?:AI |large )?language model|LLM)(?: assistant| model)?"
)
_VENDOR = r"(?:Anthropic|OpenAI|Google(?: DeepMind)?|Meta|Mistral|Alibaba|DeepSeek|xAI|Microsoft|Moonshot)"
_MADE_BY = (
    rf"(?:(?:made|built|created|developed|trained) by (?-i:[A-Z])\w{{1,30}}+|(?:\w{{1,9}} by|from) {_VENDOR})"
    r"(?: Face| DeepMind| AI| Cloud)?"
)
_WHOSE = (
    r"(?:(?:the|this|an?|your|our) )?(?:(?:council|panel)['’]s )?"
    r"(?:(?:resident|designated|assigned|appointed|official) )?"
)
_HERE = r"(?: here| (?:on|of|in|for) (?:this|the|your) (?:council|panel|room))?"
_SEAT = r"(?:lens|role|seat|hat|persona)"
_OUTLOOK = r"(?:lens|hat|viewpoint|point of view|perspective|standpoint)"
_VIEW = rf"(?:{_SEAT}|{_OUTLOOK}|view|take|analysis|position|answer|opinion)"
_AS = r"(?:(?:speaking|writing|acting|answering) )?as"
_I_AM = (
    r"(?: am|['’]m|(?: was| am|['’]m| have been|['’]ve been) (?:assigned|given|cast as|asked to (?:be|play))"
    r"|(?: am|['’]m) (?:(?:speaking|writing|acting) as|playing)| (?:speak|write) as)"
)

_SENTENCE = r"(?:^|(?<=[.!?:] )|(?<=^[-*] ))(?:\*\*)?"
_CLAUSE = rf"(?:{_SENTENCE}|(?<=[;,—–] )|(?<=\bbut )|(?<=\band )|(?<=\bso ))"
_PAUSE = r"\*{0,2}(?:[,:]| ?[—–]| -)\*{0,2} *+"
_STOP = r"[.!](?!\w)\*{0,2} *+"
# The author is the subject. In "as Gemini, I think, costs more" it is only an aside.
_ME = (
    r"(?=(?:\w{1,15}ly,? |what |here(?: is|['’]s) )?(?:I\b(?!\.| \w{1,12},)|let me\b"
    rf"|my (?:\w{{1,12}} )?(?:{_VIEW}|job|task|concern|worry|advice|recommendation|vote|question|instinct)s?\b)"
    r"|the (?:\w{1,20} ){1,3}I (?:see|notice|fear|worry)\b)"
)
# Someone else's words, in quotation marks or as the line that a note is about.
_QUOTED = r"(?<!\w)[\"“][^\"“”\n]{1,400}+[\"”]|^- line: [^|\n]*+"

# Any other lens, custom ones too, may also be a person in the asker's story.
_STANCES = {"contrarian", "expansionist", "first principles", "pre mortem"}
_SOMEONE_ELSE = re.compile(r"(?:your?|he|she|they|his|her|their|(?!The\b|This\b|It\b)[A-Z]\w+)\b")
_SENTENCE_ENDED = re.compile(r"(?:\n|[.!?:] |\n[-*] )\Z")
_LOWER_CASE_WORD = re.compile(r"\A[a-z](?=[a-z'’]*+(?![\w/]|\.\w))")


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
    """Every phrase that may name its author. One with a named group is for `_gives_away` to judge."""
    lenses = "|".join(r"[- ]".join(map(re.escape, re.split(r"[- ]", name))) for name in lens_names)
    named = {name for model in models for name in (model, model.partition(":")[2], model.rpartition("/")[2])}
    exact = [re.escape(name) for name in sorted(named, key=len, reverse=True) if len(name) > 2]
    title = r"(?: advis[eo]r| thinker)?"
    lens = rf"(?:{lenses}){title}"
    model = rf"(?:{_VENDOR}(?:['’]s)? )?(?:{'|'.join([*exact, _MODELS])}|(?:model|assistant)(?= {_MADE_BY}))"
    who = (
        rf"{_WHOSE}(?:(?:{_SEAT}) of (?:the )?)?\*{{0,2}}(?:{lens}(?: {_SEAT})?|{model})\*{{0,2}}"
        rf"(?:,? (?:an? [\w -]{{2,30}}? )?{_MADE_BY}|, an? (?:AI|large language)(?: assistant| model)?)?{_HERE}"
    )
    claim = rf"(?:I{_I_AM}|my (?:name|(?:assigned )?{_SEAT}) is) {who}"
    first_person = [
        rf"{_CLAUSE}(?:{_AS}|being) {who}(?:{_PAUSE}| ){_ME}",
        rf"\bin my (?:role|job|capacity) as {who}(?:{_PAUSE}| (?=I\b))",
        rf"(?:(?<=\bmy role)|(?<=\bmy job)|(?<=\bmy task)) as {who}(?=,? (?:is|I)\b)",
        rf"(?<=\bI), as {who},",
        rf"{_SENTENCE}{claim}(?:{_STOP}|$)",
        rf"{_CLAUSE}(?:since |because |as )?{claim}"
        rf"(?:,? (?:and|so|but) (?=I\b|my\b)|(?:[,;] (?:and|so|but) |[,;:] | ?[—–] ?)(?!which\b|who\b))",
        rf"(?<=\w),? (?:because|since|as|and) {claim}(?=[.!](?!\w)|$)",
        rf"(?<=\bI){_I_AM} {who} and(?= )",
        rf"{_SENTENCE}(?:(?:this is|it['’]s) {who} speaking|this is {who}(?<= here))(?:{_STOP}|{_PAUSE}|$)",
        rf"{_SENTENCE}{who}(?:(?<= here)| speaking)(?:{_STOP}|{_PAUSE}){_ME}",
        rf"\b(?:from|through|wearing|using|with) my {lens} {_OUTLOOK}(?: on)?{_PAUSE}",
        # Only the name goes where the sentence needs the rest: "My lens shows".
        rf"(?<=\bmy ){lens} (?={_OUTLOOK}\b)",
        rf"(?:(?<=\bI was assigned the )|(?<=\bI was given the )){lens} (?={_SEAT}\b)",
    ]
    impersonal = [
        rf"{_CLAUSE}{_AS} (?=(?:the|this|your|our) ){_WHOSE}\*{{0,2}}(?P<preface>{lenses}){title}(?: seat)?"
        rf"\*{{0,2}}{_HERE}{_PAUSE}(?=\S)",
        rf"{_CLAUSE}(?:from|through|wearing|using|with) {_WHOSE}(?P<angle>{lenses}){title}(?:['’]s)? {_VIEW}"
        rf"(?: on)?{_PAUSE}",
        rf"(?<=\bthe )(?P<owner>{lenses}){title}(?:['’]s)? (?={_VIEW} is\b)",
        rf"{_SENTENCE}(?:#{{1,6}} )?(?:the )?(?P<heading>{lenses}){title}"
        rf"(?:(?:['’]s)? {_VIEW}\*{{0,2}}:| here[.,:])\*{{0,2}} *+",
        rf"{_SENTENCE}(?:#{{1,6}} )?(?:the )?(?P<label>{lenses}){title}\*{{0,2}}:\*{{0,2}} *+",
        rf"{_SENTENCE}[—–] ?{_WHOSE}(?P<signature>{lenses}|{model}){title}$",
    ]
    forms = [f"(?P<quoted>{_QUOTED})", *first_person, *impersonal]
    # No form starts inside a word or a gap, and saying so first saves most of the work.
    return re.compile(rf"(?!\B\w|\s\s|\n)(?:{'|'.join(forms)})", re.IGNORECASE | re.MULTILINE)


def _plain(text: str) -> str:
    return text.casefold().replace("-", " ")


def _gives_away(found: re.Match[str], own_lens: str) -> bool:
    if not (form := found.lastgroup):
        return True
    name = found[form]
    own, stance, capital = _plain(name) == own_lens, _plain(name) in _STANCES, name[0].isupper()
    no_other_subject = not _SOMEONE_ELSE.match(found.string, found.end())
    match form:
        case "quoted":
            return False
        case "signature":
            return True
        case "label":  # "Executor: Anne" is a line of many a plan
            return own and stance
        case "preface":  # no one sign tells "As the Executor, start today" from "As the executor, Anne signs"
            return sum([own, stance, capital, no_other_subject]) >= 3
        case _:
            return own and (stance or capital)


def blind(text: str, pattern: re.Pattern[str], lens: str = "", topic: str = "") -> tuple[str, list[str]]:
    """The text as reviewers get it, and each piece that was taken out.

    `lens` names the author's own. It proves nothing if the `topic` under discussion uses that word too.
    """
    own_lens = "" if _plain(lens) in _plain(topic) else _plain(lens)
    cuts = [found for found in pattern.finditer(text) if _gives_away(found, own_lens)]
    edges = [*(cut.start() for cut in cuts), len(text)]
    kept, opens_sentence = [text[: edges[0]]], True
    for cut, end in zip(cuts, edges[1:], strict=True):
        if before := kept[-1]:
            opens_sentence = bool(_SENTENCE_ENDED.search(before[-3:]))
        rest = text[cut.end() : end]
        if opens_sentence:  # a small letter would show that something was cut
            rest = _LOWER_CASE_WORD.sub(lambda letter: letter[0].upper(), rest)
        if cut[0].count("**") % 2:  # the cut took one end of a bold span
            rest = f"**{rest}"
        kept.append(rest)
    return "".join(kept), [cut[0].strip() for cut in cuts]
