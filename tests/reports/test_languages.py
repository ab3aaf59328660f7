from datetime import date
from io import BytesIO
from string import Formatter

import pytest
from openpyxl import load_workbook

from decision_council import reports
from decision_council.protocol import language
from decision_council.protocol.language import TRANSLATED, Language
from tests import catalogues
from tests.reports.councils import council, pricing
from tests.reports.results import finished


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("tag", TRANSLATED)
def test_every_message_is_translated_with_its_placeholders(tag):
    found = catalogues.read(tag)
    wanted = {message.id for message in catalogues.wanted() if message.id}
    assert len(wanted) > 300 and "Model-translated" in found.header_comment
    assert {message.id for message in found if message.id} == wanted, "Run python -m tests.catalogues."
    for message in found:
        if message.id:
            english = [placeholders(text) for text in forms(message.id)]
            assert not message.fuzzy and all(forms(message.string)), message.id
            assert all(placeholders(text) in english for text in forms(message.string)), message.id
            assert placeholders(forms(message.string)[-1]) == english[-1], message.id


@pytest.mark.parametrize("tag", TRANSLATED)
@pytest.mark.parametrize("kind", ["verdict", "html", "adr"])
def test_none_of_codes_english_is_left(tag, kind):
    english = reports.render(kind, None, finished(notes=[], passes={}))
    text = reports.render(kind, None, finished(notes=[], passes={}, language=tag))
    sentences = [each for message in catalogues.wanted() for each in forms(message.id) if each.count(" ") > 1]
    used = [each for each in sentences if each in english]
    assert len(used) > 5 and not [each for each in used if each in text]


def test_a_german_run_has_german_gaps_caveats_passes_numbers_and_dates():
    run = council(pricing(failing=["review"], frame={"language": "de"}))
    text = reports.verdict(run.result)
    for said in (
        "Teilweise:",
        "Gutachter 1 fehlt",
        "Ein Modell besetzte",
        "Recherche fand nicht statt: der Fall",
    ):
        assert said in text
    assert "does not fit" not in reports.render("verdict", None, run.result)
    text = reports.verdict(finished(language="de-AT"))
    assert "15. Jänner 2027" in text and "Contrarian 1,25" in text and "Erster Schritt" in text
    assert "10\u00a0%" in text


@pytest.mark.parametrize("tag", TRANSLATED)
def test_a_workbooks_sheet_names_are_allowed_in_every_language(tag):
    names = load_workbook(BytesIO(reports.render("xlsx", None, finished(language=tag)))).sheetnames
    assert len(names) == 6 and "Inputs" not in names and max(map(len, names)) <= 31


@pytest.mark.parametrize(("tag", "direction"), [("pt-BR", "ltr"), ("ar", "rtl"), ("zz", "ltr")])
def test_the_page_declares_its_language(tag, direction):
    assert f'<html lang="{tag}" dir="{direction}">' in reports.render("html", None, finished(language=tag))


def test_other_languages_get_english_labels_with_their_own_dates():
    text = reports.verdict(finished(language="it"))
    assert "First step" in text and "15 gennaio 2027" in text


def test_plurals_follow_the_language():
    def calls(tag, number):
        return Language(tag).count("{number} call", "{number} calls", number)

    assert [calls("fr", 0), calls("de", 0), calls("de", 1)] == ["0 appel", "0 Aufrufe", "1 Aufruf"]
    assert Language("ja").date(date(2027, 1, 15)) == "2027年1月15日"


def test_english_opens_no_catalogue(monkeypatch):
    language._catalogue.cache_clear()
    monkeypatch.delattr(language, "files")
    assert Language("en-GB").say("Why") == "Why"
    with pytest.raises(NameError):
        Language("de")
