"""A scripted council on a table, whose scripts and decision model can be right only if they read all of it."""

from tests.fakes import KEEP, RAISE

ROWS = 5000
CSV = b"month,region,seats\n" + b"".join(
    b"2025-%02d-01,r%d,%d\n" % (1 + n % 12, n % 4, n % 7) for n in range(ROWS)
)
SEATS = sum(n % 7 for n in range(ROWS))
COUNT = "sql('select sum(seats) n from sales')[0]['n']"
MODEL = {
    "inputs": [{"name": "churn", "value": 0.15, "low": 0.05, "high": 0.45, "unit": "%"}],
    "code": f"seats = {COUNT}\nraised = seats * (1 - churn) * 49\nkept = seats * 29",
    "figures": [{"name": "raised", "unit": "$"}, {"name": "kept", "unit": "$"}],
    "outcomes": [{"option": RAISE, "figure": "raised"}, {"option": KEEP, "figure": "kept"}],
}
RULING = {
    "recommendation": "Revenue goes from {kept} to {raised}.",
    "tripwires": [
        {"signal": "Churn doubles", "date": "2099-01-15", "action": "Go back to $29"},
        {"signal": "Sign-ups halve", "date": "2099-02-15", "action": "Pause the rise"},
    ],
}


def script(role, prompt, schema):
    fields = schema["properties"]
    if "scripts" in fields:
        return {"scripts": [{"purpose": "Count the seats", "code": f"print({COUNT})"}]}
    if role == "model":
        return MODEL
    if role == "triage":
        return {"offers": "argument"}
    return RULING if "bottom_line" in fields else None


def check(result, churn=0.15):
    """Takes a result as JSON."""
    assert result["status"] == "complete", (result["blocker"], result["gaps"])
    assert {each["output"].strip() for answer in result["answers"] for each in answer["work"]} == {str(SEATS)}
    figures = [round(each["value"]) for each in result["model"]["figures"]]
    assert figures == [round(SEATS * (1 - churn) * 49), SEATS * 29]
    assert f"${SEATS * 29:,}" in result["verdict"]["recommendation"]
