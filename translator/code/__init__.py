"""Which code a model runs: ours as it was shipped, an edited copy of it, or a learner's file from --code."""

from translator.code.edits import edits, edits_of, forward_is_ours, is_shipped
from translator.code.file import OURS, Code, code_of, load_code
