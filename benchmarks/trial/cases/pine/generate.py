import csv
import random
from datetime import date, timedelta
from pathlib import Path

rng = random.Random(52)
END = date(2026, 12, 28)
PLANS = {"Standard": (4500, 1200, 0.012), "Easy": (1500, 1500, 0.043)}
TOWNS = ["Nakuru", "Eldoret", "Kisumu", "Thika", "Meru", "Kitale"]
rows = []
day = date(2025, 1, 2)
while day < END:
    easy = max(0, (day - date(2026, 5, 31)).days)
    easy = 12 + easy // 4 if easy else 0
    for plan in ["Standard"] * rng.randint(30, 46) + ["Easy"] * easy:
        deposit, instalment, stop = PLANS[plan]
        due = min(12, (END - day).days // 30)
        paid = 0
        while paid < due and rng.random() > stop:
            paid += 1
        overdue = (END - day).days - 30 * (paid + 1)
        status = "repaid" if paid == 12 else "written_off" if overdue >= 120 else "active"
        rows.append(
            [
                day,
                rng.choice(TOWNS),
                rng.choice(["trader", "rider", "farmer", "salaried"]),
                rng.randint(19, 58),
                plan,
                deposit,
                instalment,
                paid,
                status,
            ]
        )
    day += timedelta(days=1)
Path("files").mkdir(exist_ok=True)
with open("files/loans.csv", "w", newline="") as f:
    out = csv.writer(f)
    out.writerow(
        ["loan", "sold", "town", "work", "age", "plan", "deposit", "instalment", "instalments_paid", "status"]
    )
    out.writerows([100000 + n, *row] for n, row in enumerate(rows))
