from importlib import import_module
from pkgutil import iter_modules

from typer.main import get_group

from decision_council.frontends import cli
from tests.surface import REFERENCE, pinned, reference, surface


def test_nothing_that_a_releases_docs_show_is_gone():
    assert not pinned() - surface(), "Users' programs depend on these."


def test_help_lists_every_command_of_every_module():
    modules = [import_module(f"{cli.__name__}.{each.name}") for each in iter_modules(cli.__path__)]
    defined = {
        name for each in modules if hasattr(each, "commands") for name in get_group(each.commands).commands
    }
    assert defined == {row[0] for rows in cli.COMMANDS.values() for row in rows}


def test_the_command_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "Run: python -m tests.surface"
