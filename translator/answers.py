"""The types of what the Python API returns. docs/python.md and docs/inspect.md list their fields.

They stand apart from `translator` itself because they need torch, which takes seconds to load.
`import X as X` tells type checkers that X is exported.
"""

from translator.course.exercises import Example as Example
from translator.course.exercises import Exercise as Exercise
from translator.course.exercises import Finding as Finding
from translator.course.exercises import Grade as Grade
from translator.course.lessons.running import ArmResult as ArmResult
from translator.course.lessons.running import LessonProgress as LessonProgress
from translator.course.lessons.running import LessonResult as LessonResult
from translator.documents.translation import Alternative as Alternative
from translator.documents.translation import Translation as Translation
from translator.evaluation import ScoredSentence as ScoredSentence
from translator.evaluation import Scores as Scores
from translator.explorer.notebook import Explorer as Explorer
from translator.inspection.activations import Activations as Activations
from translator.inspection.questions.align import Alignment as Alignment
from translator.inspection.questions.compare import Comparison as Comparison
from translator.inspection.questions.explain import Explanation as Explanation
from translator.inspection.questions.find import Link as Link
from translator.inspection.questions.flow import Flow as Flow
from translator.inspection.questions.history import History as History
from translator.inspection.questions.next import NextPieces as NextPieces
from translator.inspection.questions.positions import Positions as Positions
from translator.inspection.questions.reach import CrossReach as CrossReach
from translator.inspection.questions.reach import Reach as Reach
from translator.inspection.questions.search import SearchTree as SearchTree
from translator.inspection.questions.why import Why as Why
from translator.inspection.result import Attention as Attention
from translator.inspection.result import Inspection as Inspection
from translator.inspection.survey import Survey as Survey
from translator.store.log import CurvePoint as CurvePoint
from translator.store.registry import StoredModel as StoredModel
from translator.store.run import Run as Run
from translator.training import Note as Note
from translator.training import Outcome as Outcome
from translator.training import Progress as Progress
