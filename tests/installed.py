"""Takes an installed `council` through a decision on a table, away from the checkout and from this environment.

python -m tests.installed VENV
"""

import json
import subprocess
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path

from tests import fakes, sales
from tests.loopback import Loopback

MOST_MEGABYTES = {"pip": 610, "uv": 500}
"""By installer, since pip also compiles every module."""


def check_size(venv):
    """Counts the product and all that it brings, but not the tools that a new environment starts with."""
    (packages,) = venv.glob("lib/*/site-packages")
    installed = {each.name: each for each in distributions(path=[str(packages)])}
    installer = installed["decision-council"].read_text("INSTALLER").strip()
    brought = [each for name, each in installed.items() if name not in ("pip", "setuptools")]
    size = sum(file.locate().stat().st_size for each in brought for file in each.files) / 1e6
    print(f"Installed by {installer}: {size:.0f} MB")
    assert size < MOST_MEGABYTES[installer]
    assert not list(venv.glob("lib/*/site-packages/scipy*"))


def check_a_council(venv, folder, url):
    def council(*args):
        done = subprocess.run(
            [venv / "bin/council", *args], cwd=folder, env={"HOME": str(folder)}, stdout=subprocess.PIPE
        )
        assert done.returncode == 0, (args, done.stdout[-2000:])
        return done.stdout

    (folder / "sales.csv").write_bytes(sales.CSV)
    asked = ("ask", fakes.QUESTION, "--context", "sales.csv", "--base-url", url, "--model", "fake")
    sales.check(json.loads(council(*asked, "--json", "--quiet")))
    assert json.loads(council("whatif", "last", "churn=50%", "--json"))["flips"]
    # These need files of the package that are not Python.
    council("export", "last", "--save", "html", "--save", "xlsx", "--out", "reports")
    assert {file.suffix for file in (folder / "reports").iterdir()} == {".html", ".xlsx"}
    council("skill", "install", "--project")
    assert (folder / ".claude/skills/council/SKILL.md").is_file()


def check_nothing_is_left_out(venv):
    def files(package):
        kept = (file for file in package.rglob("*") if file.is_file() and file.suffix != ".pyc")
        return {file.relative_to(package) for file in kept}

    (installed,) = venv.glob("lib/*/site-packages/decision_council")
    assert files(installed) == files(Path(__file__).parents[1] / "src/decision_council")


if __name__ == "__main__":
    venv = Path(sys.argv[1]).resolve()
    check_size(venv)
    check_nothing_is_left_out(venv)
    with tempfile.TemporaryDirectory() as folder, Loopback(fakes.respond(sales.script)) as models:
        check_a_council(venv, Path(folder), models.url)
