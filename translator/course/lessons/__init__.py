"""Lessons: each puts one claim about attention to the test."""
