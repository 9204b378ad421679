"""The manual points at things that exist."""

import importlib
import re
from operator import attrgetter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"(?s)```.*?```|(?<!# )`[^`\n]*\]\([^`\n]*`", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_guide_to_the_paper_names_real_code():
    places = re.findall(r"`([\w/]+)\.py`: ((?:`[\w.]+`(?:, )?)+)", prose(ROOT / "docs" / "paper.md"))
    assert len(places) > 20
    for path, names in places:
        module = importlib.import_module("translator." + path.replace("/", "."))
        for name in re.findall(r"[\w.]+", names):
            assert attrgetter(name)(module)
