"""What the verdict says of the council, against who answered and what they chose.

Advisors can share a point and still choose differently, so a count is held against the vote only when
its words are about the choice. Any other count need only be possible.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from decision_council.audit.case import Case
from decision_council.audit.findings import Finding
from decision_council.audit.prose import Checks, Sentence, brief
from decision_council.protocol.base import OTHER
from decision_council.protocol.figures import WORDS

_N = rf"(?:\d\d?|{'|'.join(list(WORDS)[:13])})"
_SEATS = r"(?:advis[oe]rs?|lenses|lens|panell?ists?|council members?)"
_VOTES = r"chose|choose|chooses|picked|voted?|votes|opted"
_LEANS = r"back(?:s|ed)?|favou?r(?:s|ed)?|prefer(?:s|red)?|recommend(?:s|ed)?|support(?:s|ed)?|want(?:s|ed)?"
_LEANS += r"|says?|said|would|agreed?|converged?|endorsed?|landed|sided?|reached"
_SPEAKS = rf"{_VOTES}|{_LEANS}|argue[sd]?|warn(?:s|ed)?|note[sd]?|flag(?:s|ged)?|raised|found|sees?|saw"
_COUNT = re.compile(
    rf"\b(?:(?P<all>all|every|each)(?: of)?(?: the)?(?: (?P<total>{_N}))?"
    rf"|(?P<some>{_N})(?:(?: out)? of (?:the )?|/)(?P<of>{_N})|(?P<bare>{_N}))"
    rf"(?: (?P<noun>{_SEATS}|reviewers?)\b|(?: seats)?(?= (?:{_SPEAKS})\b))",
    re.IGNORECASE,
)
_TALLY = re.compile(
    rf"(?<![\d$.,–-])\b({_N})(?:[-–]| to |-to-)({_N})(?:[-–]({_N}))?\b(?![-–%]|[.,]\d)", re.IGNORECASE
)
_UNANIMOUS = re.compile(r"\bunanim(?:ous(?:ly)?|ity)\b|\b(?:whole|entire) (?:council|panel)\b", re.IGNORECASE)
_DENIED = re.compile(
    r"(?:\b(?:not|no|never|near|nearly|almost|from|than|short of|without|if|were|had)|n['’]t)\b[\w -]{0,14}$"
)
_OUTSIDERS = re.compile(
    r"\b(?:board|partners|\w+holders|investors|jury|court|consent|approval|reviewers|\w*founders)\b"
)
_ABOUT = re.compile(
    rf"(?: who answered| that answered| independently| also| initially| ultimately| still)* "
    rf"(?:(?P<vote>{_VOTES})|{_LEANS})\b(?P<object>[^.,;:(—]*)"
)
_FILLER = re.compile(r"\b(?:the|an?|to|for|of|and|or|on|in|at|as|is|it|with|now|y?our|first|before|after)\b")


def counts_seats(text: str) -> list[tuple[int, int]]:
    """Where the text counts advisors or votes."""
    tallies = [match for match in _TALLY.finditer(text) if _is_tally(match)]
    return [match.span() for match in (*_COUNT.finditer(text), *tallies)]


def backing(votes: Mapping[str, str], option: str) -> int:
    count = sum(choice == option for choice in votes.values())
    return min(count, 1) if option == OTHER else count


def checks(case: Case, sentences: list[Sentence]) -> Checks:
    for sentence in sentences:
        for problem in (
            *_unanimity(case, sentence.text),
            *_counts(case, sentence.text),
            *_majority(case, sentence.text),
            *_tallies(case, sentence.text),
            *_named(case, sentence.text),
        ):
            yield _finding(problem, sentence.deciding)
    yield from (_finding(problem, deciding=False) for problem in _declared(case))


def _finding(problem: str | None, deciding: bool) -> Finding | None:
    return Finding(kind="agreement", message=problem, failed=True, deciding=deciding) if problem else None


def _number(word: str) -> int:
    return int(word) if word.isdecimal() else WORDS.get(word.lower(), 0)


def _blocs(votes: Mapping[str, str]) -> list[int]:
    counts = Counter(votes.values())
    alone = [1] * counts.pop(OTHER, 0)
    return sorted([*counts.values(), *alone], reverse=True)


def _vote(case: Case, claim: str) -> str:
    parts = [
        f"{count} for {'something else' if option == OTHER else f'“{brief(option, 60)}”'}"
        for option, count in Counter(case.votes.values()).most_common()
    ]
    return f"The verdict says “{brief(claim)}”, but the vote was {', '.join(parts) or 'never taken'}."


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


def _choice(case: Case, rest: str) -> tuple[bool, str | None]:
    """Whether the words after a count are about the vote, and which option they name."""
    about = _ABOUT.match(rest.lower())
    if not about:
        return False, None
    words, option = about["object"].strip(), _option(case, about["object"])
    if re.match(r"(?:on|that|about)\b", words) and not about["vote"]:
        return False, None
    verdicts = re.fullmatch(
        r"(?:with )?(?:it|this|(?:this|the same) (?:option|course|path|choice|verdict|answer))?", words
    )
    return bool(about["vote"] or option or verdicts), option


def _unanimity(case: Case, text: str) -> Iterator[str | None]:
    for match in _UNANIMOUS.finditer(text):
        before, rest = text[: match.start()].lower(), text[match.end() :].lower()
        if _DENIED.search(before) or _OUTSIDERS.search(before[-40:] + rest[:25]):
            continue
        on_a_point = re.match(r" (?:that|on|about|in (?!favou?r|recommend|choos|back))", rest)
        # "Unanimously flagged churn" is about a point; "unanimously backs it" and "is unanimous" are not.
        needs_a_verb = not match[0].lower().endswith(("ous", "ity")) and re.match(" [a-z]", rest)
        if on_a_point or (needs_a_verb and not _choice(case, rest)[0]):
            continue
        rounds = [case.votes, case.first_votes] if re.search("first|initial|began", before) else [case.votes]
        yield None if any(len(_blocs(votes)) == 1 for votes in rounds) else _vote(case, match[0])


def _counts(case: Case, text: str) -> Iterator[str | None]:
    for match in _COUNT.finditer(text):
        before, noun = text[: match.start()].lower(), (match["noun"] or "").lower()
        planned = (match["total"] or match["of"] or "") and _number(match["total"] or match["of"])
        # With no noun, "all three say" may be three quotes from builders.
        if (not noun and planned not in (len(case.names), len(case.votes))) or _DENIED.search(before):
            continue
        present, who = (case.reviews, "reviewed") if "review" in noun else (len(case.votes), "answered")
        count = (planned or present) if match["all"] else _number(match["some"] or match["bare"])
        about_the_vote, option = _choice(case, text[match.end() :])
        if count > present and not re.match(r" (?:were|was) (?:asked|seated|planned)", text[match.end() :]):
            yield f"The verdict says “{match[0]}”, but only {present} {who}."
        elif about_the_vote and who == "answered" and not re.search(r"(?:least|other|remaining) $", before):
            rounds = (case.votes, case.first_votes)
            if option:
                possible = [backing(votes, option) for votes in rounds]
            else:
                possible = [n for votes in rounds for b in _blocs(votes) for n in (b, len(votes) - b)]
            # "One advisor would wait" does not say that only one would.
            fair = count in possible or (match["bare"] and count < max(possible, default=0))
            yield None if fair else _vote(case, match[0])
        else:
            yield None


def _majority(case: Case, text: str) -> Iterator[str | None]:
    for match in re.finditer(rf"\b(?:most|majority)(?: of)?(?: the)? {_SEATS}", text, re.IGNORECASE):
        option = _choice(case, text[match.end() :])[1]
        if option and not _DENIED.search(text[: match.start()].lower()):
            fair = any(backing(votes, option) * 2 > len(votes) for votes in (case.votes, case.first_votes))
            yield None if fair else _vote(case, match[0])


def _is_tally(match: re.Match[str]) -> bool:
    before, after = match.string[: match.start()].lower(), match.string[match.end() :].lower()
    led = re.search(
        r"\b(?:split|voted?|divided|majority|council|panel|advis[oe]rs)(?: was| is| of| went)? \(?$", before
    )
    named = re.match(r" (?:split|vote|majority)", after)
    return bool(
        (led or named) and not _OUTSIDERS.search(before[-30:] + after[:20]) and "equity" not in before
    )


def _tallies(case: Case, text: str) -> Iterator[str | None]:
    for match in filter(_is_tally, _TALLY.finditer(text)):
        claimed = sorted((n for part in match.groups() if part and (n := _number(part))), reverse=True)
        rounds = [blocs for votes in (case.votes, case.first_votes) if (blocs := _blocs(votes))]
        fair = any(claimed in (b, b[:2], sorted([b[0], sum(b[1:])], reverse=True)) for b in rounds)
        yield None if fair else _vote(case, match[0])


def _named(case: Case, text: str) -> Iterator[str | None]:
    anyone = "|".join(map(re.escape, case.names.values()))
    others = rf"(?:(?:, (?:the )?(?:{anyone})){{0,8}},? and (?:the )?(?:{anyone}))?(?: all| both)?"
    for seat, name in case.names.items():
        speaks = rf"\b{re.escape(name)}{others}(?= (?:{_SPEAKS})\b)"
        for match in re.finditer(speaks, text) if name in text else ():
            if seat not in case.votes:
                yield f"The verdict reports a view of {name}, but that seat never answered."
                continue
            about = _ABOUT.match(text[match.end() :].lower())
            option = about and _option(case, about["object"])
            # What a seat "says" or "would" do may be a step on the way to another option.
            if about and option and re.search(rf"{_VOTES}|back|favou?r|prefer|recommend", about[0]):
                chose = case.votes[seat]
                fair = option in (chose, case.first_votes.get(seat)) or (chose == OTHER and not about["vote"])
                wrong = (
                    f"The verdict has {name} choosing “{brief(option)}”, but that seat chose"
                    f" “{brief(chose)}”."
                )
                yield None if fair else wrong


def _declared(case: Case) -> Iterator[str | None]:
    verdict = case.verdict
    for view in (*verdict.agreements, *(side for clash in verdict.clashes for side in clash.sides)):
        seats, point = list(dict.fromkeys(view.seats)), brief(view.point, 80).rstrip(".")
        absent = [case.names.get(seat, brief(seat, 40)) for seat in seats if seat not in case.votes]
        yield f"The verdict credits “{point}” to {', '.join(absent)}, who never answered." if absent else None
        # A point that is simply an option's own words is a claim about the vote.
        options = {verdict.choice, *case.votes.values()} - {OTHER}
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
