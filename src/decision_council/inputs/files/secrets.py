"""Recognise credentials: by a file's name, by a token's shape, and by a label beside or above a value."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import PurePosixPath

from decision_council.errors import InputError

KEY_FILE = re.compile(
    r"""\.env(\..*)? | .*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|1pux|1pif|tfvars|tfstate|ovpn)
    | id_(rsa|dsa|ecdsa|ed25519)[\w-]* | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|envrc)
    | kubeconfig | (client_secret|service[_-]?account).*\.json
    | (.*[ ._-])?(credentials|(?<!trade.)secrets?|logins)(\.(json|ya?ml|toml|ini|txt))? | credentials\.csv""",
    re.IGNORECASE | re.VERBOSE,
)
# What a person calls a list of them: "Chrome Passwords (1).csv", but not "password policy.docx".
LIST_FILE = re.compile(
    r"""(.*[ ._-])?(passwords?|passw(ö|oe)rter|contraseñas|mots.de.passe|(api|access)[ _-]?keys?
                    |(recovery|backup)[ _-]?codes|(seed|recovery)[ _-]?phrase)
    ([ ._-]+(list|export|backup|copy|old|new|\(?\d+\)?))*
    (\.(json|ya?ml|toml|ini|txt|[ct]sv|xlsx?|ods|docx|odt|pdf|png|jpe?g|webp))? | passwords?\.md""",
    re.IGNORECASE | re.VERBOSE,
)
CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|java|kt|go|rs|rb|php|cs|c|h|[ch]pp|cc|swift|scala|dart|exs?|lua|tf|vue)"
)

# Each pattern opens with a literal, which lets the search skip through a large file.
SHAPES = [
    (
        "a private key",
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[\s\S]{0,200}?[A-Za-z0-9+/]{32}",
    ),
    ("a private key", r"PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z0-9]{50}"),
    ("an AWS access key", r"A[KS]IA(?<!\w....)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b"),
    ("a GitHub token", r"g(?:h[pousr]_[A-Za-z0-9]{36}|ithub_pat_\w{50})"),
    ("a GitLab token", r"glpat-[\w-]{20,200}"),
    ("a model vendor's API key", r"sk-(?<![\w-]...)(?=[\w-]{0,60}[A-Za-z0-9]{20})[\w-]{32,200}"),
    ("a model vendor's API key", r"gsk_[A-Za-z0-9]{48}|xai-[A-Za-z0-9]{60}"),
    ("a Google API key", r"AIza[\w-]{35}"),
    ("a Hugging Face token", r"hf_[A-Za-z0-9]{34}"),
    ("a Slack token", r"xox[abprs]-\d{6,}-[A-Za-z0-9-]{12,200}"),
    ("a Slack webhook", r"hooks\.slack\.com/services/T\w{6,20}/B\w{6,20}/\w{20,40}"),
    ("a Stripe key", r"k_live_(?<=[sr]k_live_)[A-Za-z0-9]{20,200}"),
    ("a package registry's token", r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50}"),
    ("a SendGrid key", r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("an Azure storage key", r"AccountKey=[A-Za-z0-9+/]{86}=="),
    ("a signed web token", r"eyJ(?<![\w-]...)[\w-]{10,500}\.eyJ[\w-]{10,4000}\.[\w-]{20}"),
]
FILLER = re.compile(r"[xX]{8}|0{12}")
LONG_RUN = re.compile(r"(?<![\w.:-])[\w.:-]{34,}+", re.ASCII)

PASSWORD = (
    r"pass[ _-]?(?:wor[dt]|phrase|code)|passwd|(?<![a-z])(?:pwd|pw)|(?<=_)pass|kennwort|mot.de.passe"
    r"|contraseña|senha|wachtwoord|пароль|密码|密碼|パスワード|비밀번호"
)
KEY = (
    r"secret|(?-i:_TOKEN)|(?:api|auth|access|refresh|bot)[ _-]?token"
    r"|(?:api|access|secret|private|signing|encryption)[ _-]?key"
)
LABEL = re.compile(rf"(?:(?P<password>{PASSWORD})|{KEY})(?![a-z])", re.IGNORECASE)
# A cheap first pass, since most lines of most files hold no label.
HINTS = (
    "pass",
    "pw",
    "secret",
    "token",
    "key",
    "wort",
    "woord",
    "seña",
    "senha",
    "пароль",
    "密",
    "パス",
    "비밀",
)
# These label a feature or a message, as in "Forgot password: Support".
ABOUT = re.compile(
    r"(forgot|reset|change|enter|show|hide|invalid|wrong|weak|has|require|needs?|per|use|1)[\W_]?(your.)?$",
    re.IGNORECASE,
)
VALUE = r"""(?:(?P<quote>["'`“])(?P<quoted>[^"'`”\n]{1,200})["'`”]|(?P<bare>[^\s"'`;|]{1,200}+))"""
# What may stand between a label and its value.
ASSIGNED = re.compile(
    rf"""(?:[ ]?\([\w ]{{1,20}}\)|[ ]for[ ][\w .@-]{{1,30}}(?=:))?["'*\]]{{0,2}}
    (?P<sign>[ \t]{{0,40}}(?::=|=>|[=:：](?![=:]))(?:\*\*(?=[ ]))?[ \t|]{{0,40}}){VALUE}""",
    re.VERBOSE,
)
ELEMENT = re.compile(r"(?:\s[^<>]{0,100})?>\s{0,40}(?:<!\[CDATA\[|<value>)?([^<>\]\n]{1,200})(?:</|\]\]>)")
PAIRED = re.compile(
    r"""["']?(?:,?\s{1,40}["']?value["']?\s?[=:]\s?["']?|</key>\s{0,40}<string>)([^"'<\s]{1,200})""",
    re.IGNORECASE,
)
SPOKEN = re.compile(rf"(?: for [\w .@-]{{1,30}}?)? (?:is|was|ist|lautet|es|est|by):? {VALUE}")
SIGN_IN = [
    # A bare "pass" is also a mark or a ticket, so its value must mix letters and digits.
    (
        "a password",
        r"pass(?<![\w-]....)[\"']? ?[:=] ?[\"']?((?=\w{0,64}\d)[A-Za-z][\w!@#$%&*]{5,64})(?![\w(.])",
    ),
    ("a PIN", r"PIN(?<![A-Za-z]...)(?: code| number)?(?: is|:| ?=) ?(\d{4})(?![\w-]|[.,]\d)"),
    ("a session cookie", r"Cookie: [^\n]{0,400}?(?i:sess|sid|auth|token)\w{0,20}=([\w.%+/-]{16,})"),
    ("an address with a password in it", r"://[^\s:/@]{0,64}:([^\s/@]{3,128})@(?!localhost|127\.0\.0\.1)\w"),
    (
        "a command with a password in it",
        r"curl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,64}:([^\s\"']{3,128})",
    ),
    ("a command with a password in it", r"mysql\w{0,5} [^\n]{0,200}?(?<= )-p[\"']?([^\s\"']{3,128})"),
    ("a command with a password in it", r"(?:IDENTIFIED BY|WITH PASSWORD|--password) [\"']([^\s\"']{3,128})"),
    (
        "an authorization header",
        r"[Bb]earer +((?=[\w.~+/-]{0,99}\d)(?=[\w.~+/-]{0,99}[A-Za-z])[\w.~+/-]{16,})",
    ),
    (
        "an authorization header",
        r"(?:uthorization|UTHORIZATION)(?i:[\"']?[:=, ]+[\"']?(?:bearer|basic|token) +)"
        r"(?!auth|scheme|header)([\w.~+/-]{6,})",
    ),
]

STAND_IN = re.compile(
    r"""^[%<{\[(*&~•●\\] | ^\$[{(A-Z_] | ^\$[a-z_]+$ | ^[@!:#?][a-z_]*$ | ^[\W_]+$ | ^x+$ | ^[$€£][\d.,]+
    | \.\.\. | … | \*\*\* | xxxx | :// | abcdef | \{\{ | ^\.{0,2}/
    | example | change.?(me|this) | your | placeholder | dummy | fake | test | sample | redacted | replace
    | ^\D*(pass|pwd|secret|token|key|credential)\D*$""",
    re.IGNORECASE | re.VERBOSE,
)
# What a policy, a form, a comparison or a schema says of a password.
ORDINARY_WORDS = """
a an the is are be to of in on or and not no yes n/a na none null nil true false ok tbd tbc todo unknown
required optional mandatory enabled disabled off set unset empty blank default hidden masked removed same
hashed encrypted salted stored saved protected provided supplied sent shared separately attached included
supported unsupported available unavailable unlimited limited free paid basic standard premium partial
strong weak medium good poor low high valid invalid incorrect wrong missing expired expires changed unchanged
reset rotated never always daily weekly monthly quarterly annually yearly minimum maximum must see ask
str string text bytes bool boolean int integer number any object varchar char bcrypt argon2 argon2id scrypt
sha256 pbkdf2 sso mfa 2fa saml oauth oauth2 ldap vault 1password bitwarden okta env prompt pw value self
user username login name email e-mail url host site website account note notes comment comments description
type status role field title postgres kennwort contraseña senha wachtwoord пароль ja nein oui non sí
"""
ORDINARY = frozenset(ORDINARY_WORDS.split())
WORD = r"(?:[A-Z]?[a-z]++|[A-Z]++)"
PATH_OR_PHRASE = re.compile(rf"[./_]*+(?:(?:{WORD}++\d{{0,3}}+|\d++)(?:[-_./:]++|$)){{2,}}")
EXPRESSION = re.compile(
    r"[\w.:>-]+[(\[<]|[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)+[,)]*$|[a-z]+(?:_[a-z]+)+,?$"
)
VARIABLE = re.compile(r"[A-Za-z_]++\d{0,3}[A-Za-z_]*|(?:[A-Za-z_.]++\d*+(?=[A-Z][a-z]|[_.]|$))+")
SEPARATORS = ("|", "\t", ";", ",", "  ")


def check_name(name: str) -> None:
    if KEY_FILE.fullmatch(name) or LIST_FILE.fullmatch(name):
        raise InputError("named like a file of keys or passwords, and those are never sent")


def check_text(text: str, name: str = "") -> None:
    """`name` tells source code, where a bare word is a variable, from all else."""
    for kind in _tokens(text):
        raise InputError(f"holds what looks like {kind}, and secrets are never sent")
    code = bool(CODE.fullmatch(PurePosixPath(name).suffix.lower()))
    lower = text.lower()
    hints = [hint for hint in HINTS if hint in lower]
    if not hints:
        return
    hinted, start = re.compile("|".join(hints)).search, 0
    for number, line in enumerate(text.split("\n"), 1):
        if hinted(line.lower()) and _gives_secret(text, start, line, code):
            raise InputError(
                f"sets what looks like a password or key (line {number}), and secrets are never sent"
            )
        start += len(line) + 1


def check_column(heading: str, values: Iterable[object]) -> None:
    if _is_secret_column(heading, [str(value) for value in islice(values, 50) if value is not None]):
        raise InputError("has a column of passwords or keys, and secrets are never sent")


def _tokens(text: str) -> Iterator[str]:
    for kind, shape in SHAPES:
        if any(not FILLER.search(match[0]) for match in re.finditer(shape, text, re.ASCII)):
            yield kind
    for kind, shape in SIGN_IN:
        if any(_is_password(match[1]) for match in re.finditer(shape, text)):
            yield kind
    for run in LONG_RUN.findall(text):
        if sum(map(str.isdigit, run)) > 3 and not FILLER.search(run):
            yield from (f"a {kind}" for kind, shape in _service_tokens() if shape.fullmatch(run.rstrip(".:")))


@cache
def _service_tokens() -> list[tuple[str, re.Pattern[str]]]:
    """Further shapes, from detect-secrets. It is slow to load, so only a text with a token-like word does."""
    from detect_secrets.plugins import discord, gitlab_token, mailchimp, square_oauth, telegram_token, twilio

    detectors = [
        discord.DiscordBotTokenDetector(),
        gitlab_token.GitLabTokenDetector(),
        mailchimp.MailchimpDetector(),
        square_oauth.SquareOAuthDetector(),
        telegram_token.TelegramBotTokenDetector(),
        twilio.TwilioKeyDetector(),
    ]
    return [(str(detector.secret_type), shape) for detector in detectors for shape in detector.denylist]


def _gives_secret(text: str, start: int, line: str, code: bool) -> bool:
    labelled = False
    for label in LABEL.finditer(line):
        before, end = line[max(0, label.start() - 40) : label.start()], start + label.end()
        if ABOUT.search(before):
            continue
        labelled = True
        is_real = _is_password if label["password"] else _is_key
        if any(map(is_real, _values(text, end, label, before, code))):
            return True
    return labelled and not code and len(line) < 2000 and _heads_secrets(text, start, line)


def _values(text: str, end: int, label: re.Match[str], before: str, code: bool) -> Iterator[str]:
    """What follows a label that ends at `end`: in a setting, a sentence, an XML element or a named pair."""
    if (found := ASSIGNED.match(text, end)) and _is_literal(label, found, before, code):
        yield found["quoted"] or found["bare"].rstrip(".,:)}")
    if found := SPOKEN.match(text, end):
        value = found["quoted"] or found["bare"].rstrip(".,:)?")
        if _is_mixed(value) or (found["quoted"] and not code):
            yield value
    if re.search(r"<(?!/)[^<>]*$", before) and (found := ELEMENT.match(text, end)):
        yield found[1].strip()
    if found := PAIRED.match(text, end):
        yield found[1]


def _is_literal(label: re.Match[str], found: re.Match[str], before: str, code: bool) -> bool:
    """As against a variable, a call, or the first word of a sentence."""
    if found["quoted"]:
        return True
    value, rest = found["bare"], found.string[found.end() : found.end() + 40].partition("\n")[0]
    if EXPRESSION.match(value):
        return False
    connection = re.search(r"=[^;=]*; ?$|[?&]$", before) or re.match(r";\s?[\w ]+=", rest)
    if found["sign"] == "=" and (connection or (label[0].isupper() and not code)):
        return True
    # A call or a type, in a document that quotes code.
    if (
        code
        or re.search(r"\w\([\w=, ]*$", before)
        or re.fullmatch(r"(?:[A-Z][a-z]+\d*){2,}(Key|Token|Str)", value)
    ):
        return _is_mixed(value) and not VARIABLE.fullmatch(value.rstrip(".,:)}"))
    ends = re.match(r"\s*($|[#|(])", rest) and not value.endswith((",", ")", ":"))
    return bool(ends) or _is_mixed(value)


def _heads_secrets(text: str, start: int, line: str) -> bool:
    """A label that is a cell of its own, with the secret in the next cell or in those below."""
    below = text[start + len(line) + 1 : start + len(line) + 20_000].split("\n")[:50]
    above = text[max(0, start - 2000) : max(0, start - 1)].rpartition("\n")[2]
    for separator in SEPARATORS:
        cells = _cells(line, separator)
        if len(cells) < 2 and separator != "|":
            continue
        rows = [_cells(row, separator) for row in "\n".join(below).partition("\n\n")[0].split("\n")]
        first = len(_cells(above, separator)) != len(cells) or not above.strip()
        for place, cell in enumerate(cells):
            label = _heading(cell)
            if not label:
                continue
            values = [row[place] for row in rows if place < len(row) and len(row) >= max(2, len(cells) - 2)]
            if len(cells) == 1:  # a title, with the password alone on the next line
                values = [row[0] for row in rows[:3] if len(row) == 1 and _is_mixed(row[0])]
            named = all(re.fullmatch(r"[\w ./#()?:-]{0,40}", other) for other in cells)
            prose = f"{separator} " in line and separator in ",;" and any(one.count(" ") > 1 for one in cells)
            if first and named and not prose and _is_secret_column(cell, values):
                return True
            beside = cells[place + 1] if place + 1 < len(cells) else ""
            pair = len(cells) == 2 and (separator in "|\t" or f"{separator} " not in line)
            if (pair or _is_mixed(beside)) and (_is_password if label["password"] else _is_key)(beside):
                return True
    return False


def _cells(line: str, separator: str) -> list[str]:
    if separator == "  ":
        cells = re.split(r" {2,}", line.strip())
    else:
        cells = next(csv.reader([line.replace("\r", "").strip(" |")], delimiter=separator), [])
    return [cell.strip(" *`") for cell in cells]


def _heading(cell: str) -> re.Match[str] | None:
    """The label that ends a short heading, as in `login_password` or `Password (old)`."""
    cell = re.sub(r"(s|[ _]?hash| ?\(.*\))?:?$", "", cell.strip(), count=1, flags=re.IGNORECASE)
    if len(cell) > 30 or cell.count(" ") > 2 or not re.fullmatch(r"[\w .-]+", cell):
        return None
    labels = [label for label in LABEL.finditer(cell) if label.end() == len(cell)]
    return labels[0] if labels and not ABOUT.search(cell[: labels[0].start()]) else None


def _is_secret_column(heading: str, values: list[str]) -> bool:
    label = _heading(heading)
    if not label:
        return False
    filled = [value.strip() for value in values if value.strip(" -:")]
    if all(re.fullmatch(r"[\d.,]{1,3}|\d*[.,]\d+%?|\d+%|\d{4}-\d\d-\d\d.*", value) for value in filled):
        return False  # counts, prices and dates
    real = list(filter(_is_password if label["password"] else _is_key, filled))
    return any(map(_is_mixed, real)) or 2 * len(real) >= len(filled)


def _is_mixed(value: str) -> bool:
    """Letters with digits, unlike a word, a number or "12-character"."""
    if len(value) < 6 or " " in value or re.match(r"\d+\+?-[a-z]+\W?$", value):
        return False
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _is_password(value: str) -> bool:
    words = value.lower().split()
    if len(value) < 3 or STAND_IN.search(value) or any(word.strip(".,!?*") in ORDINARY for word in words):
        return False
    if len(words) > 1:  # a passphrase, unless it is written like a message
        return len(words) > 2 and bool(re.fullmatch("[a-z ]+", value))
    return not re.fullmatch(r"[\d.,+-]{1,3}|\d+[.,-]\d+|[A-Z]+(_[A-Z]+)+|[^\x00-\u2e7f]+", value)


def _is_key(value: str) -> bool:
    """Keys are made by machines, so a word or a path is none."""
    if len(value) < 8 or " " in value or STAND_IN.search(value) or PATH_OR_PHRASE.fullmatch(value):
        return False
    return _is_mixed(value) or (len(value) >= 16 and not re.fullmatch(rf"{WORD}{{1,4}}|\d+", value))
