"""Checks the relative links in the Markdown files of a folder."""

import re
import sys
from pathlib import Path

LINK = re.compile(r"\[[^\]]*\]\(([^)#:]+)[^):]*\)")


def broken_links(folder: Path) -> list[str]:
    broken = []
    for page in sorted(folder.rglob("*.md")):
        for target in LINK.findall(page.read_text()):
            if not (page.parent / target).exists:
                broken.append(f"{page}: {target}")
    return broken


if __name__ == "__main__":
    found = broken_links(Path(sys.argv[1]))
    print("\n".join(found) or "no broken links")
    sys.exit(1 if found else 0)
