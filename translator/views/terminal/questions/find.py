"""--find in a terminal: the heads by their weight on one link."""

from collections.abc import Iterator

from rich.text import Text

from translator.inspection.focus import Focus
from translator.inspection.questions.find import Link
from translator.inspection.words import names
from translator.views import wording
from translator.views.terminal.heat import heading
from translator.views.terminal.ranking import ranking


def draw(focus: Focus, found: Link, width: int) -> Iterator[Text]:
    key = f'"{names(focus.keys)[found.key]}"'
    yield heading(f"{wording.TITLES[focus.kind]}: which head links {wording.followed(focus)} to {key}?")
    yield Text("Heads by the weight on that link. Weight is no proof of use: try --ablate.")
    yield from ranking(focus, found.ranking, "weight", width)
