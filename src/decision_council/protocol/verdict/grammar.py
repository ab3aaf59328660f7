"""Just enough English grammar to tell a claim, which needs a source, from a proposal, which does not.

The functions take the lower-case words before and after a figure, and write the figure itself as 0.
"""

import re

from decision_council.protocol.figures import WORDS
from decision_council.protocol.verdict.rounding import HEDGE


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


NUMBER = _any(" ".join(WORDS))
_ARTICLE = _any("the an? your their our its his her my this these those each every all both some any no")
_PREPOSITION = _any("""about above across after against around at before below between by down during for from
    in into of off on onto out over past per than through to under up versus vs with within without""")
_AUXILIARY = _any("is are was were has have had will would can could may might should must does did been")
_IF = _any("if unless until once when whenever whichever provided assuming suppose imagine")
_BECAUSE = _any("because since which who where while whereas given but so though although yet")
_OTHER = _any("""and or then that as it you we they i he she them there be not now only just even still also
    more less most last next first new extra nearly almost roughly plus ago away today annual
    (?:hour|day|week|month|quarter|year)(?:s|ly)?""")
_GRAMMAR = re.compile("|".join((_ARTICLE, _PREPOSITION, _AUXILIARY, _IF, _BECAUSE, NUMBER, _OTHER)))
# Most of these verbs are nouns too, so their place in the clause decides.
_REPORT = _any("""add bring buy carry charge clear come cost cover drop earn eat fall gain get give grow keep
    last leave lose make mean need net offer owe pay reach rise run save sell show sit spend stand take total""")
_ORDER = _any("""accept add aim allocate allow ask bank book borrow budget build buy call cancel cap charge check
    choose commit counter cut do don't drop earmark email expect extend fix freeze fund get give go hire hold
    insist interview invest invite keep launch lease leave limit lock look lower make measure move negotiate
    offer open order pause pay pick pilot plan price push put raise reduce renew rent require reserve review
    revisit run save schedule sell send set shift ship sign spend split start stay stop survey switch take
    target tell test track treat trial trim try use wait walk watch""")
_PLURAL = r"[a-z-]+[^sui\W]s"
_BARE = rf"(?!(?:{_GRAMMAR.pattern}|note|remember|{_PLURAL}|\w+(?:[^e]ed|[^p]ly|\w\wing))\b)[a-z'’-]+"
_AMOUNT = rf"{HEDGE}?(?:[a-z]{{0,3}} ?[$€£¥₹]|\d|{NUMBER}\b)"

_BREAK = re.compile(
    rf"(?<!\d):|[;(—]|[,:)] | [–-] |\b(?=(?:and|or|then|{_IF}|{_BECAUSE}) |as (?:long|the|it|you)\b)"
)
_OPENING = re.compile(
    r"^(?:\W|\d\d?[.)] |(?:and|or|then|but|so|first|next|now|instead|also|just|only|never)\b)*"
)
_VERB = (
    rf"\b(?:{_AUXILIARY}|fell|rose|grew|found|took|said|says|gave|lost|won't|cannot)\b|\w['’](?:ll|re|ve)\b"
    rf"|(?<!\bthe)(?<!\byour) {_REPORT}s\b(?! (?:of|at|under|below|by)\b)"
)
_FINITE = re.compile(
    rf"{_VERB}|\b(?:you|they|we|it|most|{_PLURAL}) (?:[a-z]+ly |only |still |also )?{_REPORT}\b"
    rf"|\w (?!(?:{_GRAMMAR.pattern}|minus|times) )[a-z]+(?:s|ed) (?:by |on |{_ARTICLE} )?(?:[$€£¥₹\d]|the\b)"
    rf"|\b(?:they|he|she) [a-z]|{_PLURAL} (?:meet|begin|start|end|open|close) on "
)
# An order opens with a bare verb. "Rent a van" is one; "Rent is high" and "Rent of $900" are not.
_COMMAND = re.compile(
    rf"(?!(?:round|phase|option|tier|series) ){_BARE} (?:{_ARTICLE} |them |it |yoursel|{_AMOUNT})"
    rf"|{_ORDER}\b(?! of )(?!(?: (?!that|what)[a-z]+)? ?(?:{_VERB}))"
    rf"|{_BARE} (?!of )(?:{_PREPOSITION}|back|aside) (?!.*(?:{_FINITE.pattern}))"
)
_NORM = _any(r"""should must ought might may.want recommend\w* suggest\w* propos\w+ criteri\w+ target goal aim
    threshold trigger success bar ceiling floor cut-?off tripwire buffer cushion assum\w+ has.to say
    perhaps maybe ^were""")
_ADVISES = re.compile(
    rf"\b(?:{_NORM}|(?:test|rule|plan|line) is|(?:i|we)(?: would|['’]d)|worth \w+ing"
    rf"|(?:you (?:can|could)|(?:better|best|need|is|enough|you|want) to|you want) (?:{_ORDER}|at least|0))\b"
    r"|^an? (?:\w+ )?(?:fair|good|safe|sensible|reasonable|realistic|prudent|modest)\b"
)
_PREDICTS = re.compile(
    r"\b(?:earn|sav(?:e|ing)|expect|gain|yield|bring|generat|net|worth|los[et]|cost|avoid|pocket|leaving)\w*"
    rf"(?: (?:you|of|in|an?|extra|another)){{0,2}} {HEDGE}?$"
)
_DEFINITE = re.compile(
    r"(?:\b(?:the|your|their|its|his|her)|(?<!let)['’]s)(?: (?:current|existing|quoted|promised))? [a-z]?$"
    rf"|\b(?:your|their|\w+['’]s)(?: [a-z-]+){{1,2}} of {HEDGE}?$"
)
_SUPPOSED = re.compile(
    r"(?:whereas |while )?(?:even|an?|any\w*|something|(?:fewer|less|more) than|\w\w+ing)\b"
)
_JUDGED = re.compile(
    r"\b(?:would|could|should|means?|enough|plenty|fair|reasonable|sensible|prudent|too|will (?:tell|show|do))\b"
)
_SCENE = re.compile(
    r"(?:even|above|below|under|over|up to|between|beyond|past|by|for|after|(?:week|day|month)s?) "
)
_CITES = re.compile(
    r"\b(?:research|stud(?:y|ies)|industry|benchmarks?|typical(?! (?:night|day|week|month|year))|usually|average of"
    r"|generally|historically|tends? to|market rate|going rate|comparable|similar|national|most (?!of\b)\w)"
)
# A plural with no article names a kind: "mobile groomers lose", "70% of startups".
_KINDS = re.compile(
    rf"^(?!{_ORDER} )(?:{_BARE} ){{1,3}}{_PLURAL} (?:{_PREPOSITION} [a-z ]+ )?(?:{_BARE}|are|have|that)\b"
    rf"|(?:^|that |and |{HEDGE})0 of (?:{_BARE} ){{0,2}}{_PLURAL}\b"
)
_LESS = re.compile(r" (?:less|lower|cheaper|fewer|below|smaller|off|(?:pay |price )?(?:cut|drop|discount))\b")
_MORE = re.compile(
    r" (?:more|higher|dearer|above|larger|bigger|(?:pay |price )?(?:rise|raise|increase|jump))\b"
)
_FALLS = re.compile(rf"\b(?:(?:cut|reduce|lower)s?(?: [a-z]+){{0,4}} by|(?:fall|drop)s?(?: by)?) {HEDGE}?$")
_RISES = re.compile(
    rf"\b(?:(?:raise|lift|increase)s?(?: [a-z]+){{0,4}} by|(?:rise|grow)s?(?: by)?) {HEDGE}?$"
)


def way(before: str, after: str) -> str | None:
    """Which way the words round a percentage say that it runs."""
    if _LESS.match(after) or _FALLS.search(before[-60:]):
        return "less"
    return "more" if _MORE.match(after) or _RISES.search(before[-60:]) else None


def stems(text: str) -> frozenset[str]:
    """The words that carry a text's meaning, cut so that saved and savings are one."""
    words = [word for word in re.findall(r"[^\W\d_]{2,}", text.lower()) if not _GRAMMAR.fullmatch(word)]
    return frozenset(re.sub(r"(?<=\w{3})(?:ings?|ed|es|e|s|y|ies)$", "", word)[:5] for word in words)


def phrase(words: str) -> list[str]:
    """The words up to the first that is only grammar."""
    found = re.findall(r"[^\W\d_]+|[^\s'’-]", words)
    return found[: next((at for at, w in enumerate(found) if not w.isalpha() or _GRAMMAR.fullmatch(w)), None)]


def clause(before: str, after: str = "") -> str:
    return _BREAK.split(before)[-1] + _BREAK.split(after)[0]


def definite(before: str) -> bool:
    """To speak of "their $95,000 offer" takes the figure as known, even inside an instruction."""
    return bool(_DEFINITE.search(before[-60:]))


def general(before: str, after: str) -> bool:
    """Whether it speaks of the world at large, which the user's own figures cannot bear out."""
    words = clause(before, f"0{after}").lstrip()
    kinds = _KINDS.search(words) and not re.search(r"\byou\b|\bof your\b", words)
    return bool(kinds or _CITES.search(before + clause("", after))) and not definite(before)


def asserts(before: str) -> bool:
    """Whether the clause has had its verb, and states a fact."""
    return bool(_FINITE.search(f"{clause(before)}0")) and not proposes(before, "")


def proposes(before: str, after: str) -> bool:
    """Whether the figure is an instruction, a target, a condition or a what-if."""
    pieces, rest = _BREAK.split(before.rpartition(";")[2]), clause("", after)
    if definite(before) or (_PREDICTS.search(before[-60:]) and not re.match(rf" ?{_IF} ", pieces[-1])):
        return False
    # A piece with no verb of its own, such as an item of a list, takes the mood of the one before it.
    for back, piece in enumerate(reversed(pieces)):
        words = _OPENING.sub("", piece)
        whole = words if back else f"{words}0{rest}"
        if re.match(rf"{_IF} |as long as ", words):
            return ", " not in before[before.rindex(piece) :] or not _FINITE.search(whole)
        # In "clusters fail over and cut load by 85%" the second verb has a subject too.
        joined = piece.startswith("and ") and _KINDS.match("".join(pieces[-back - 2 : -back - 1]))
        if _ADVISES.search(words + "0" * (not back)) or (_COMMAND.match(whole) and not joined):
            return True
        if _FINITE.search(words) or _KINDS.search(whole):
            return False
        if not back and words != "at " and _FINITE.search(f"0{rest}"):
            # The figure is in the subject: "a 30% fall would hurt", "twenty calls are enough".
            return bool(_SUPPOSED.match(words) or (not words.endswith(" of ") and _JUDGED.search(rest)))
        if not back and re.search(r"\w (?:above|below|under|no \w+ than) $", words):
            return True
        if re.match(rf" ?{_BECAUSE} ", piece):
            return False
    # No verb yet, so it sets the scene for what follows: "Above 5%, stop", but not "With $840k, wait".
    return bool(_SCENE.match(words) or (words.startswith("at ") and re.search("would|could|still", after)))
