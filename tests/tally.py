"""Counts the cases inside the programs that `meson test` last ran, and shows each skip's reason."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CMOCKA_PASS = re.compile(r"^\[       OK \]", re.MULTILINE)
PYTEST_COUNT = re.compile(r"(\d+) (passed|skipped)\b(?=.* in [\d.]+s)")
SKIP_REASON = re.compile(r"^(?:skipped: |SKIPPED ).*", re.MULTILINE | re.IGNORECASE)


def tally(build: Path, totals: Counter[str]) -> None:
    for line in (build / "meson-logs/testlog.json").read_text().splitlines():
        program = json.loads(line)
        output = program["stdout"] + "\n" + program.get("stderr", "")
        totals["passed"] += len(CMOCKA_PASS.findall(output))
        for count, outcome in PYTEST_COUNT.findall(output):
            totals[outcome] += int(count)
        for reason in SKIP_REASON.findall(output):
            print(f"{build.name}, {program['name']}: {reason}")
            totals["skipped"] += not reason.startswith("SKIPPED ")
        totals["failed"] += program["result"] not in ("OK", "SKIP")


def main() -> None:
    totals: Counter[str] = Counter()
    for build in sys.argv[1:]:
        tally(Path(build), totals)
    print(", ".join(f"{totals[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))


if __name__ == "__main__":
    main()
