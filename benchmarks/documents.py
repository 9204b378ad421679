"""Peak memory for a document at the size limit, in each format: documents.py [--mib 20] [NAME...]

A fresh process loads t5-small and translates 32 sentences with it. Then it translates the document with a fake in
place of the step that translates a batch of passages, which would take hours: it writes capitals at once, and warns
of every passage. The process keeps every warning, as the command does.
"""

import argparse
import itertools
import sys
import warnings

from common import MULTI30K, WORK, lines, measure

SENTENCES = lines(MULTI30K / "val.en.gz")
CUE = "{n}\n00:00:01,000 --> 00:00:02,000\n<i>{a}</i>\n\n{n}\n00:00:02,000 --> 00:00:03,000\n{b}\n\n"
# For each document its format, its beginning, and what repeats. {a} and {b} are sentences.
DOCUMENTS = {
    "markdown": ("markdown", "", "## {a}\n\n{b} See [{a}](a.md), `b` and {{{{ c{n} }}}}.\n\n- **{b}**\n\n"),
    "markdown-table": ("markdown", "| a | b | c |\n|-|-|-|\n", "| {n} | *{a}* | 1 |\n"),
    "html": ("html", "<html>", '<div class="a"><p>{a} <a href="/{n}">{b}</a></p><img alt="{a}"></div>\n'),
    "html-table": ("html", "<table>", "<tr><td>{n}<td>1<td>2<td>3<td>4<td>5<td>6<td>7<td>men, a man\n"),
    "srt": ("srt", "", CUE),
    "vtt": ("vtt", "WEBVTT\n\n", CUE.replace(",", ".")),
    "po": ("po", "", '#: a.c:{n}\nmsgid "{a} %d"\nmsgstr ""\n\n'),
    "paragraphs": ("paragraphs", "", "{a}\n{b}\n\n"),
}


def shout(engine, passages, *options):
    from translator.documents.translation import TranslatedPassage

    placed = (
        [part.upper() if isinstance(part, str) else i for i, part in enumerate(each)] for each in passages
    )
    return [TranslatedPassage([(parts, 0.0)], ["A warning of the usual length. " * 6]) for parts in placed]


def translate(path, format):
    from translator import Translator
    from translator.documents import whole

    model, whole.translate_passages = Translator.load("t5-small"), shout
    with warnings.catch_warnings(record=True):
        model.translate(SENTENCES[:32], to="de")
        assert "MAN" in model.translate_file(path, format=format, to="de")


def write(path, start, repeated, size):
    """One emoji makes Python store the whole text at four bytes a character, which is the worst case."""
    with path.open("wb") as file:
        file.write(start.encode())
        for n, (a, b) in enumerate(itertools.cycle(itertools.pairwise(SENTENCES)), 1):
            data = repeated.format(n=n, a=a.replace('"', ""), b=b).encode()
            data = data.replace(b"men", "men 🐕".encode()) if n == 1 else data
            if file.tell() + len(data) > size:
                break
            file.write(data)


if sys.argv[1:2] == ["--child"]:
    translate(*sys.argv[2:])
else:
    parser = argparse.ArgumentParser()
    parser.add_argument("--mib", type=float, default=20)
    parser.add_argument("names", nargs="*", default=DOCUMENTS)
    arguments, path = parser.parse_args(), WORK / "document"
    for name in arguments.names:
        format, start, repeated = DOCUMENTS[name]
        write(path, start, repeated, arguments.mib * 2**20)
        run = measure(sys.executable, __file__, "--child", path, format)
        print(f"{name:15} {run.peak_mib:5.0f} MiB {run.seconds:5.0f} s", flush=True)
    path.unlink()
