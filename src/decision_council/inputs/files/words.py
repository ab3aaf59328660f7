"""The words of a text that say what it is about, in a form that survives inflection."""

import re
import unicodedata
from functools import lru_cache

# Function words, and the words of deciding, which any question has and which point at no file.
COMMON = """
about above add after again all already also and another any anything are around bad because been before
being best better between big both but can choice choose come consider could council current currently day
days decide decision did does doing don down each either else even ever every first for from get give going
good got had has have help her here him his how idea instead into its just keep know last less let like look
lot make many may maybe might month months more most much must need new next not now off once one only
option options other our ours out over own per please put question rather really right same say see sense
shall she should since some start stay still such sure take than that the their them then there these they
thing things think this those three through time too try two under until use used using versus very want was
way week weeks well were what when where whether which while who why will with without work worth would year
years yes yet you your am an as at be by do go he if in is it me my no of on or so to up us vs we aber als
auch auf aus bei das dass dem den der des die ein eine einem einen einer für haben ich ist jetzt mit nach
nicht noch oder sich sind soll sollen sollte sollten über und uns unser unsere unseren von wenn werden wie
wir zum zur au aux avec ce ces cette dans de devons devrions doit du elle en est et faut il je la le les
mais nos notre nous ou par pas plus pour que qui sont sur un une al como con debemos deberíamos debo del el
es esta este las los más nuestra nuestro nuestros para pero por se sin su una uno com devemos dos não nossa
nosso uma che della di dobbiamo dovremmo gli non nostra nostro dat een het met moeten naar niet ons onze van
voor wij для если или как ли мы на нам наш наши не нужно по стоит что это
"""
UNSPACED = "\u0e00-\u0e7f\u30a1-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, katakana, Han, Hangul
WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W\d_{UNSPACED}\u3040-\u30a0]|[\u0900-\u0963\u0980-\u0dff])+")
FILLER = re.compile("我们|我們|应该|應該|是否|还是|這個|这个|可以|需要|[的了吗嗎呢是在和把]")
ENDING = re.compile(r"(?<=\w{3})(?:ations?|ing|ies|ed|es|en|[aeiosy]|[аеиоуыюя]{1,2}[вмхй]?)$")
_COMMON = frozenset(COMMON.split())


def terms(text: str) -> set[str]:
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", text))
    return {term for word in set(WORD.findall(text.casefold())) for term in _terms(word)}


@lru_cache(maxsize=20_000)
def _terms(word: str) -> tuple[str, ...]:
    if re.match(f"[{UNSPACED}]", word):  # no spaces mark the words, so overlapping pairs stand in for them
        return tuple(run[at : at + 2] for run in FILLER.split(word) for at in range(len(run) - 1))
    if len(word) < 2 or word in _COMMON:
        return ()
    while (shorter := ENDING.sub("", word[:30])) != word:
        word = shorter
    return (word[:7],)
