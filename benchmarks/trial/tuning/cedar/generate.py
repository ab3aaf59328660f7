"""Write monthly call reviews for a contact centre."""

import csv
import random
from pathlib import Path

rng = random.Random(4303)
SITES = ["Quay", "Mill", "Park", "Moor", "Gate", "Vale"]
COURSE_SITES = SITES[:3]
REVIEWED = 20
folder = Path(__file__).parent / "files"
folder.mkdir(exist_ok=True)
with (folder / "reviews.csv").open("w", newline="") as output:
    writer = csv.writer(output)
    writer.writerow(["agent", "site", "shift", "month", "calls_reviewed", "calls_failed", "took_course"])
    for agent in range(1, 1201):
        site = rng.choice(SITES)
        shift = rng.choice(["day", "day", "evening", "weekend"])
        usual_rate = rng.betavariate(14, 62)
        failures = {}
        for month in range(1, 12):
            rate = usual_rate * (0.88 if month >= 8 else 1)
            failures[month] = sum(rng.random() < rate for _ in range(REVIEWED))
        took_course = int(site in COURSE_SITES and failures[6] >= 6)
        for month, failed in failures.items():
            writer.writerow([agent, site, shift, f"2026-{month:02}", REVIEWED, failed, took_course])
