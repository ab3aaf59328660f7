"""Brings the catalogues up to date with the source: `python -m tests.catalogues`."""

import ast
from functools import cache
from pathlib import Path

from babel.messages import pofile
from babel.messages.catalog import Catalog
from jinja2 import Environment
from jinja2.ext import extract_from_ast

from decision_council.protocol import language
from decision_council.protocol.roles import ROLES

PACKAGE = Path(language.__file__).parents[1]


def _in_python(source):
    """Babel's own extractor misses a call inside an f-string."""
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call):
            name = ast.unparse(call.func).rpartition(".")[2]
            texts = [each.value for each in call.args if isinstance(each, ast.Constant)]
            if name == "say" and texts:
                yield texts[0]
            elif name == "count" and len(texts) > 1 and isinstance(texts[1], str):
                yield tuple(texts[:2])


def _in_template(source):
    for _, _, texts in extract_from_ast(Environment().parse(source), ["say"], babel_style=False):
        yield from texts


@cache
def wanted():
    """Every literal that is passed to `say` or `count`, and the roles' labels."""
    catalogue = Catalog()
    readers = {"protocol/**/*.py": _in_python, "reports/*.py": _in_python, "reports/*/*.html": _in_template}
    for pattern, reader in readers.items():
        for file in sorted(PACKAGE.glob(pattern)):
            for message in reader(file.read_text(encoding="utf-8")):
                catalogue.add(message)
    for role in ROLES.values():
        catalogue.add(role.label)
    return catalogue


def path(tag):
    return PACKAGE / "protocol" / "catalogues" / f"{tag}.po"


def read(tag):
    with path(tag).open("rb") as file:
        return pofile.read_po(file)


def write(tag, catalogue):
    for message in catalogue:
        message.flags &= {"fuzzy"}
    with path(tag).open("wb") as file:
        pofile.write_po(file, catalogue, width=0, sort_output=True, ignore_obsolete=True)


if __name__ == "__main__":
    for tag in language.TRANSLATED:
        found = read(tag)
        found.update(wanted(), no_fuzzy_matching=True, update_creation_date=False)
        write(tag, found)
        empty = [message for message in found if not message.string or not all(message.string)]
        print(f"{path(tag).name}: {len(empty)} to translate")
