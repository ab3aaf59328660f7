import csv
import random
from datetime import date, timedelta
from pathlib import Path

rng = random.Random(74)
START, END = date(2024, 1, 1), date(2026, 12, 28)
STREETS = [
    "Wattle",
    "Banksia",
    "Quarry",
    "Creek",
    "Ridge",
    "Station",
    "Harbour",
    "Orchard",
    "Mill",
    "Lagoon",
    "Beach",
    "Park",
]
KINDS = [("Street", "St"), ("Road", "Rd"), ("Avenue", "Ave")]
rows = []
for home in rng.sample(range(180 * 12 * 3 * 200), 24000):
    number, street = home % 180 + 1, STREETS[home // 180 % 12]
    kind, postcode = KINDS[home // 2160 % 3], 3000 + home // 6480
    channel = rng.choices(["search", "social", "vet_leaflet", "voucher_site"], [42, 28, 14, 16])[0]
    leave = 0.50 if channel == "voucher_site" else 0.055
    hop = 0.13 if channel != "voucher_site" and rng.random() < 0.45 else 0
    dog = rng.choice(["small", "medium", "large"])
    day = START + timedelta(days=rng.randrange((END - START).days))
    while day <= END:
        opened, boxes, closed, again = day, 0, "", False
        while day <= END and not closed:
            boxes += 1
            gone, again = rng.random() < leave, rng.random() < hop
            day += timedelta(days=30)
            if (gone or again) and day <= END:
                closed = day - timedelta(days=rng.randint(1, 9))
        address = f"{number} {street} {rng.choice(kind)}"
        address = rng.choice([address, address, address.upper(), address.lower()])
        rows.append([opened, closed, channel, dog, address, postcode, boxes])
        if gone or not again:
            break
        channel = "voucher_site"
rows.sort(key=lambda row: row[0])
Path("files").mkdir(exist_ok=True)
with open("files/accounts.csv", "w", newline="") as f:
    out = csv.writer(f)
    out.writerow(["account", "opened", "closed", "channel", "dog_size", "address", "postcode", "boxes"])
    out.writerows([500000 + n, *row] for n, row in enumerate(rows))
