"""Write a register of water meters."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

rng = random.Random(4202)
EXPORTED = date(2026, 12, 15)
# Make, number fitted, first fitting day, length of the fitting period in days.
ROUNDS = [
    ("Corvane", 14000, date(2018, 1, 1), 3100),
    ("Tessary", 900, date(2023, 1, 9), 240),
    ("Tessary", 9100, date(2024, 9, 1), 800),
]
meters = []
for make, count, start, length in ROUNDS:
    for _ in range(count):
        fitted = start + timedelta(days=rng.randrange(length))
        position = "pit" if rng.random() < 0.65 else "indoor"
        years = rng.expovariate(0.02 if make == "Corvane" else 0.007)
        if make == "Tessary" and position == "pit":
            years = min(years, 2.5 + rng.expovariate(0.24))
        life = round(years * 365.25) + 1
        failed = fitted + timedelta(days=life) if life <= (EXPORTED - fitted).days else ""
        district = rng.choice(["north", "east", "south", "west", "town"])
        meters.append([make, fitted, position, district, f"crew {rng.randint(1, 6)}", failed])
rng.shuffle(meters)
folder = Path(__file__).parent / "files"
folder.mkdir(exist_ok=True)
with (folder / "meters.csv").open("w", newline="") as output:
    writer = csv.writer(output)
    writer.writerow(["meter", "make", "fitted", "position", "district", "crew", "failed"])
    writer.writerows([number, *meter] for number, meter in enumerate(meters, 1))
