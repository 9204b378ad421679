"""Lessons: each puts one claim about attention to the test, on a small generated task.

A lesson is one file, such as positions.py, which is the shortest. It is made of the parts in parts.py.
arms.py trains its models, and running.py takes it from the file to a result.
"""

from translator.course.lessons.parts import Arm, Chart, Check, Figure, Finding, Lesson, Pattern, Say, Trained

__all__ = ["Arm", "Chart", "Check", "Figure", "Finding", "Lesson", "Pattern", "Say", "Trained"]
