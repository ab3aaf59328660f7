"""A blind trial of the verdict against asking once. docs/evaluation.md has the method.

    python -m benchmarks.trial WORK [--cases FOLDER] [--agent 'COMMAND {}']

Each task is a file, for an agent with a fresh context. With --agent the command is run on each, with {} for its
path, until the trial ends. Without it the tasks are listed: have them done, and run this again.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from benchmarks.trial import tally
from benchmarks.trial.council import Councils

HERE = Path(__file__).parent
WORDS = 600
MOST_STEPS = 30


def lay_out(source, work):
    """Each case as its asker has it: no key and no generator."""
    for case in sorted(question.parent for question in source.glob("*/question")):
        copy = work / "cases" / case.name
        if not copy.exists():
            shutil.copytree(case, copy)
            if (copy / "generate.py").exists():
                subprocess.run(
                    [sys.executable, "generate.py"], cwd=copy, check=True, stdout=subprocess.DEVNULL
                )
            for name in ("generate.py", "key.md"):
                (copy / name).unlink(missing_ok=True)
        yield copy


def rival_tasks(work, cases):
    for arm in ("one", "revised"):
        (work / arm).mkdir(exist_ok=True)
        lines = []
        for case in cases:
            if not (answer := work / arm / f"{case.name}.md").exists():
                first = f", first answer {work / 'one' / answer.name}" if arm == "revised" else ""
                lines.append(f"Folder {case}{first}: write {answer}")
        if lines:
            return {arm: (arm, lines)}
    return {}


def judging_tasks(work, cases, source):
    seats = {f"judge-{judge}": ("judge", judge, "ballot.json") for judge in range(tally.JUDGES)}
    tasks = {}
    for name, (kind, judge, reply) in (seats | {"marker": ("marker", 0, "marks.json")}).items():
        for number, case in enumerate(cases):
            folder = work / name / case.name
            if (folder / reply).exists():
                continue
            shutil.copytree(case, folder, dirs_exist_ok=True)
            for letter, arm in tally.letters(number, judge).items():
                shutil.copy(work / arm / f"{case.name}.md", folder / f"{letter}.md")
            if kind == "marker":
                shutil.copy(source / case.name / "key.md", folder)
            tasks.setdefault(name, (kind, []))[1].append(str(folder))
    return tasks


def next_tasks(work, cases, source, councils):
    """The paths of the tasks that can be done now. None, once the trial has ended."""
    tasks = {name: ("seat", packets) for name, packets in councils.lanes(cases).items()} | rival_tasks(
        work, cases
    )
    (work / "council").mkdir(exist_ok=True)
    for case in cases:
        if advice := councils.advice(case.name):
            (work / "council" / f"{case.name}.md").write_text(advice, "utf-8")
    (work / "tasks").mkdir(exist_ok=True)
    paths = []
    for name, (kind, lines) in (tasks or judging_tasks(work, cases, source)).items():
        text = (HERE / "instructions" / f"{kind}.md").read_text("utf-8")
        listing = "\n".join(f"- {line}" for line in lines)
        paths.append(work / "tasks" / f"{name}.md")
        paths[-1].write_text(text.format(today=date.today(), words=WORDS, listing=listing), "utf-8")
    return paths


def perform(agent, task):
    subprocess.run([word.replace("{}", str(task)) for word in shlex.split(agent)], check=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--cases", type=Path, default=HERE / "cases")
    parser.add_argument("--agent")
    given = parser.parse_args(arguments)
    work = given.work.absolute()
    cases, councils = list(lay_out(given.cases, work)), Councils(work)
    for _ in range(MOST_STEPS):
        if not (tasks := next_tasks(work, cases, given.cases, councils)):
            found = tally.gather(work, [case.name for case in cases], councils)
            (work / "result.json").write_text(json.dumps(found, indent=1, ensure_ascii=False), "utf-8")
            print(tally.summary(found))
            return
        if not given.agent:
            print("\n".join(map(str, tasks)))
            return
        with ThreadPoolExecutor(len(tasks)) as pool:
            list(pool.map(lambda task: perform(given.agent, task), tasks))
    sys.exit(f"The agent has left these undone: {', '.join(map(str, tasks))}")


if __name__ == "__main__":
    main()
