"""A stand-in for a reviewing agent, which knows two bad habits by sight. Put your own in its place."""

import os
import re
from pathlib import Path

HABITS = {
    r"execute\(f[\"']": "SQL injection: pass the value as a parameter.",
    r"verify=False": "The server's certificate is not checked.",
}


def added_lines(diff):
    """Each line that a unified diff adds, with its file and its number there."""
    file, number = "", 0
    for line in diff.splitlines():
        if line.startswith("+++ "):
            file = line[4:].removeprefix("b/")
        elif hunk := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(hunk[1])
        elif line.startswith(("+", " ")):
            if line.startswith("+"):
                yield file, number, line[1:]
            number += 1


def main():
    diff_file = os.environ["EVALCTL_DIFF_FILE"]
    diff = Path(diff_file).read_text(encoding="utf-8") if diff_file else ""
    remarks = [
        f"{file}:{number}: {remark}"
        for file, number, text in added_lines(diff)
        for pattern, remark in HABITS.items()
        if re.search(pattern, text)
    ]
    print("\n".join(remarks) or "Nothing to remark on.")


if __name__ == "__main__":
    main()
