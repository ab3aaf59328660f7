"""Write two years of housing repair jobs."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

rng = random.Random(4101)
# Trade: (share of jobs, usual invoice, usual chance of a recall).
TRADES = {
    "joinery": (22, 130, 0.04),
    "electrical": (22, 150, 0.05),
    "plumbing": (28, 170, 0.08),
    "roofing": (14, 330, 0.15),
    "damp": (14, 390, 0.19),
}
folder = Path(__file__).parent / "files"
folder.mkdir(exist_ok=True)
days = sorted(rng.randrange(730) for _ in range(18000))
with (folder / "repairs.csv").open("w", newline="") as output:
    writer = csv.writer(output)
    writer.writerow(["job", "completed", "contractor", "trade", "built", "priority", "invoice", "recalled"])
    for number, day in enumerate(days, 1):
        trade = rng.choices(list(TRADES), [values[0] for values in TRADES.values()])[0]
        _, price, risk = TRADES[trade]
        built = rng.choices(["pre-1945", "1945-1990", "post-1990"], [35, 40, 25])[0]
        share = 0.12
        if trade in {"roofing", "damp"}:
            share += 0.33
        if built == "pre-1945":
            share += 0.42
            price *= 1.4
            risk *= 2.3
        contractor = "Bexwold" if rng.random() < share else "Arden Quill"
        if contractor == "Bexwold":
            price *= 0.96
            risk *= 0.66
        priority = rng.choices(["routine", "urgent", "emergency"], [65, 25, 10])[0]
        completed = date(2024, 10, 1) + timedelta(days=day)
        invoice = round(price * rng.lognormvariate(0, 0.25), 2)
        recalled = int(rng.random() < risk)
        writer.writerow([number, completed, contractor, trade, built, priority, invoice, recalled])
