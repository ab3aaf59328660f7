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


def check_name(name: str) -> None:
    if NAME.fullmatch(name):
        raise InputError("named like a file of keys or passwords, and those are never sent")


def check_text(text: str) -> None:
    for kind, shape in SHAPES:
        for match in re.finditer(shape, text, re.ASCII):
            if not PLACEHOLDER.search(match[0]):
                raise InputError(f"holds what looks like {kind}, and secrets are never sent")
