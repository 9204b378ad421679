"""The types of what the Python API returns. docs/python.md and docs/inspect.md list their fields.

They stand apart from `translator` itself because they need torch, which takes seconds to load.
"""

from translator.course.exercises import Example, Exercise, Finding, Grade
from translator.course.lessons.running import ArmResult, LessonProgress, LessonResult
from translator.documents.translation import Alternative, Translation
from translator.evaluation import ScoredSentence, Scores
from translator.explorer.notebook import Explorer
from translator.inspection.activations import Activations
from translator.inspection.questions.align import Alignment
from translator.inspection.questions.compare import Comparison
from translator.inspection.questions.explain import Explanation
from translator.inspection.questions.find import Link
from translator.inspection.questions.flow import Flow
from translator.inspection.questions.history import History
from translator.inspection.questions.next import NextPieces
from translator.inspection.questions.positions import Positions
from translator.inspection.questions.reach import CrossReach, Reach
from translator.inspection.questions.search import SearchTree
from translator.inspection.questions.why import Why
from translator.inspection.result import Attention, Inspection
from translator.inspection.survey import Survey
from translator.store.log import CurvePoint
from translator.store.registry import StoredModel
from translator.store.run import Run
from translator.training import Note, Outcome, Progress

__all__ = [
    "Activations",
    "Alignment",
    "Alternative",
    "ArmResult",
    "Attention",
    "Comparison",
    "CrossReach",
    "CurvePoint",
    "Example",
    "Exercise",
    "Explanation",
    "Finding",
    "Explorer",
    "Flow",
    "Grade",
    "History",
    "Inspection",
    "LessonProgress",
    "LessonResult",
    "Link",
    "NextPieces",
    "Note",
    "Outcome",
    "Positions",
    "Progress",
    "Reach",
    "Run",
    "ScoredSentence",
    "Scores",
    "SearchTree",
    "StoredModel",
    "Survey",
    "Translation",
    "Why",
]
