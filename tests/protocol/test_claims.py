import pytest

from decision_council import reports
from decision_council.protocol.base import Attachment, Citation
from decision_council.protocol.claims import clusters
from decision_council.protocol.replies import Claim
from tests.fakes import Council

CLAIM, CORRECTION = "Rivals charge more.", "Rivals charge less."


@pytest.fixture(autouse=True)
def pages(monkeypatch):
    async def fetch(cited, allow_private):
        return [Citation(url=url, quote=quote, state=url, detail="Seen.") for url, quote in cited]

    monkeypatch.setattr("decision_council.inputs.research.check_citations", fetch)


def checked(finding, page, kept=CLAIM, **settings):
    def resting_on(claim):
        return {"outside_facts": [{"claim": claim, "topic": "rivals", "key": True}]}

    check = {"number": 1, "finding": finding, "url": page, "quote": "q", "correction": CORRECTION}
    replies = {"chair": resting_on(CLAIM), "revise": resting_on(kept), "fact_check": {"checks": [check]}}
    return Council(lambda role, *_: replies.get(role), **{"models": ["openai:x"]} | settings).result


@pytest.mark.parametrize(
    ("finding", "page", "standing", "confidence"),
    [
        ("confirmed", "quoted", "confirmed", "high"),
        ("confirmed", "not_quoted", "unverified", "medium"),
        ("confirmed", "unreachable", "unverified", "medium"),
        ("confirmed", None, "unverified", "medium"),
        ("confirmed", "missing", "false", "low"),
        ("partly", "quoted", "partly", "medium"),
        ("false", "quoted", "false", "low"),
    ],
)
def test_a_check_counts_only_with_its_source(finding, page, standing, confidence):
    result = checked(finding, page)
    assert (result.claims[0].standing, result.verdict.confidence) == (standing, confidence)
    assert (result.verdict.chair_confidence, result.usage.calls) == (
        "high",
        17 if standing == "false" else 16,
    )


def test_a_verdict_that_takes_the_correction_is_not_capped():
    result = checked("false", "quoted", kept=CORRECTION)
    assert [fact.standing for fact in result.claims] == ["false", "confirmed"]
    assert result.verdict.confidence == "high"


def test_with_no_search_tool_claims_are_unverified_and_the_run_goes_on():
    result = checked("confirmed", "quoted", models=["fake"], fact_check="on", research="on")
    assert (result.status, result.usage.calls, result.claims[0].standing) == ("complete", 14, "unverified")
    assert all("no search tool" in result.passes[name].why for name in ("research", "fact_check"))


def test_evidence_from_a_page_that_does_not_exist_reaches_no_seat():
    facts = [
        {"fact": f"Fact from a {page} page", "url": page, "quote": "q"} for page in ("quoted", "missing")
    ]
    council = Council(
        lambda role, *_: {"facts": facts} if role == "research" else None, models=["openai:x"], research="on"
    )
    prompt = council.router.prompts("answer")[0]
    assert ("quoted page" in prompt, "missing page" in prompt) == (True, False)
    assert [fact.standing for fact in council.result.evidence] == ["confirmed", "false"]


def test_every_claim_lands_in_one_of_four_clusters():
    grouped = clusters([Claim(claim=f"c{number}", topic=f"t{number % 6}") for number in range(12)])
    assert len(grouped) == 4
    assert sorted(number for cluster in grouped for number in cluster) == list(range(1, 13))


@pytest.mark.parametrize(
    ("advice", "ready"),
    [("Raise it, because VAT is 50 percent.", False), ("VAT is 20%, not 50%.", True), ("Raise it.", True)],
)
def test_a_refuted_figure_that_stays_in_the_advice_fails_however_it_is_listed(advice, ready):
    check = {"number": 1, "finding": "false", "url": "quoted", "quote": "20%", "correction": "VAT is 20%."}
    replies = {
        "chair": {"outside_facts": [{"claim": "VAT is 50%.", "topic": "tax", "key": True}]},
        "fact_check": {"checks": [check]},
        "revise": {"recommendation": advice},
    }
    replies["revise"]["proposed"] = ["50%"]  # so that only the refutation can fault it
    result = Council(lambda role, *_: replies.get(role), models=["openai:x"]).result
    assert (result.audit.ready_to_act, result.verdict.confidence) == (ready, "high" if ready else "low")


@pytest.mark.parametrize(
    ("quote", "standing"), [("It is $5 a month", "confirmed"), ("a month", "unverified")]
)
def test_a_researched_amount_must_stand_in_the_quoted_words(quote, standing):
    facts = {"facts": [{"fact": "The rival costs $5.", "url": "quoted", "quote": quote}]}
    result = Council(
        lambda role, *_: facts if role == "research" else None, models=["openai:x"], research="on"
    ).result
    assert [fact.standing for fact in result.evidence] == [standing]
    assert ("Research found no fact that its source confirmed." in result.gaps) == (standing != "confirmed")
    assert "The rival costs $5." in reports.verdict(result)


ENDS = "Support ends on June 30, 2027."
QUOTES = [("Support runs until 30 June 2027", True), ("Support began in March 2025", False)]


def fact_checked(claim, **check):
    replies = {
        "chair": {"outside_facts": [{"claim": claim, "topic": "support", "key": True}]},
        "fact_check": {"checks": [{"number": 1, "url": "quoted", **check}]},
    }
    return Council(lambda role, *_: replies.get(role), models=["openai:x"])


@pytest.mark.parametrize(("quote", "holds"), QUOTES)
def test_a_true_quotation_confirms_no_date_that_it_lacks(quote, holds):
    facts = {"facts": [{"fact": ENDS, "url": "quoted", "quote": quote}]}
    researched = Council(
        lambda role, *_: facts if role == "research" else None, models=["openai:x"], research="on"
    ).result.evidence[0]
    claim = fact_checked(ENDS, finding="confirmed", quote=quote).result.claims[0]
    for fact in researched, claim:
        assert fact.standing == ("confirmed" if holds else "unverified")
        assert f"“{quote}”" in fact.why


@pytest.mark.parametrize(("quote", "holds"), QUOTES)
def test_a_correction_reaches_the_chair_only_if_its_quotation_holds_its_figures(quote, holds):
    council = fact_checked("Support never ends.", finding="false", correction=ENDS, quote=quote)
    prompt = council.router.prompts("revise")[0]
    assert (ENDS in prompt, quote in prompt) == (holds, True)


def test_a_decision_drawn_from_a_file_is_never_searched_for():
    deal = Attachment(name="deal.md", text="Project Falcon")
    council = Council(models=["openai:x"], research="on", fields={"uploads": [deal]})
    assert not council.router.prompts("research")
    assert "safe to send" in council.result.passes["research"].why


def test_a_correction_is_printed_once():
    assert reports.verdict(checked("false", "quoted", kept=CORRECTION)).count(CORRECTION) == 1
