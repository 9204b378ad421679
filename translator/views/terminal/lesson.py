"""Lessons in a terminal: their list, their progress, and a result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle

from rich.cells import cell_len
from rich.table import Column, Table
from rich.text import Text

from translator.course.lessons.parts import Chart, Check, Language, Lesson, Pattern, Say, say
from translator.course.lessons.running import LessonProgress, LessonResult
from translator.views import lesson as words
from translator.views.curves import COLOURS, plot
from translator.views.terminal.console import ACCENT, err, fit, note, out, plain

RIGHT, WRONG = "#009e73", "#d55e00"
Line = Text | Table


def show_lessons(lessons: Mapping[str, Lesson], language: Language) -> None:
    titles = Say("lesson", "课程"), Say("the claim that it tests", "要检验的论断")
    table = Table(*(say(title, language) for title in titles), box=None, pad_edge=False)
    for name, lesson in lessons.items():
        table.add_row(Text(name, ACCENT), say(lesson.claim, language))
    out.print(table)
    note(f"\n{say(Say('To begin: ', '开始：'), language)}translator lesson {next(iter(lessons))}")


@contextmanager
def progress_bars() -> Iterator[Callable[[LessonProgress], None]]:
    """A bar for each arm. Without a terminal, a line is logged as each begins, is half done and ends."""
    from rich.progress import Progress, TaskID, TextColumn

    live = err.is_terminal and not err.is_dumb_terminal
    columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]
    bars = Progress(*columns, console=err, transient=True, redirect_stdout=False, refresh_per_second=4)
    tasks: dict[str, TaskID] = {}

    def draw(now: LessonProgress) -> None:
        if now.arm not in tasks:
            tasks[now.arm] = bars.add_task(plain(now.arm), total=now.steps)
            bars.start()
        bars.update(tasks[now.arm], completed=now.step)

    def log(now: LessonProgress) -> None:
        if now.step in (0, now.steps // 2, now.steps):
            note(f"{now.arm}: step {now.step:,} of {now.steps:,}")

    try:
        yield draw if live else log
    finally:
        if tasks:
            bars.stop()


def show_result(result: LessonResult) -> None:
    for number, block in enumerate(_blocks(result, result.language, _width())):
        if number:
            out.print()
        for line in block:
            out.print(line, width=_width())


def _blocks(result: LessonResult, language: Language, width: int) -> Iterator[list[Line]]:
    """The parts that every lesson has, and then its findings. The verdict stands where its first check is."""
    lesson = result.lesson
    yield [_text(say(lesson.claim, language), f"bold {ACCENT}"), _text(say(lesson.task, language))]
    if curves := {arm.name: arm.curve for arm in result.arms if arm.curve}:
        yield [_text(say(words.LOSS, language), "bold"), plot(curves, height=8)]
    accuracy = words.accuracy_chart(result)
    yield [_text(say(accuracy.title, language), "bold"), _bars(accuracy, language, width)]
    heading, *rows = ([plain(cell) for cell in row] for row in words.table(result, language))
    columns = (Column(name, justify="right") for name in heading[1:])
    table = Table(heading[0], *columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    yield [table]
    yield [_text(say(words.EXAMPLE, language), "bold"), *_examples(result, language)]
    for finding in result.findings:
        if isinstance(finding, Chart):
            yield [_text(say(finding.title, language), "bold"), _bars(finding, language, width)]
        elif isinstance(finding, Pattern):
            title = _text(f"{words.pattern_title(finding)}  {say(finding.remark, language)}")
            title.stylize("bold", 0, len(words.pattern_title(finding)))
            yield [title, *_weights(finding, width)]
        elif finding is result.found(Check)[0]:
            yield [
                _text(words.verdict(result, language), f"bold {RIGHT if result.holds else WRONG}"),
                *(_text(words.check_line(check, language)) for check in result.found(Check)),
            ]
            yield [_text(say(words.LIMIT, language), "bold"), _text(say(lesson.limit, language))]


def _width() -> int:
    return min(out.width, 100)


def _text(content: str, style: str = "") -> Text:
    return Text("\n".join(words.wrapped(content, _width())), style)


def _examples(result: LessonResult, language: Language) -> Iterator[Line]:
    for number, (source, _) in enumerate(result.examples):
        rows = Table.grid(padding=(0, 2))
        for name, text, right in words.example_rows(result, number, language):
            mark = Text("" if right is None else words.mark(right), RIGHT if right else WRONG)
            rows.add_row(Text(f"  {plain(name)}", "dim"), mark, plain(text))
        yield from (_text(source), rows)


def _bars(chart: Chart, language: Language, width: int) -> Table:
    """A row for each x, with a bar for each arm."""
    from translator.views.terminal.heat import bar

    values = [value for line in chart.lines.values() for value in line.values()]
    _, top = words.value_range(chart)
    digits = max((len(format(value, chart.format)) for value in values), default=0)
    length = max(4, min(20, (width - 14) // len(chart.lines) - digits - 3))
    axis = Column("\n".join(words.wrapped(say(chart.x, language), 12)), justify="right")
    table = Table(axis, *map(plain, chart.lines), box=None, pad_edge=False, header_style="dim")
    for x in sorted({x for line in chart.lines.values() for x in line}):
        cells = [Text() for _ in chart.lines]
        for cell, line, colour in zip(cells, chart.lines.values(), cycle(COLOURS)):
            if x in line:
                cell.append(bar(max(0, line[x]) / top, length, format(line[x], chart.format).rjust(digits)))
                cell.stylize(colour, digits)
        table.add_row(str(x), *cells)
    return table


def _weights(pattern: Pattern, width: int) -> Iterator[Text]:
    """A heat map, which wraps like text when the sentence is long."""
    from translator.views.terminal.heat import STEPS, cell, short, widest_of

    margin, size = widest_of(pattern.queries) + 3, max(5, widest_of(pattern.keys) + 1)
    across = max(1, (width - margin) // size)
    for first in range(0, len(pattern.keys), across):
        keys = [fit(key, size - 1).strip() for key in pattern.keys[first : first + across]]
        centred = (fit(" " * ((size - cell_len(key) + 1) // 2) + key, size) for key in keys)
        yield Text(" " * margin + "".join(centred))
        for query, row in zip(pattern.queries, pattern.weights, strict=True):
            cells = [
                cell(weight, short(weight) if weight >= STEPS[0] else "", size) if weight else " " * size
                for weight in row[first : first + across]
            ]
            yield Text.assemble(fit(query, margin - 1, right=True), " ", *cells)
