import csv
import random
from datetime import date, timedelta
from pathlib import Path

rng = random.Random(63)
SOILS = {"brown earth": 0.02, "gley": 0, "peaty gley": -0.01, "ironpan": -0.02}
rows = []
for block in range(1, 721):
    year = rng.choice([2022, 2023, 2024, 2025])
    late = rng.random() < 0.36
    planted = date(year, 4, 15) + timedelta(days=rng.randint(0, 45) if late else -rng.randint(1, 95))
    cell = rng.random() < (0.72 if late else 0.07)
    soil, squad = rng.choice(list(SOILS)), rng.choice("ABCDE")
    height = rng.randrange(260, 480, 10) if late else rng.randrange(60, 340, 10)
    rate = (0.83 if cell else 0.61) if late else (0.91 if cell else 0.90)
    rate += SOILS[soil] + rng.gauss(0, 0.025) - (0.02 if year == 2023 else 0)
    for plot in range(1, rng.randint(18, 34)):
        alive = sum(rng.random() < rate for _ in range(20))
        rows.append(
            [f"B{block:03}", plot, planted, "cell" if cell else "bare-root", soil, height, squad, 20, alive]
        )
Path("files").mkdir(exist_ok=True)
with open("files/survival_plots.csv", "w", newline="") as f:
    out = csv.writer(f)
    out.writerow(
        ["block", "plot", "planted", "stock", "soil", "elevation_m", "squad", "trees", "alive_at_12_months"]
    )
    out.writerows(rows)
