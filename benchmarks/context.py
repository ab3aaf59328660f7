"""CPU time and peak memory of reading files and scanning a workspace, at a usual size and ten times it.

Run from the repository's root, on Linux: python -m benchmarks.context
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.inputs.files import deck, docx, pdf, write

# A fresh process for each figure, so imports count. VmHWM, unlike ru_maxrss, is not inherited.
MEASURE = """
import re, sys, time
from pathlib import Path
from decision_council.inputs.files import attach
from decision_council.inputs.workspace import survey
path, began = Path(sys.argv[1]), time.process_time()
taken = survey(path, "Should we raise the Pro plan's price?").notes if path.is_dir() else attach([path], 2_000_000)[0]
assert taken
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024
print(time.process_time() - began, peak)
"""


def document(pages):
    return {
        "a.pdf": pdf(["The supplier delivers the goods within thirty days of each order.\n" * 40] * pages)
    }


def word(pages):
    return {
        "a.docx": docx(
            *["The supplier delivers the goods within thirty days of each order. " * 4] * 10 * pages
        )
    }


def slides(count):
    return {"a.pptx": deck(slides=count)}


def web_page(rows):
    return {"a.html": "<table>" + "<tr><td>The Pro plan<td><s>$59</s> $49<td>a month" * rows + "</table>"}


def repository(count):
    files = {f"src/part{n // 50}/module{n}.py": "value = 1\n" for n in range(count * 49 // 50)}
    files |= {f"docs/page{n}.md": "How the build is set up and run.\n\n" * 60 for n in range(count // 50)}
    files[".gitignore"] = "\n".join(f"*.kind{n}\nbuild{n}/" for n in range(25))
    return files | {"docs/pricing.md": "The Pro plan's price is $49."}


def measure(files):
    with tempfile.TemporaryDirectory() as folder:
        root = write(Path(folder), files)
        target = root if len(files) > 1 else root / next(iter(files))
        return [float(x) for x in subprocess.check_output([sys.executable, "-c", MEASURE, target]).split()]


if __name__ == "__main__":
    print("| Input | CPU seconds | Peak MB |\n|---|---|---|")
    for label, build, size in [
        ("PDF pages", document, 30),
        ("DOCX pages", word, 30),
        ("slides", slides, 30),
        ("HTML table rows", web_page, 2_000),
        ("files scanned", repository, 5_000),
    ]:
        (cpu, memory), (cpu10, memory10) = measure(build(size)), measure(build(size * 10))
        print(
            f"| {size:,} → {size * 10:,} {label} | {cpu:.2f} → {cpu10:.2f} | {memory:.0f} → {memory10:.0f} |"
        )
