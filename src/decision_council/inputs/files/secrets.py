"""Recognise credentials, by a file's name and by what it holds."""

import re

from decision_council.errors import InputError

NAME = re.compile(
    r"""\.env(\..*)? | .*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|ovpn)
    | id_(rsa|dsa|ecdsa|ed25519)[\w-]* | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|envrc)
    | kubeconfig | (.*[._-])?(credentials|secrets?|passwords?|api[_-]?keys?)(\.(json|ya?ml|toml|ini|txt|csv))?
    | passwords?\.(xlsx|docx|pdf|md) | (client_secret|service[_-]?account).*\.json""",
    re.IGNORECASE | re.VERBOSE,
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
    (
        "an address with a password in it",
        r"://[^\s:/@]{0,64}:(?![$<{%*\[])(?=[^\s/@]{0,128}\d)[^\s/@]{8,128}@(?!localhost|127\.0\.0\.1)\w",
    ),
]
PLACEHOLDER = re.compile(r"[xX]{8}|0{12}")

# A setting named like a secret, and a value that ends where a literal would.
ASSIGNMENT = re.compile(
    r"""(?P<name>passw(?:or)?d|passphrase|_pass|_pwd|secret|(?-i:_TOKEN)
          |(?:api|auth|access|refresh|bot)[_-]?token|(?:api|access|secret|private|signing|encryption)[_-]?key)
    ["']?(?P<sign>[ \t]{0,40}(?::=|=>|[=:])[ \t]{0,40})
    (?P<quote>["']?)(?P<value>[!#-&(-_a-~]{8,200}+)(?P=quote)(?=[\s,;)}`"']|$)""",
    re.IGNORECASE | re.VERBOSE,
)
STAND_IN = re.compile(
    r"""^[$%<{\[(*@!&~] | \.\.\. | \*\*\* | xxxx | :// | 12345678 | abcdef | ^\\n
    | example | change.?(me|this) | your | placeholder | dummy | fake | test | sample | redacted | replace
    | ^\D*(pass|secret|token|key)\D*$""",
    re.IGNORECASE | re.VERBOSE,
)
WORD = r"(?:[A-Z]?[a-z]++|[A-Z]++)"
PATH_OR_PHRASE = re.compile(rf"[./_]*+(?:(?:{WORD}++\d{{0,3}}+|\d++)(?:[-_./:]++|$)){{2,}}")
CALL = re.compile(r"[\w.:>-]+[(\[<]")
VARIABLE = re.compile(r"[A-Za-z_]++\d{0,3}[A-Za-z_]*|(?:[A-Za-z_.]++\d*+(?=[A-Z][a-z]|[_.]|$))+")


def check_name(name: str) -> None:
    if NAME.fullmatch(name):
        raise InputError("named like a file of keys or passwords, and those are never sent")


def check_text(text: str) -> None:
    for kind, shape in SHAPES:
        for match in re.finditer(shape, text, re.ASCII):
            if not PLACEHOLDER.search(match[0]):
                raise InputError(f"holds what looks like {kind}, and secrets are never sent")
    for match in ASSIGNMENT.finditer(text):
        if _is_real(match):
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(
                f"sets what looks like a password or key (line {line}), and secrets are never sent"
            )


def _is_real(assignment: re.Match[str]) -> bool:
    """As against a placeholder, a path, a word, or code that fetches the value."""
    value = assignment["value"].rstrip(".,;:)}")
    if STAND_IN.search(value) or PATH_OR_PHRASE.fullmatch(value) or not re.search("[A-Za-z]", value):
        return False
    shell = assignment["name"].isupper() and assignment["sign"] == "="  # where a bare value is a literal
    if not assignment["quote"] and (CALL.match(value) or (VARIABLE.fullmatch(value) and not shell)):
        return False
    return bool(re.search(r"\d", value)) or (shell and len(value) >= 12)
