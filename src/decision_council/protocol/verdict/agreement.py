"""What the verdict says of the council, against who answered and what they chose.

Advisors can share a point and still choose differently, so a count is held against the vote only when
its words are about the choice. Any other count need only be possible.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from decision_council.protocol.base import OTHER
from decision_council.protocol.figures import WORDS
from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.findings import Finding
from decision_council.protocol.verdict.prose import Checks, Sentence, brief

UNCOUNTABLE = "the vote cannot be counted, since every advisor chose a course that was not listed"

_N = rf"(?:\d\d?|{'|'.join(list(WORDS)[:13])})"
_SEATS = r"(?:advis[oe]rs?|lenses|lens|panell?ists?|council members?)"
_VOTES = r"chose|choose|chooses|picked|voted?|votes|opted"
_LEANS = r"back(?:s|ed)?|favou?r(?:s|ed)?|prefer(?:s|red)?|recommend(?:s|ed)?|support(?:s|ed)?|want(?:s|ed)?"
_LEANS += r"|says?|said|would|agreed?|converged?|endorsed?|landed|sided?|reached|lean(?:s|ed|t)?"
_LEANS += r"|urge[sd]?"
_LEANS += r"|(?:argue[sd]?|push(?:e[sd])?|went|h[oe]ld(?:ing)? out|was|were|is|are) (?:for|in favou?r of)"
_SILENT = (
    r"(?! (?:\w+n['’]t|\w+ (?:not|no|absent|missing|silent)|never|failed|missed|timed|dropped|was|is|as)\b)"
)
_SPEAKS = rf"{_VOTES}|{_LEANS}|argue[sd]?|warn(?:s|ed)?|note[sd]?|flag(?:s|ged)?|raised|found|sees?|saw"
_DISSENTS = (
    r"(?:dissent(?:s|ed)?|disagree[sd]?|was outvoted|voted against(?: it| this)?(?=[,.;]| because)"
    r"|did not (?:choose|back|support) (?:it|this)\b)(?! (?:on|about|that|over|with|only)\b)"
)
_LONE = r"(?:(?:lone|only|sole|one) (?:dissent\w*|vote against)|dissenter|hold-?out)"
_ONLY = re.compile(rf"^ (?:was|is) the (?:only|sole|lone) (?:{_SEATS}|one|seat|voice) (who|that|to)\b")
_ALSO = r"(?: (?:who answered|that answered|[a-z]+ly|also|still|too|all|both|alone)\b){0,3}"
_COUNT = re.compile(
    rf"\b(?:(?P<all>all|every|each)(?: of)?(?: the)?(?: (?P<total>{_N}))?"
    rf"|(?P<some>{_N})(?:(?: out)? of (?:the )?|/)(?P<of>{_N})|(?P<bare>{_N}))"
    rf"(?: (?P<noun>{_SEATS}|reviewers?)\b|(?: seats)?(?= (?:{_SPEAKS})\b))",
    re.IGNORECASE,
)
_TALLY = re.compile(
    rf"(?<![\d$.,–-])\b({_N})(?:[-–]| (?:votes )?to |-to-)({_N})(?:[-–]({_N}))?\b(?![-–%]|[.,]\d)",
    re.IGNORECASE,
)
_NOBODY = rf"(?:no|not one|not a single|none of the(?: {_N})?) {_SEATS}|no(?:body| one) on the council"
_UNANIMOUS = re.compile(
    r"\bunanim(?:ous(?:ly)?|ity)\b|\b(?:whole|entire|everyone on the) (?:council|panel)\b"
    rf"|\b(?P<quiet>(?:no|without(?: any)?|nobody|no one) dissent\w*|(?:{_NOBODY}) {_DISSENTS})\b",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"(?:\b(?:not|no|never|near|nearly|almost|from|than|short of|without|if|were|had)|n['’]t)\b[\w -]{0,14}$"
)
_OUTSIDERS = re.compile(
    r"\b(?:board|partners|\w+holders|investors|jury|court|consent|approval|reviewers|\w*founders)\b"
)
_ABOUT = re.compile(rf"{_ALSO} (?:(?P<vote>{_VOTES})|{_LEANS})\b(?P<object>[^.,;:(—]*)")
_FILLER = re.compile(
    r"\b(?:the|an?|to|for|of|and|or|on|in|at|as|is|it|with|now|y?our|you|towards?|go|going|first|before|after)\b"
)


def counts_seats(text: str) -> list[tuple[int, int]]:
    """Where the text counts advisors or votes."""
    tallies = [match for match in _TALLY.finditer(text) if _is_tally(match)]
    return [match.span() for match in (*_COUNT.finditer(text), *tallies)]


def backing(votes: Mapping[str, str], option: str) -> int:
    count = sum(choice == option for choice in votes.values())
    return min(count, 1) if option == OTHER else count


class Problem(NamedTuple):
    message: str
    sure: bool = True


class Stance(NamedTuple):
    """What the words after a count or a name say was chosen."""

    option: str | None
    plain: bool
    """They can only be about the vote. "Would buy a spare later" may not be."""


Problems = Iterator[Problem | None]


def countable(case: Case) -> bool:
    return len(case.votes) < 2 or set(case.votes.values()) != {OTHER}


def checks(case: Case, sentences: list[Sentence]) -> Checks:
    for sentence in sentences:
        for check in (_unanimity, _counts, _shares, _tallies, _named):
            yield from (_finding(problem, sentence.deciding) for problem in check(case, sentence.text))
    yield from (_finding(Problem(words) if words else None, deciding=False) for words in _declared(case))
    if not countable(case):
        yield _finding(Problem(f"{UNCOUNTABLE.capitalize()}.", sure=False), deciding=False)


def _finding(problem: Problem | None, deciding: bool) -> Finding | None:
    return problem and Finding(
        kind="agreement", message=problem.message, failed=problem.sure, deciding=deciding
    )


def _number(word: str) -> int:
    return int(word) if word.isdecimal() else WORDS.get(word.lower(), 0)


def _blocs(votes: Mapping[str, str]) -> list[int]:
    counts = Counter(votes.values())
    alone = [1] * counts.pop(OTHER, 0)
    return sorted([*counts.values(), *alone], reverse=True)


def _vote(case: Case, claim: str, sure: bool = True) -> Problem:
    if not countable(case):
        return Problem(f"The verdict says “{brief(claim)}”, but {UNCOUNTABLE}.", sure=False)
    parts = [
        f"{count} for {'something else' if option == OTHER else f'“{brief(option, 60)}”'}"
        for option, count in Counter(case.votes.values()).most_common()
    ]
    return Problem(
        f"The verdict says “{brief(claim)}”, but the vote was {', '.join(parts) or 'never taken'}.", sure
    )


def _stems(text: str) -> set[str]:
    words = re.findall(r"\w+", _FILLER.sub("", text[:300].lower()))
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)[:6] for word in words}


def _option(case: Case, words: str) -> str | None:
    """The one option that these words name, if they plainly name one."""
    if re.search(r"\b(?:not|against|no|neither|over|than|instead|that)\b|n['’]t", words):
        return None
    options = {case.verdict.choice, case.verdict.runner_up or OTHER, *case.votes.values()} - {OTHER}
    stems = _stems(" ".join(re.split(r"\b(?:and|but|because|while|so|if)\b", words)[0].split()[:6]))
    named = [o for o in options if stems & _stems(o).difference(*(_stems(p) for p in options - {o}))]
    return named[0] if len(named) == 1 else None


def _stance(case: Case, rest: str) -> Stance | None:
    """None when the words are not about the vote."""
    about = _ABOUT.match(rest[:300].lower())
    if not about:
        return None
    # "That you should hire rather than outsource" names hiring.
    words = re.sub(
        r"^(?:that )?(?:you|we) (?:should|must)\b| (?:rather than|instead of) .*", "", about["object"].strip()
    )
    words, option = words.strip(), _option(case, words)
    if re.match(r"(?:on|that|about)\b", words) and not about["vote"]:
        return None
    if re.fullmatch(
        r"(?:with )?(?:it|this|(?:this|the same) (?:option|course|path|choice|verdict|answer))?", words
    ):
        return Stance(None, plain=True)
    # "Recommends keeping a close eye on churn" shares a word with "Keep $29", and is about something else.
    said = _stems(re.split(r"\b(?:and|but|because|while|so|given|despite|for its)\b", words)[0])
    extra = said - _stems(option or "")
    if about["vote"] or (option and len(extra) * 2 <= len(said)):
        return Stance(option, plain=bool(about["vote"]) or not extra)
    return None


def _unanimity(case: Case, text: str) -> Problems:
    for match in _UNANIMOUS.finditer(text):
        before, rest = text[: match.start()].lower(), text[match.end() :].lower()
        if _DENIED.search(before) or _OUTSIDERS.search(before[-40:] + rest[:25]):
            continue
        on_a_point = re.match(
            r" (?:that|on(?! the (?:council|panel))|about|over|in (?!favou?r|recommend|choos|back))", rest
        )
        # "Unanimously flagged churn" is about a point; "unanimously backs it" and "is unanimous" are not.
        whole = match["quiet"] or match[0].lower().endswith(("ous", "ity"))
        on_the_choice = on_a_point and (stance := _stance(case, f" agree{rest}")) and stance.plain
        # Advice in other words than the option's may be a shared point, so the vote is only set beside it.
        advice = re.match(r" that (?:you|we) (?:should|must)\b(?! not)", rest)
        if (on_a_point and not (on_the_choice or advice)) or (
            not whole and re.match(" [a-z]", rest) and not _stance(case, rest)
        ):
            continue
        rounds = [case.votes, case.first_votes] if re.search("first|initial|began", before) else [case.votes]
        yield (
            None
            if any(len(_blocs(votes)) == 1 for votes in rounds)
            else _vote(case, match[0], sure=not match["quiet"] and bool(on_the_choice or not on_a_point))
        )


def _counts(case: Case, text: str) -> Problems:
    for match in _COUNT.finditer(text):
        before, noun = text[: match.start()].lower(), (match["noun"] or "").lower()
        planned = (match["total"] or match["of"] or "") and _number(match["total"] or match["of"])
        stance, others = _stance(case, text[match.end() :]), re.search(r"(?:other|remaining) $", before)
        # With no noun, "all three say" may be three quotes from builders.
        seats = noun or planned in (len(case.names), len(case.votes))
        council = re.search(
            rf"{_SEATS}|council|{'|'.join(map(re.escape, case.names.values()))}", before, re.I
        )
        if not (seats or (council and stance and stance.option)) or _DENIED.search(before):
            continue
        present, who = (case.reviews, "reviewed") if "review" in noun else (len(case.votes), "answered")
        count = (planned or present) if match["all"] else _number(match["some"] or match["bare"])
        if count > present and not re.match(r" (?:were|was) (?:asked|seated|planned)", text[match.end() :]):
            yield Problem(f"The verdict says “{match[0]}”, but only {present} {who}.", bool(seats))
        elif stance and who == "answered" and not before.endswith("least ") and (stance.option or not others):
            rounds = (case.votes, case.first_votes)
            if stance.option:
                possible = [backing(votes, stance.option) for votes in rounds]
            else:
                possible = [n for votes in rounds for b in _blocs(votes) for n in (b, len(votes) - b)]
            # "One advisor would wait" does not say that only one would.
            some = match["bare"] and not (others or before.endswith(("only ", "just ")))
            fair = count in possible or (some and count < max(possible, default=0))
            claim = text[match.start() - len(others[0] if others else "") : match.end()]
            yield None if fair else _vote(case, claim, stance.plain and bool(seats) and not others)
        else:
            yield None


def _shares(case: Case, text: str) -> Problems:
    """Most advisors chose it; no advisor did."""
    most = rf"(?:most|majority)(?: of)?(?: the)? (?:{_SEATS}|council)|(?:the|a|clear|narrow) majority(?! of)"
    for match in re.finditer(
        rf"\b(?:(?P<most>{most})|{_NOBODY}|no(?:body| one)(?= (?:voted|argued)))", text, re.I
    ):
        stance = _stance(case, text[match.end() :])
        if stance and stance.option and not _DENIED.search(text[: match.start()].lower()):
            counts = [(backing(v, stance.option), len(v)) for v in (case.votes, case.first_votes) if v]
            fair = any(n * 2 > voters if match["most"] else not n for n, voters in counts)
            claim = re.split("[,.;:]", text[match.start() :])[0]
            sure = stance.plain and re.search(rf"{_SEATS}|council", match[0])
            yield None if fair else _vote(case, claim, bool(sure))


def _is_tally(match: re.Match[str]) -> bool:
    before, after = match.string[: match.start()].lower(), match.string[match.end() :].lower()
    led = re.search(
        r"\b(?:split|voted?|divided|majority|council|panel|advis[oe]rs)(?: was| is| of| went)? \(?$", before
    )
    named = re.match(r" (?:split|vote|majority)", after) or " votes " in match[0]
    return bool(
        (led or named) and not _OUTSIDERS.search(before[-30:] + after[:20]) and "equity" not in before
    )


def _tallies(case: Case, text: str) -> Problems:
    for match in filter(_is_tally, _TALLY.finditer(text)):
        claimed = sorted((n for part in match.groups() if part and (n := _number(part))), reverse=True)
        rounds = [blocs for votes in (case.votes, case.first_votes) if (blocs := _blocs(votes))]
        fair = any(claimed in (b, b[:2], sorted([b[0], sum(b[1:])], reverse=True)) for b in rounds)
        yield None if fair and countable(case) else _vote(case, match[0])


def _named(case: Case, text: str) -> Problems:
    anyone = "|".join(map(re.escape, case.names.values()))
    others = rf"(?:(?:, (?:the )?(?:{anyone})){{0,8}},? and (?:the )?(?:{anyone}))?"
    for seat, name in case.names.items():
        for match in re.finditer(rf"\b{re.escape(name)}{others}", text) if name in text else ():
            before, rest = text[: match.start()].lower(), text[match.end() :]
            if re.search(
                r"(?:one|all|s) (?:but|except|bar|save|apart from|other than) (?:the )?$", before[-30:]
            ):
                continue
            rest = _ONLY.sub(lambda only: " alone" + " would" * (only[1] == "to"), rest, count=1)
            lone = re.search(rf"{_LONE}(?: was| is| came from|,|:)? (?:the )?$", before[-50:])
            lone = lone or re.match(
                rf"(?:,| was| is| cast) the (?:lone |only |sole )?{_LONE}(?! on| about)", rest
            )
            against = re.match(rf"{_ALSO} voted against ([^.,;:]*)", rest)
            opposed = against and _option(case, against[1]) == case.verdict.choice
            dissents = lone or opposed or re.match(rf"{_ALSO} {_DISSENTS}", rest)
            alone = lone or rest.startswith(" alone") or re.search(r"\bonly (?:the )?$", before)
            stance, chose = _stance(case, rest), {case.votes.get(seat), case.first_votes.get(seat)} - {None}
            if seat not in case.votes:
                if dissents or re.match(
                    rf"{_SILENT}{_ALSO} (?:{_SPEAKS}|[a-z]+(?:s|ed))\b|['’]s (?:warning|point|view)", rest
                ):
                    yield Problem(
                        f"The verdict reports a view of {name}, but that seat never answered.",
                        bool(stance or re.match(rf" (?:{_SPEAKS})\b", rest)),
                    )
            elif dissents and chose == {case.verdict.choice} - {OTHER}:
                yield Problem(
                    f"The verdict has {name} dissenting, but that seat chose the same option.", bool(lone)
                )
            elif stance and stance.option and stance.option not in chose and countable(case):
                # A course of a seat's own may well begin with one of the options.
                if OTHER not in chose or re.match(rf" (?:{_VOTES})", rest):
                    wrong = f"The verdict has {name} choosing “{brief(stance.option)}”, but that seat chose"
                    yield Problem(f"{wrong} “{brief(case.votes[seat])}”.", stance.plain)
            elif alone and match[0] == name and (dissents or (stance and stance.option)):
                peers = [
                    v != case.verdict.choice if dissents else v in chose - {OTHER}
                    for v in case.votes.values()
                ]
                claim = text.rstrip(".")
                yield None if sum(peers) <= 1 else _vote(case, claim, sure=False)
            elif stance or dissents:
                yield None


def _declared(case: Case) -> Iterator[str | None]:
    verdict = case.verdict
    for view in (*verdict.agreements, *(side for clash in verdict.clashes for side in clash.sides)):
        seats, point = list(dict.fromkeys(view.seats)), brief(view.point, 80).rstrip(".")
        absent = [case.names.get(seat, brief(seat, 40)) for seat in seats if seat not in case.votes]
        yield f"The verdict credits “{point}” to {', '.join(absent)}, who never answered." if absent else None
        # A point that is simply an option's own words is a claim about the vote.
        options = {verdict.choice, *case.votes.values()} - {OTHER} if countable(case) else set()
        for option in sorted(o for o in options if _stems(o) and _stems(o) == _stems(view.point)):
            chose = {s for votes in (case.votes, case.first_votes) for s in votes if votes[s] == option}
            others = [
                case.names.get(seat, seat) for seat in seats if seat in case.votes and seat not in chose
            ]
            yield (
                f"The verdict credits “{point}” to {', '.join(others)}, who chose otherwise."
                if others
                else None
            )
    for spot in verdict.blind_spots:
        point, claimed = brief(spot.point, 80).rstrip("."), spot.reviewers or 1
        if spot.origin == "moderator" and not case.moderated:
            yield f"The blind spot “{point}” is credited to the moderator, but none took part."
        elif spot.origin == "reviewers" and claimed > case.reviews:
            credit = f"is credited to {claimed} of the reviewers"
            yield f"The blind spot “{point}” {credit}, but there were {case.reviews}."
        else:
            yield None
    for option in set(case.votes.values()) - {verdict.choice}:
        if (count := backing(case.votes, option)) * 2 > len(case.votes):
            unexplained = (
                f"The verdict overrules the {count} of {len(case.votes)} advisors who chose “{brief(option)}”"
            )
            yield None if (verdict.overrule_reason or "").strip() else f"{unexplained}, and gives no reason."
