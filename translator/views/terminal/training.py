"""A run in a terminal: live while it lasts, then what came of it."""

import shlex
import time

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from translator.training import Event, Note, Outcome, Progress
from translator.views.curves import plot
from translator.views.terminal.console import ACCENT, err, fit, note, out, say, warn

LOG_SECONDS = 10


class Dashboard(Live):
    """Redraws itself on a terminal. In a log, it writes a line now and then."""

    def __init__(self, code: str | None = None) -> None:
        super().__init__(Text(), console=err, auto_refresh=False, transient=True, redirect_stdout=False)
        self.log_at, self.code = 0.0, code

    def report(self, event: Event) -> None:
        if isinstance(event, Outcome):
            self.stop()
            show_outcome(event, self.code)
        elif isinstance(event, Note):
            (warn if event.warning else note)(event.text)
        elif err.is_terminal and not err.is_dumb_terminal:
            self.update(panel(event, err.width), refresh=True)
        elif time.monotonic() >= self.log_at:
            self.log_at = time.monotonic() + max(LOG_SECONDS, event.seconds_left / 20)
            note(
                f"{event.done:4.0%}  {time_left(event)}  {figures(event)}\n      {fit(event.sample[1], 74).rstrip()}"
            )


def panel(now: Progress, width: int) -> Group:
    top = Table.grid(padding=(0, 2))
    bar = ProgressBar(1, now.done, width=min(50, width - 22), complete_style=ACCENT)
    top.add_row(bar, f"{now.done:.0%}", time_left(now))
    source, translation = (fit(text, width - 3).rstrip() for text in now.sample)
    return Group("", top, figures(now), "", Text(f"  {source}", "dim"), Text(f"→ {translation}", "bold"))


def time_left(now: Progress) -> str:
    minutes, seconds = divmod(round(now.seconds_left), 60)
    return f"{minutes}:{seconds:02} left"


def figures(now: Progress) -> str:
    score = "-" if now.bleu is None else f"{now.bleu:.1f}"
    return (
        f"step {now.step:,}  loss {now.loss:.2f}  {now.pieces_per_second:,.0f} pieces/s  valid BLEU {score}"
    )


def summary(outcome: Outcome) -> list[str]:
    """What came of a run: a headline, and any lines that explain it."""
    lines = _result(outcome)
    if former := outcome.former_default:
        lines += [
            f"{outcome.path.name} is now the default model, in place of {former}.",
            f"To go back, add --model {former} to a command, or delete the folder {outcome.path}",
        ]
    return lines


def _result(outcome: Outcome) -> list[str]:
    metadata, name = outcome.metadata, outcome.path.name
    if not outcome.finished:
        state = "is usable as it is" if outcome.replaced else "stays as it was until the new run ends"
        return [f"Stopped and saved. {name} {state}."]
    if outcome.diverged_at is not None:
        kept = "its best weights, of step" if metadata.score is not None else "the weights of step"
        return [
            f"{name} diverged at step {outcome.diverged_at:,}: its loss blew up, so the run ended.",
            f"It is saved with its curve and {kept} {metadata.steps:,}. A lower --lr may keep it stable.",
        ]
    if outcome.changes:
        width = max(len(change.text) for change in outcome.changes)
        rows = [f"  {c.text:{width}}  {c.before:5.1f} before, {c.after:5.1f} after" for c in outcome.changes]
        if not metadata.steps:
            rows.append("No step scored better, so these are the weights that it began with.")
        return [f"Saved {name}. Its BLEU on:", *rows]
    if metadata.score is None:
        return [f"Saved {name}."]
    return [f"Saved {name}: validation BLEU {metadata.score:.1f}, at step {metadata.steps:,}."]


def show_outcome(outcome: Outcome, code: str | None = None) -> None:
    metadata, name = outcome.metadata, outcome.path.name
    with_code = f" --code {shlex.quote(code)}" if code else ""
    if not outcome.trained:
        return
    if outcome.finished and len(outcome.curve) > 1:
        out.print(plot({name: outcome.curve}, height=8), end="\n\n", soft_wrap=True)
    for number, line in enumerate(summary(outcome)):
        say(line, None if number else "bold")
    if not outcome.finished:
        say("To go on:")
        say(f"  translator train --resume --name {name}{with_code}", "bold")
    if not outcome.finished or outcome.diverged_at is not None:
        return
    sample = outcome.sample or "Your sentence"
    quoted = shlex.quote(sample) if set(sample) & set('"$`\\!') else f'"{sample}"'
    quoted = f"-- {quoted}" if sample.startswith("-") else quoted  # It would be read as a flag.
    say("\nNext:")
    say(f"  translator translate{with_code} {quoted}", "bold")
    view = f"--head {min(3, outcome.heads)}" if outcome.attention else "--reach"
    inspect = f"  translator inspect{with_code} {view}"
    say(inspect if metadata.starter else f"{inspect} {quoted}", "bold")
