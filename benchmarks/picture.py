"""Make the README's pictures from what the commands really show. Run `translator train` first.

python benchmarks/picture.py [FOLDER]    # writes demo.svg and explorer.png, by default into docs/
"""

import os
import subprocess
import sys
from pathlib import Path

from browsing import explorer
from rich.text import Text

from translator.corpus.starter import EXAMPLE
from translator.views.svg.screenshot import screenshot
from translator.views.terminal.heat import ACCENT, wrap

COMMANDS = (["translate", EXAMPLE], ["inspect", "--head", "3"])
TERMINAL = {"FORCE_COLOR": "1", "NO_COLOR": "", "COLORTERM": "truecolor", "TERM": "xterm", "COLUMNS": "80"}


def draw_terminal(path: Path) -> None:
    lines = []
    for arguments in COMMANDS:
        typed = " ".join(f'"{word}"' if " " in word else word for word in arguments)
        lines.append(Text.assemble(("$ ", f"bold {ACCENT}"), (f"translator {typed}", "bold")))
        printed = subprocess.run(
            [sys.executable, "-m", "translator", *arguments],
            env=os.environ | TERMINAL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if printed.returncode:
            sys.exit(printed.stdout)
        lines += [part for line in printed.stdout.splitlines() for part in wrap(Text.from_ansi(line), 86)]
        lines.append(Text())
    path.write_text(screenshot(lines[:-1], dark=True, title="translator in a terminal"), "utf-8")


def draw_explorer(path: Path) -> None:
    with explorer(scale=1.5) as open_page:
        open_page("view=head").screenshot(path=path, full_page=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs"
    for name, draw in {"demo.svg": draw_terminal, "explorer.png": draw_explorer}.items():
        draw(folder / name)
        print(f"Wrote {folder / name}")
