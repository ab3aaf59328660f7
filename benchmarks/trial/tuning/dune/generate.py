"""Write a year of bulk haulage loads."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

rng = random.Random(4404)
CARGOES = ["malting barley", "milling wheat", "feed wheat", "beans", "rape meal", "fertiliser"]
FOOD_GRADE = CARGOES[:2]
trailers = {f"T{number:02}": rng.randint(2011, 2014) for number in range(1, 13)}
trailers.update({f"T{number:02}": rng.randint(2020, 2024) for number in range(13, 37)})
previous = dict.fromkeys(trailers, "feed wheat")
loads = []
for offset in range(364):
    day = date(2025, 12, 1) + timedelta(days=offset)
    if day.weekday() >= 5:
        continue
    for run in (1, 2):
        for trailer, built in trailers.items():
            if rng.random() < 0.12:
                continue
            weights = [20, 20, 14, 8, 30, 8] if built < 2020 else [20, 20, 32, 14, 6, 8]
            cargo = rng.choices(CARGOES, weights)[0]
            washed = previous[trailer] == "fertiliser" or rng.random() < 0.1
            risk = 0.012 if cargo in FOOD_GRADE else 0.005
            if cargo in FOOD_GRADE and previous[trailer] == "rape meal" and not washed:
                risk = 0.28
            rejected = int(rng.random() < risk)
            cleaning = "wash" if washed else "sweep"
            driver = f"D{rng.randint(1, 42):02}"
            tonnes = round(rng.uniform(27, 29.5), 1)
            loads.append([day, run, trailer, built, driver, cargo, tonnes, cleaning, rejected])
            previous[trailer] = cargo
folder = Path(__file__).parent / "files"
folder.mkdir(exist_ok=True)
with (folder / "loads.csv").open("w", newline="") as output:
    writer = csv.writer(output)
    writer.writerow(
        ["date", "run", "trailer", "built", "driver", "cargo", "tonnes", "clean_before", "rejected"]
    )
    writer.writerows(loads)
