"""A run in a notebook: one output, which shows its progress and then its curves."""

from html import escape

from IPython.display import DisplayHandle

from translator.training import Event, Note, Progress
from translator.views.curves import picture
from translator.views.terminal.console import plain
from translator.views.terminal.training import figures, summary, time_left


class NotebookProgress:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self.output = DisplayHandle()
        self.output.display({"text/plain": ""}, raw=True)

    def report(self, event: Event) -> None:
        drawing, lines = "", []
        if isinstance(event, Note):
            self.notes.append(event.text)
        elif isinstance(event, Progress):
            drawing = f'<progress value="{event.done:.3f}" style="width:30em"></progress>'
            lines = [f"{time_left(event)}  {figures(event)}", event.sample[0], f"→ {event.sample[1]}"]
        elif event.trained:
            drawing = picture({event.path.name: event.curve}) if len(event.curve) > 1 else ""
            lines = summary(event)
        notes, text = plain("\n".join(self.notes)), plain("\n".join(lines))
        html = f"<pre>{escape(notes)}</pre>{drawing}<pre>{escape(text)}</pre>"
        self.output.update({"text/html": html, "text/plain": f"{notes}\n{text}"}, raw=True)
