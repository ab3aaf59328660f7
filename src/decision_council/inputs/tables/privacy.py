"""Personal identifiers become stand-ins, and a column of passwords refuses its file."""

import csv
import hashlib
import os
import re
import secrets
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import compress, groupby, zip_longest
from pathlib import Path

import numpy as np

from decision_council.errors import InputError
from decision_council.inputs import paths
from decision_council.inputs.files.secrets import check_column, check_text
from decision_council.inputs.tables.amounts import shapes
from decision_council.inputs.tables.columns import Column, is_missing, kind
from decision_council.inputs.tables.sheet import STORED, Sheet, short, written

# Figures and bare names hold no secret. A name such as "password" is judged with its column.
HARMLESS = re.compile(rf"{STORED}.*|[-+$€£%\d .,:/TZ]*|[^\W\d]{{1,20}}(?:[ -][^\W\d]{{1,20}})?")
NUMBER = r" ?(no|nr|num|number|nummer|id)"
PERSONAL = re.compile(
    r"\b((tele|cell|mobile)?phone|tel|telefon\w*|tel[eé]fono|téléphone|mobile?|cell|celular|handy|fax|whatsapp"
    r"|msisdn|ssn|sin|nino|nhs|tin|itin|social security|national (id|insurance|identity)|passport|tax ?(payer )?id"
    r"|sécu|sécurité sociale|sozialversicherung\w*|codice fiscale"
    r"|dni|nie|nif|cpf|curp|bsn|pesel|aadhaa?r|nric|personnummer|steuer ?id|drivers? licen[cs]e|identity"
    r"|iban|pan|(credit|debit|id) ?card|card|bank ?account|konto\w*|rib|clabe|routing|acct|account$"
    rf"|(account|a c|contact|ni|cc|id|licen[cs]e|personal){NUMBER}(?<!account id)(?<!contact id)"
    r"|телефон|паспорт|инн|снилс)\b"
    r"|电话|電話|手机|携帯|身份证|卡号|账号|口座番号|전화"
)
MEASURE = re.compile(
    r"\b(sales|revenue|costs?|spend|amount|total|balance|fees?|price|count|users|visits|limit|bill|budget"
    r"|payments?|volume|value|date|expenses?|profit|income|customers|subscribers|orders|units|usage|traffic)\b"
)
LETTER = r"A-Za-z\u00c0-\u1fff"  # not of Chinese or Japanese, whose sentences run on into an address
EMAIL = re.compile(
    rf"(?<![{LETTER}\d_.%+-])[{LETTER}\d_.%+'-]{{1,64}}@(?:[{LETTER}\d_-]{{1,63}}\.)+[{LETTER}]{{2,24}}"
)
# Numbers that show by their own form what they are, in any column and within a sentence.
SELF_EVIDENT = re.compile(
    r"(?<![\w.-])(?:(?P<iban>[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?|[a-z]{2}\d\d[a-z0-9]{11,30})"
    r"|(?P<card>\d{4}(?:[ -]?\d{4}){3}|\d{4}[ -]?\d{6}[ -]?\d{5})"
    r"|\d{3}-\d\d-\d{4}|\d{3}\.\d{3}\.\d{3}-\d\d|[A-Z]{2}(?: ?\d\d){3} ?[A-D]"
    r"|(?P<phone>\+\d[\d ().-]{7,18}\d)|(?:1[ -])?(?:\(\d{3}\) ?|\d{3}[-. ])\d{3}[-. ]\d{4}"
    r"|0\d{2,4}[ /]\d{3,4} ?\d{3,4}|0\d(?:[ .]\d\d){4})(?![\w-]|[.,]\d)"
)
# Any other number in a sentence is judged by the words before it, as a column is by its name.
NUMBER_IN_TEXT = re.compile(
    r"(?<![A-Za-z\d_])(?>[A-Z]{0,2}\(?\d(?:(?:\) |[ ()./-])?\d){2,24}[A-Z]?)(?![A-Za-z_]|[,:]\d)"
)
LINKS = re.compile(r"( (is|was|on|at|no|nr|number|code|me|him|her|us|them|ist|es|est)){1,4}$")
CALLING = re.compile(r"\b(call|ring|text|dial|account|a c)$|\b(call|ring|reach|text) \w+ (on|at)$")
PIN = re.compile(r"\b(pin|cvv|cvc|security code|(door|access|alarm) code)( ?(code|no|number|2))?$")
# Across a wide table, a row named "Phone" may be a product's sales. These can be nothing else.
SURELY_PERSONAL = re.compile(rf"\b(ssn|social security|passport|iban)\b|\b{NUMBER}$")
# What parts the cells of a table that is written as text. In a sentence, a space follows a comma.
SEPARATORS = {"|": r"\|", "\t": r"\S\t", ";": r";\S", ",": r"\D,\S|,[^\s\d]|,\d{4}"}
MANY_DIGITS = re.compile(r"\d(?:[ ()./-]{0,2}\d){5}")


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-z])(?=\d)", " ", name.replace("'", ""))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def check_cells(sheet: Sheet) -> None:
    """Every cell that can be seen, since a query can reach those that no description shows."""
    seen = np.zeros(len(sheet.cells), bool)
    seen[np.delete(sheet.grid, list(sheet.hidden), axis=0)] = True
    cells = [cell for cell in compress(sheet.cells, seen.tolist()) if len(cell) > 7]
    found = shapes(cells)
    suspects = {shape for shape in set(found) if not HARMLESS.fullmatch(shape)}
    try:
        check_text("\n\n".join(compress(cells, map(suspects.__contains__, found))))
    except InputError as error:
        raise InputError("a cell " + re.sub(r" \(line \d+\)", "", str(error))) from error


def check_secrets(column: Column) -> None:
    cells = column.cells[:: len(column.cells) // 50 + 1]
    try:
        check_column(column.name, [written(cell) for cell in cells])
    except InputError as error:
        raise InputError(
            f'its column "{short(column.name)}" holds passwords or keys, and secrets are never sent; '
            "attach a copy without it"
        ) from error


def _create_key(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "key")
        draft.touch(0o600)
        draft.write_bytes(secrets.token_bytes(32))
        with suppress(FileExistsError):  # of two at once, the first wins
            os.link(draft, path)


class StandIns:
    """A stand-in is a keyed hash, so equal values still join, and guesses cannot be tried without the key."""

    @cached_property
    def _key(self) -> bytes:
        # Kept, because a run's files may be read by different processes, days apart.
        path = paths.home() / "stand-ins.key"
        try:
            if not path.exists():
                _create_key(path)
            return hashlib.sha256(path.read_bytes()).digest()
        except OSError as error:
            raise InputError(
                f"its stand-ins need a key in {path}, which failed ({error.strerror})"
            ) from error

    def _of(self, prefix: str, value: str) -> str:
        return f"{prefix}_{hashlib.blake2s(value.encode(), key=self._key, digest_size=7).hexdigest()}"

    def _number(self, cell: str) -> str:
        # A spreadsheet drops leading zeros, and people space a number as they like.
        return self._of("id", re.sub(r"[\W_]", "", cell.removesuffix(".0")).upper().lstrip("0"))

    def _evident(self, match: re.Match[str]) -> str:
        digits = re.sub(r"\D", "", match[0])
        if (match["card"] and not _is_card(digits)) or (match["iban"] and not _is_iban(match[0])):
            return match[0]
        if match["phone"] and (len(digits) < 10 or re.fullmatch(r"\+\d+\.\d+", match[0])):
            return match[0]
        return self._number(match[0])

    def _named(self, match: re.Match[str]) -> str:
        name = _name_of(match)
        return self._number(match[0]) if name and _is_personal(name, [match[0]]) else match[0]

    def in_text(self, text: str) -> str:
        if EMAIL.fullmatch(text):
            return self._of("email", text.lower())
        if "@" in text:
            text = EMAIL.sub(lambda match: self._of("email", match[0].lower()), text)
        if MANY_DIGITS.search(text):
            text = SELF_EVIDENT.sub(self._evident, text)
        return NUMBER_IN_TEXT.sub(self._named, text)

    def in_table(self, columns: list[Column]) -> list[str]:
        """The names of the columns in which any cell was replaced."""
        changed = [column.name for column in columns if self._in_column(column)]
        if len(columns) < 2 or len(columns[0].cells) < len(columns[0].places):
            return changed
        # In a form, each row has a name of its own, and the value stands beside it.
        names, *others = columns
        for row, place in enumerate(names.places[:200].tolist()):
            name = names.cells[place]
            beside = others[:1] if len(others) < 3 else []
            if SURELY_PERSONAL.search(_words(name[:80])):
                beside = others
            for values in beside:
                cell = values.cells[values.places[row]]
                if not cell.startswith("id_") and _is_personal(name, [cell]):
                    values.cells[values.places[row]] = self._whole(cell)
                    changed.append(values.name)
        return list(dict.fromkeys(changed))

    def in_document(self, text: str) -> str:
        """In its tables alone: two lines or more that have one separator."""
        lines = []
        for separator, group in groupby(text.split("\n"), _separator):
            run = list(group)
            lines += self._in_lines(run, separator) if separator and len(run) > 1 else run
        return "\n".join(lines)

    def _in_lines(self, lines: list[str], separator: str) -> list[str]:
        rows = [_cells(line, separator) for line in lines]
        personal = {
            at
            for at, name in enumerate(rows[0])
            if _is_personal(name, [row[at] for row in rows[1:] if at < len(row)], heading=True)
        }
        replaced = []
        for line, row in zip(lines, rows, strict=True):
            is_form = sum(map(bool, row)) == 2
            for at, (name, cell) in enumerate(zip(["", *row], row, strict=False)):
                named = at in personal or (is_form and _is_personal(name, [cell]))
                if not cell.startswith("id_"):  # a mail's attachments come with theirs
                    line = line.replace(cell, self._whole(cell) if named else self.in_text(cell))
            replaced.append(line)
        return replaced

    def _in_column(self, column: Column) -> bool:
        cells = column.cells
        if _is_personal(column.name, cells, heading=True):
            replaced = [self._whole(cell) for cell in cells]
        else:
            found = shapes(cells)
            suspects = {shape for shape in set(found) if _may_identify(shape)}
            # One long order number in ten passes for a card's, so the whole column decides.
            if not _are_cards(cells):
                suspects = {shape for shape in suspects if not written(shape).isdigit()}
            if not suspects:
                return False
            pairs = zip(cells, found, strict=True)
            replaced = [self.in_text(written(cell)) if shape in suspects else cell for cell, shape in pairs]
        column.cells = replaced
        return replaced != cells

    def _whole(self, cell: str) -> str:
        if "@" in cell or sum(map(str.isdigit, cell)) < 2:
            return self.in_text(cell)
        return self._number(written(cell))

    def in_row(self, cells: Sequence[str], headings: Sequence[str] = ()) -> list[str]:
        """For titles and forms, where a value stands to the right of its name, or under it."""
        shown, before = [], ""
        for cell, heading in zip_longest(cells, headings, fillvalue=""):
            named = _is_personal(before, [cell]) or _is_personal(heading, [cell], heading=True)
            shown.append(self._whole(cell) if named else self.in_text(cell))
            before = cell or before
        return shown


def _separator(line: str) -> str | None:
    return next((sign for sign, pattern in SEPARATORS.items() if re.search(pattern, line)), None)


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator))
    except csv.Error:  # a cell too long for it
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _may_identify(shape: str) -> bool:
    if "@" in shape or (MANY_DIGITS.search(shape) and SELF_EVIDENT.search(shape)):
        return True
    return any(map(_name_of, NUMBER_IN_TEXT.finditer(shape)))


def _name_of(number: re.Match[str]) -> str:
    return _last_name(number.string[max(0, number.start() - 40) : number.start()])


@lru_cache(maxsize=10_000)
def _last_name(text: str) -> str:
    """The name of an identifier with which the text ends, as "her passport is" does, or nothing."""
    words = _words(text)
    bare = LINKS.sub("", words)
    if CALLING.search(bare) or CALLING.search(words):
        return "phone"
    if pin := PIN.search(bare):
        return "PIN" if "PIN" in text else pin[0]
    return next((words[name.start() :] for name in PERSONAL.finditer(words) if name.end() >= len(bare)), "")


def _is_personal(name: str, cells: Sequence[str], heading: bool = False) -> bool:
    """Both its name and its values must say so: "phone" may be a cost, and "account" a ledger's code."""
    words = _words(name[:80])
    if not (PERSONAL.search(words) or PIN.search(words)) or MEASURE.search(words):
        return False
    sample = [written(cell) for cell in cells[:: len(cells) // 200 + 1] if not is_missing(cell)]
    if PIN.search(words):
        codes = sum(bool(re.fullmatch(r"[A-Z]?\d[\d -]{1,18}\d[A-Z]?", cell)) for cell in sample)
        # A row named "Enamel pin" is a product's.
        return codes * 2 > len(sample) and (heading or "PIN" in name or not words.endswith("pin"))
    # Bare digits under a word such as "mobile" or "card" may as well be its sales.
    fewest = 9 if words in ("mobile", "card", "credit card", "debit card", "tin") else 6
    votes = Counter(
        sum(map(str.isdigit, cell))
        >= max(fewest, 7 if cell.isdigit() and not re.search(NUMBER, words) else 0)
        and bool(MANY_DIGITS.search(cell))
        and not _is_date(cell)
        and not re.fullmatch(r".*[$€£¥%].*|-?(\d+[.,](?!0$)\d\d?|\d{1,3}(,\d{3})+(\.\d+)?)", cell)
        for cell in sample
    )
    return votes[True] > 0 and votes[True] >= votes[False]


def _is_date(cell: str) -> bool:
    return kind(cell) == "date" and not re.fullmatch(r"[\d ]+", cell)


def _are_cards(cells: Sequence[str]) -> bool:
    long = [
        digits for cell in cells[:200] if (digits := written(cell)).isdecimal() and len(digits) in (15, 16)
    ]
    return sum(map(_is_card, long)) * 2 > len(long)


def _is_card(digits: str) -> bool:
    """By its issuer's digit and Luhn's check."""
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return digits[0] in "23456" and (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _is_iban(text: str) -> bool:
    plain = text.replace(" ", "")
    return int("".join(str(int(sign, 36)) for sign in plain[4:] + plain[:4])) % 97 == 1
