"""The task that several lessons share: English digits to French ones."""

from collections.abc import Sequence

ENGLISH = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
FRENCH = ["zéro", "un", "deux", "trois", "quatre", "cinq", "six", "sept", "huit", "neuf"]


def reversed_digits(digits: Sequence[int]) -> tuple[str, str]:
    """[1, 2] gives ("one two", "deux un")."""
    return " ".join(ENGLISH[digit] for digit in digits), " ".join(FRENCH[digit] for digit in reversed(digits))
