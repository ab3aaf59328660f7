import pytest

from decision_council.protocol.base import Citation
from decision_council.protocol.claims import clusters
from decision_council.protocol.replies import Claim
from tests.fakes import Council

CLAIM, CORRECTION = "Rivals charge more.", "Rivals charge less."


@pytest.fixture(autouse=True)
def pages(monkeypatch):
    async def fetch(cited, allow_private):
        return [Citation(url=url, quote=quote, state=url, detail="Seen.") for url, quote in cited]

    monkeypatch.setattr("decision_council.research.check_citations", fetch)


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
    assert (result.verdict.chair_confidence, result.usage.calls) == ("high", 14)


def test_a_verdict_that_takes_the_correction_is_not_capped():
    result = checked("false", "quoted", kept=CORRECTION)
    assert [fact.standing for fact in result.claims] == ["false", "confirmed"]
    assert result.verdict.confidence == "high"


def test_with_no_search_tool_claims_are_unverified_and_the_run_goes_on():
    result = checked("confirmed", "quoted", models=["fake"], fact_check="on", research="on")
    assert (result.status, result.usage.calls, result.claims[0].standing) == ("complete", 12, "unverified")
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
