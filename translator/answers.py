"""The types of what `Translator.inspect` returns. docs/inspect.md lists their fields.

They stand apart from `translator` itself because they need torch, which takes seconds to load.
"""

from translator.inspection.align import Alignment
from translator.inspection.explain import Explanation
from translator.inspection.flow import Flow
from translator.inspection.next_piece import NextPieces
from translator.inspection.positions import Positions
from translator.inspection.questions import Comparison, History, Link
from translator.inspection.reach import CrossReach, Reach
from translator.inspection.result import Inspection
from translator.inspection.search_tree import SearchTree

__all__ = [
    "Alignment",
    "Comparison",
    "CrossReach",
    "Explanation",
    "Flow",
    "History",
    "Inspection",
    "Link",
    "NextPieces",
    "Positions",
    "Reach",
    "SearchTree",
]
