"""Decision Council and llm-council-core, taking turns on one loopback server. docs/speed.md has the method.

Run from the repository's root, on Linux, with uv on the PATH: python -m benchmarks.speed [MEASURE ...]
"""

import json
import os
import sys
from statistics import median

from benchmarks.speed import server
from benchmarks.speed.sides import FLAGS, QUESTION, prepared

CALLS, PEER_CALLS, COUNCILS, REPEATS = 13, 11, 100, 5


def show(name, values, unit="s"):
    print(f"  {name}: {median(values):.3f} {unit} ({min(values):.3f} to {max(values):.3f})")


def single(sides):
    planned = {"council ask": CALLS, "aconvene": CALLS, "peer": PEER_CALLS, "with the workbench": CALLS + 9}
    turns = [
        (
            sides.ask("even"),
            sides.library("even", 1),
            sides.peer("even"),
            sides.ask("even", "--workbench=auto"),
        )
        for _ in range(REPEATS)
    ]
    for name, runs in zip(planned, zip(*turns, strict=True), strict=True):
        if any(len(run.calls) != planned[name] for run in runs):
            sys.exit(f"{name}: a council did not make {planned[name]} calls.")
        show(f"{name}, first call to verdict", [run.to_verdict for run in runs])
        show(f"{name}, whole process", [run.seconds for run in runs])
        show(f"{name}, CPU", [run.cpu for run in runs])
        show(f"{name}, peak memory", [run.megabytes for run in runs], "MB")


def stall(sides):
    for name, run in (("ours", sides.ask("stall")), ("peer", sides.peer("stall"))):
        print(
            f"  {name}: {run.to_verdict:.2f} s to verdict, {run.seconds:.2f} s whole, {len(run.calls)} calls"
        )


def spread(sides):
    run, planned = sides.library("spread", COUNCILS), COUNCILS * CALLS
    extra = len(run.calls) - planned
    print(f"  {run.output.strip()} complete; {extra} calls beyond {planned}: {extra / planned:.1%}")


def commands(sides):
    turns = []
    for _ in range(REPEATS * 2 + 1):
        step = json.loads(sides.council("start", QUESTION, *FLAGS, "--json").output)
        submits = []
        for call in step["calls"]:
            (sides.folder / "reply").write_text(server.ours(call["schema"], call["prompt"])[1])
            submits.append(sides.council("submit", step["run"], call["id"], "--file=reply"))
        turns.append(
            {
                "--help": sides.council("--help"),
                "next": sides.council("next", step["run"]),
                "submit": submits[0],
                "submit that ends a round": submits[-1],
                "the peer's --help": sides.peer_help(),
            }
        )
    for name in turns[0]:  # that turn compiled the bytecode
        show(name, [turn[name].seconds for turn in turns[1:]])


def many(sides):
    for name, convene in (("ours", sides.library), ("peer", sides.peer)):
        run = convene("even", COUNCILS)
        print(
            f"  {name}: {run.output.strip()} complete in {run.seconds:.1f} s, {len(run.calls)} calls, "
            f"{run.cpu:.1f} s of CPU, {run.megabytes:.0f} MB"
        )


def prefix(sides):
    (sides.folder / "notes.txt").write_text(server.prose(20_000)[:80_000])
    calls = sides.ask("even", "--context=notes.txt").calls
    for role in ("answer", "review", "chair"):
        # Vendors put the reply's schema ahead of the prompt, so one that varied would leave nothing shared.
        inputs = [call["schema"] + call["prompt"] for call in calls if call["role"] == role]
        common, size = len(os.path.commonprefix(inputs)), sum(map(len, inputs))  # noqa: RUF071
        share = f"{common * len(inputs) / size:.1%} shared" if len(inputs) > 1 else "no call to share with"
        print(f"  {role}: {len(inputs)} calls, {size // len(inputs):,} characters each, {share}")


MEASURES = {measure.__name__: measure for measure in (single, stall, spread, commands, many, prefix)}


def main():
    if set(sys.argv[1:]) - set(MEASURES):
        sys.exit(f"The measures are: {', '.join(MEASURES)}.")
    with prepared() as sides:
        sides.ask("even"), sides.library("even", 1), sides.peer("even")
        for name in sys.argv[1:] or MEASURES:
            print(f"{name} (load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)
            MEASURES[name](sides)


if __name__ == "__main__":
    main()
