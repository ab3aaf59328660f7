"""Cuts text into the words that are indexed and searched for, so that both databases find the same runs."""

import re
import unicodedata

_LONGEST = 40
_MOST_TERMS = 20
_MOST_INDEXED = 150_000  # characters of distinct words, which keeps a run within the megabyte of a tsvector
# Scripts written without spaces: Thai, Lao, Burmese, Khmer, kana and Chinese characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def words(text: str) -> list[str]:
    """Each once, without case or accents. Where a script has no spaces, every pair of characters is one."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text).casefold().translate(_UNDECOMPOSED)
        text = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Mc", "Cf"))
    found = []
    for match in _WORD.finditer(re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())):
        if unspaced := match[1]:
            found += [unspaced[at : at + 2] for at in range(len(unspaced))]
        else:
            found.append(match[0][:_LONGEST])
    return list(dict.fromkeys(found))


def indexed(text: str) -> str:
    return " ".join(words(text))[:_MOST_INDEXED].rstrip()


def terms(query: str) -> list[str]:
    """Each matches any word that it starts. None holds a character that a query language would read."""
    return words(query[:2000])[:_MOST_TERMS]
