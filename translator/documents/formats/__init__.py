"""One file for each format of document.

Each has `rewrite(text, translate, languages)`, which hands every passage of prose to `translate`, and returns
the document with the results in their places. Nothing here needs torch.
"""

from os import PathLike
from pathlib import Path
from typing import Literal

from translator.errors import TranslatorError

Format = Literal["paragraphs", "markdown", "html", "srt", "vtt", "po"]

_EXTENSIONS: dict[Format, str] = {
    "markdown": "md markdown mdown mkd mkdn mdwn",
    "html": "html htm xhtml shtml",
    "srt": "srt",
    "vtt": "vtt",
    "po": "po pot",
}
# What each kind of file is, the way on, and its extensions. Extensions that corpora use for a language are left
# out: news.pl is Polish far more often than Perl, and news.cs is Czech.
_REFUSED = [
    (
        "structured data",
        "Put the texts into a file of their own, one a line",
        "json jsonl ndjson json5 jsonc geojson csv tsv psv yaml yml toml ini cfg conf xml svg rss atom plist sql "
        "xsl xslt xsd xaml opml gpx kml ics vcf env hjson graphql proto reg desktop",
    ),
    (
        "a program's messages",
        "Convert it to PO",
        "xliff xlf sdlxliff tmx tbx ts resx resw arb properties strings stringsdict xcstrings ftl mo qm "
        "lang rc",
    ),
    (
        "a markup language",
        "Convert it to Markdown or HTML",
        "rst rest adoc asciidoc tex latex ltx bib texi typ org textile mediawiki dita ipynb eml mhtml "
        "rnw rdoc pod wiki creole docbook ditamap sgml mbox diff patch",
    ),
    ("subtitles", "Convert it to SRT or WebVTT", "ass ssa sub sbv smi sami ttml dfxp scc stl lrc"),
    ("Markdown mixed with code", "Try --format markdown and check the result", "mdx mdoc rmd qmd"),
    (
        "a template",
        "If it makes a web page, try --format html and check the result",
        "php phtml erb ejs jsp asp aspx cshtml hbs handlebars mustache liquid njk twig jinja jinja2 j2 tmpl tpl "
        "gohtml razor vue svelte astro",
    ),
    (
        "source code",
        "Extract its texts into a PO file",
        "py js mjs jsx tsx css scss java c h cpp hpp go rb lua swift kt dart bat ps1 haml pug "
        "rs cc cxx bash zsh cmd vbs scala less sass rpy",
    ),
    (
        "a laid-out document",
        "Save it as plain text, Markdown or HTML",
        "doc docx docm odt rtf pages pdf epub mobi azw3 fb2 xls xlsx xlsm ods numbers ppt pptx odp "
        "key dotx xps idml",
    ),
    ("packed files", "Unpack it", "zip gz tgz bz2 xz zst tar 7z rar"),
    (
        "binary data",
        "Give a file of text",
        "png jpg jpeg gif webp mp3 wav mp4 mkv parquet arrow sqlite db npy pkl safetensors",
    ),
]


def format_of(path: str | PathLike[str]) -> Format | None:
    """The format that a file's extension names, or None for plain lines. Other structured files are refused."""
    extension = Path(path).suffix.lower().removeprefix(".")
    for kind, advice, extensions in _REFUSED:
        if extension in extensions.split():
            raise TranslatorError(
                f"Can't translate {path}: a .{extension} file holds {kind}, whose structure would be ruined. "
                f"{advice}. To translate every line as plain text anyway, add --format lines."
            )
    return next((name for name, known in _EXTENSIONS.items() if extension in known.split()), None)
