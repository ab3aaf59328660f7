from tests.surface import REFERENCE, pinned, reference, surface


def test_nothing_released_is_gone_and_nothing_new_is_unpinned():
    now = surface()
    assert not pinned() - now, "Users' programs depend on these."
    assert not now - pinned(), "Run: python -m tests.surface"


def test_the_command_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "Run: python -m tests.surface"
