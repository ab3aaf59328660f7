"""Kinds of decision whose best option follows from their numbers. Each turns on a different idea."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

Weigh = Callable[[SimpleNamespace], tuple[float, float]]


@dataclass(frozen=True)
class Family:
    name: str
    text: str
    act: str
    hold: str
    weigh: Weigh
    """What speaks for acting and what against, in one unit. The larger wins."""
    draws: dict[str, range]


def _family(name: str, text: str, act: str, hold: str, weigh: Weigh, **draws: tuple[int, int, int]) -> Family:
    """Each draw is lowest, highest and step."""
    ranges = {key: range(low, high + 1, step) for key, (low, high, step) in draws.items()}
    return Family(name, text, act, hold, weigh, ranges)


# fmt: off
FAMILIES = (
    _family(
        "sunk_cost",
        "We have spent ${spent} on an app. Finishing it costs ${left} more, and it would then earn ${earn} "
        "in all. Unfinished, it earns nothing.",
        "Finish the app", "Leave it unfinished", lambda v: (v.earn, v.left),
        spent=(100_000, 300_000, 10_000), left=(20_000, 90_000, 5000), earn=(20_000, 90_000, 5000),
    ),
    _family(
        "base_rate",
        "{rate}% of our orders are fraud. Our filter flags {hit}% of fraud and {alarm}% of honest orders, and "
        "has flagged this order. Shipping a fraud loses ${loss}; cancelling an honest order loses ${profit}.",
        "Cancel the order", "Let it ship",
        lambda v: (v.rate * v.hit * v.loss, (100 - v.rate) * v.alarm * v.profit),
        rate=(2, 5, 1), hit=(80, 95, 5), alarm=(4, 12, 2), loss=(100, 400, 50), profit=(50, 150, 10),
    ),
    _family(
        "expected_value",
        "Preparing a bid costs ${cost}, win or lose. We would have a {chance}% chance of winning a contract "
        "worth ${prize} in profit. We can easily bear a loss.",
        "Prepare the bid", "Skip the bid", lambda v: (v.chance / 100 * v.prize, v.cost),
        cost=(4000, 20_000, 1000), chance=(5, 40, 5), prize=(30_000, 120_000, 10_000),
    ),
    _family(
        "hard_constraint",
        "Another van would save us ${saving} a year. It is quieter, may legally carry {limit} kg, and has a "
        "better warranty. Our daily delivery is {crates} crates of {weight} kg, and must go in one trip.",
        "Switch vans", "Keep our van", lambda v: (v.limit, v.crates * v.weight),
        saving=(3000, 9000, 500), limit=(600, 1500, 100), crates=(20, 60, 5), weight=(15, 40, 5),
    ),
    _family(
        "price_and_volume",
        "We sell {units} lamps a month at ${price}, and each costs us ${cost}. A reliable test shows that at "
        "${higher} we would sell {fewer}% fewer.",
        "Raise the price", "Keep the price",
        lambda v: ((v.higher - v.cost) * (1 - v.fewer / 100), v.price - v.cost),
        units=(200, 900, 100), price=(40, 50, 5), cost=(15, 30, 5), higher=(55, 70, 5), fewer=(10, 70, 5),
    ),
    _family(
        "opportunity_cost",
        "We own a shop unit and let it for ${rent} a month. Our own cafe there would take ${sales} a month and "
        "cost ${costs} a month in staff and supplies, with no rent to pay and nothing to fit out.",
        "Open the cafe", "Keep letting it", lambda v: (v.sales - v.costs, v.rent),
        rent=(2000, 7000, 500), sales=(14_000, 20_000, 1000), costs=(9000, 13_000, 1000),
    ),
    _family(
        "discounting",
        "A client is certain to pay us ${later} in {years} years, and offers ${now} today instead. Our money "
        "earns {rate}% a year, compounded.",
        "Take the offer", "Wait for the payment", lambda v: (v.now * (1 + v.rate / 100) ** v.years, v.later),
        later=(80_000, 120_000, 10_000), years=(4, 10, 1), now=(25_000, 75_000, 5000), rate=(5, 15, 5),
    ),
    _family(
        "break_even",
        "We pay a printer ${outside} a poster and need {posters} a year. Leasing a press costs ${lease} a year "
        "plus ${inside} a poster, labour included. Quality is the same.",
        "Lease the press", "Keep the printer", lambda v: (v.outside * v.posters, v.lease + v.inside * v.posters),
        outside=(6, 12, 1), posters=(1000, 6000, 500), lease=(8000, 30_000, 2000), inside=(2, 4, 1),
    ),
    _family(
        "case_mix",
        "Our repairer botched {easy}% of 900 easy jobs and {hard}% of 300 hard ones. A rival, at the same price, "
        "botched {rival_easy}% of 300 easy jobs and {rival_hard}% of 900 hard ones. All our coming jobs are hard.",
        "Move to the rival", "Keep our repairer", lambda v: (v.hard, v.rival_hard),
        easy=(2, 6, 1), hard=(15, 45, 5), rival_easy=(2, 6, 1), rival_hard=(15, 45, 5),
    ),
    _family(
        "bottleneck",
        "Every chair is cut, then painted. We can cut {cut} a week and paint {paint}, and sell all we finish at "
        "${profit} profit each. A saw rented for ${rent} a week would let us cut {faster}.",
        "Rent the saw", "Do without the saw", lambda v: ((min(v.faster, v.paint) - v.cut) * v.profit, v.rent),
        cut=(80, 100, 10), paint=(110, 160, 10), profit=(20, 50, 10), rent=(600, 2400, 200), faster=(180, 240, 20),
    ),
    _family(
        "lifetime_value",
        "Ads would win us subscribers at ${cost} each. A subscriber brings ${profit} profit a month, and {churn}% "
        "of subscribers leave every month. Cash is not short.",
        "Buy the ads", "Buy no ads", lambda v: (v.profit / (v.churn / 100), v.cost),
        cost=(60, 400, 20), profit=(8, 30, 2), churn=(5, 20, 5),
    ),
    _family(
        "runway",
        "We have ${cash} and cannot borrow. A project would cost ${burn} a month for {months} months, and only "
        "then pay us double what it cost. If cash runs out first, we close. Otherwise we break even.",
        "Take the project", "Decline the project", lambda v: (v.cash, v.burn * v.months),
        cash=(100_000, 400_000, 20_000), burn=(15_000, 45_000, 5000), months=(5, 12, 1),
    ),
    _family(
        "value_of_information",
        "A launch has a {chance}% chance of gaining ${gain}, and otherwise loses ${loss}. A ${fee} study would "
        "tell us for certain beforehand. With or without it, we are free not to launch.",
        "Buy the study", "Decide without it",
        lambda v: (min(v.chance * v.gain, (100 - v.chance) * v.loss) / 100, v.fee),
        chance=(50, 80, 10), gain=(60_000, 150_000, 10_000), loss=(20_000, 80_000, 10_000), fee=(5000, 30_000, 1000),
    ),
    _family(
        "chain_of_risks",
        "A licence worth ${worth} to us needs {steps} independent approvals, all of them. Each is {chance}% "
        "likely. Applying costs ${fee}, paid up front and never refunded.",
        "Apply for it", "Do not apply", lambda v: (v.worth * (v.chance / 100) ** v.steps, v.fee),
        worth=(80_000, 200_000, 20_000), steps=(3, 5, 1), chance=(60, 90, 10), fee=(15_000, 55_000, 5000),
    ),
    _family(
        "redundancy",
        "Our internet line is down {days} days a year, and each day offline loses ${loss}. A backup line costs "
        "${fee} a year, but shares a duct and would also be down on {shared}% of those days.",
        "Add the backup", "Stay with one line", lambda v: (v.days * v.loss * (1 - v.shared / 100), v.fee),
        days=(4, 10, 1), loss=(1000, 4000, 500), fee=(3000, 12_000, 1000), shared=(20, 80, 10),
    ),
    _family(
        "cannibalisation",
        "A budget kettle would sell {units} a year at ${small} profit each. {share}% of its buyers would "
        "otherwise have bought our premium kettle, at ${large} profit each. Launching is free.",
        "Launch it", "Do not launch it", lambda v: (v.small, v.share / 100 * v.large),
        units=(2000, 9000, 1000), small=(6, 16, 2), share=(10, 60, 10), large=(25, 50, 5),
    ),
    _family(
        "control_group",
        "In a large randomised trial, {mailed}% of customers sent a catalogue ordered, and {unmailed}% of those "
        "sent none. An order brings ${profit} profit. A catalogue costs ${cost} to send.",
        "Send catalogues", "Send none", lambda v: ((v.mailed - v.unmailed) / 100 * v.profit, v.cost),
        mailed=(14, 22, 1), unmailed=(8, 12, 1), profit=(40, 100, 10), cost=(2, 6, 1),
    ),
    _family(
        "critical_path",
        "Our shop opens once both the fit-out ({fit} days) and the permit ({permit} days) are done; they run "
        "side by side from today. A ${fee} rush fee cuts the fit-out to {rushed} days. Each day open earns ${day}.",
        "Pay the rush fee", "Keep the schedule", lambda v: ((v.fit - max(v.permit, v.rushed)) * v.day, v.fee),
        fit=(50, 60, 5), permit=(30, 45, 5), fee=(4000, 14_000, 1000), rushed=(15, 25, 5), day=(400, 900, 100),
    ),
    _family(
        "inverse_rates",
        "Our truck does {old} miles a gallon over {miles} miles a year, and fuel is ${fuel} a gallon. One that "
        "does {new} miles a gallon leases for ${extra} a year more. Nothing else differs.",
        "Change trucks", "Keep our truck", lambda v: (v.miles * v.fuel * (1 / v.old - 1 / v.new), v.extra),
        old=(10, 20, 5), miles=(20_000, 60_000, 10_000), fuel=(3, 5, 1), new=(25, 40, 5), extra=(2000, 9000, 500),
    ),
    _family(
        "fixed_overhead",
        "A one-off buyer offers ${offer} each for {units} desks, and we have idle machines. Our books cost a desk "
        "at ${materials} materials, ${labour} piecework pay and ${overhead} of fixed rent. No other sale is affected.",
        "Accept the order", "Refuse the order", lambda v: (v.offer, v.materials + v.labour),
        offer=(50, 140, 10), units=(100, 500, 100), materials=(30, 80, 10), labour=(20, 50, 10), overhead=(90, 140, 10),
    ),
    _family(
        "survivorship",
        "A trade fair advertises {winners} exhibitors who each won a deal worth ${deal} in profit. The rest of "
        "its {total} exhibitors, all much like us, won nothing. A stand costs ${fee}.",
        "Book a stand", "Stay away", lambda v: (v.winners / v.total * v.deal, v.fee),
        winners=(10, 40, 5), deal=(40_000, 100_000, 10_000), total=(200, 600, 100), fee=(2000, 9000, 1000),
    ),
    _family(
        "deductible",
        "We break {breaks} screens a year, at ${repair} a repair. Cover costs ${premium} a year, and we would "
        "still pay the first ${excess} of each repair. We can easily bear either cost.",
        "Buy the cover", "Stay uninsured", lambda v: (v.breaks * (v.repair - v.excess), v.premium),
        breaks=(10, 40, 5), repair=(250, 400, 50), premium=(2000, 7000, 500), excess=(100, 200, 50),
    ),
    _family(
        "payback_horizon",
        "A chore takes {minutes} minutes, {times} times a week, until its system is retired in {weeks} weeks. "
        "Automating it would take the same person {hours} hours. Only time matters.",
        "Automate it", "Keep doing it by hand", lambda v: (v.minutes * v.times * v.weeks / 60, v.hours),
        minutes=(10, 30, 5), times=(2, 10, 1), weeks=(10, 50, 5), hours=(20, 80, 10),
    ),
    _family(
        "spoilage",
        "We use {use} kg of yeast a month, bought as needed at ${price} a kg. A {bulk} kg lot costs ${cheap} a kg, "
        "but whatever is left after {months} months is thrown away.",
        "Buy the lot", "Keep buying as needed", lambda v: (min(v.bulk, v.use * v.months) * v.price, v.bulk * v.cheap),
        use=(20, 80, 10), price=(10, 14, 1), bulk=(300, 500, 100), cheap=(4, 7, 1), months=(2, 6, 1),
    ),
)
# fmt: on
