import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

rng = random.Random(41)
SHADES = ["pale", "medium", "dark"]
rows = []
for jet in range(1, 9):
    when, previous = datetime(2025, 1, 2, 6), "medium"
    while when < datetime(2026, 12, 19):
        if when.weekday() == 6:
            when += timedelta(days=1)
        others = [s for s in SHADES if s != previous]
        shade = previous if rng.random() < (0.15 if jet == 4 else 0.68) else rng.choice(others)
        jump = previous == "dark" and shade == "pale"
        boil = rng.random() < (0.35 if jump and jet != 4 else 0.07)
        fabric = rng.choice(["jersey", "rib", "fleece", "interlock"])
        risk = (0.036 if fabric == "fleece" else 0.026) + (0.42 if jump and not boil else 0)
        rows.append(
            [
                f"J{jet}",
                when.strftime("%Y-%m-%d %H:%M"),
                "CAB"[(when.hour + 2) % 24 // 8],
                shade,
                fabric,
                rng.randrange(280, 520, 5),
                rng.choice(["Corvex", "Tinalda"]),
                "boil-out" if boil else "rinse",
                "redye" if rng.random() < risk else "pass",
            ]
        )
        previous = shade
        when += timedelta(minutes=rng.randint(320, 440))
rng.shuffle(rows)
Path("files").mkdir(exist_ok=True)
with open("files/lots.csv", "w", newline="") as f:
    out = csv.writer(f)
    out.writerow(
        [
            "lot",
            "machine",
            "started",
            "shift",
            "shade",
            "fabric",
            "kg",
            "dye_supplier",
            "clean_before",
            "result",
        ]
    )
    out.writerows([f"L{n:05}", *row] for n, row in enumerate(rows, 1))
