"""The table of what template engines and site generators add to Markdown and HTML.

To protect another syntax, add a row. At each place in a file, the first row that opens there and closes wins.
The patterns are for the `regex` package, and ^ and $ match at every line.
"""

from typing import Literal, NamedTuple

# value: it takes a word's place in a sentence, such as {{ name }}
# statement: no sentence runs across it, so {% if %} and {% endif %} stay in order
# title: a statement after which the rest of the line is a sentence of its own
# fence: the opener is a title and the closer a statement, and what lies between them is prose
# container: a statement that owns the indented lines below it, which are therefore not a code block
# suffix: it belongs to the link or emphasis just before it, such as { .button }
# attribute: it is inside a tag, and Markdown's parser would not accept its name, such as @click
# open, close: a pair that goes around words
# literal: it is left to the format's own parser, and delimiters inside it mean nothing
Kind = Literal[
    "value", "statement", "title", "fence", "container", "suffix", "attribute", "open", "close", "literal"
]


class Delimiters(NamedTuple):
    kind: Kind
    opener: str
    closer: str = ""  # NAME in it stands for what the opener's group `name` matched
    limit: str = ""  # if this comes before the closer, the opener was ordinary text


def _braces(depth: int) -> str:
    """A pattern for balanced braces. Bounding their depth keeps its time linear."""
    return r"\{[^{}]*+\}" if depth == 1 else rf"\{{(?:[^{{}}]++|{_braces(depth - 1)})*+\}}"


_BRACES = _braces(8)
_PARENTHESES = _BRACES.replace("{", "(").replace("}", ")")
_PARAGRAPH_END = r"\n[ \t>]*+\n|</(?:p|li|td|div|h\d)>"
_LINE_START = r"(?<=^[ \t>]{0,40})"
_ALONE = r"(?=[ \t]*+$)"
_CODE_TAGS = (
    "highlight|comment|codeblock|code-toggle|code|javascript|stylesheet|style|schema|mermaid|katex|math"
)
_ATTRIBUTES = rf"""(?:\s(?:[^<>{{}}"']++|"[^"]{{0,2000}}+"|'[^'<]*+'|{_BRACES})*+|/)?>"""
_NAMESPACED = r"[a-zA-Z][\w-]*+:[a-zA-Z][\w.:-]*+"
_COMPONENT = rf"(?:{_NAMESPACED}|[A-Z][a-z][\w.]*+){_ATTRIBUTES}"
# PHP up to its closer, which means nothing inside a string or a /* comment */.
_PHP = r"""(?:(?://|#)(?:(?!\?>).)*+|/\*[^*]*+\*/|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|(?!<\?|\?>)(?s:.))*+"""
_FIELD = r"[\w-]++: .*+(?:\n {4}.*+)*+"
_ADMONITION = r'(?:!!! |\?\?\?\+? |===[!+]{0,2} (?="))'
# MyST's directives that hold prose. After the first kind a title may follow, and after the second a setting.
_DIRECTIVE = (
    r"\{(?:admonition|attention|caution|danger|error|hint|important|note|seealso|tip|todo|warning|aside|margin"
    r"|sidebar|topic|rubric|epigraph|highlights|pull-quote|(?:list-)?table|dropdown|toggle|card|tab(?:-set|-item)?"
    r"|grid-item(?:-card)?|exercise|prf:\w++)\}"
    r"|\{(?:figure|grid|card-carousel|container|div|only|solution)\}.*+"
    r"|\{(?:version-?(?:added|changed|removed)|deprecated)\} *+\S*+"
)
_AFTER_DIRECTIVE = r"[`~:]{3} ?\{[\w:-]+\}.{0,500}\n"

_SHARED = [
    # Front matter. Text between two rules differs from it in having no key on its first line.
    Delimiters(
        "statement",
        r"""\A\s*+---[ \t]*+(?=\n\s*+(?:#.*+\s*+)*+(?:---|\{|(?:[\w"'.-]++ *+){1,3}:))""",
        r"^(?:---|\.\.\.)[ \t]*+$",
    ),
    Delimiters("statement", r"\A\s*+\+\+\+[ \t]*+$", r"^\+\+\+[ \t]*+$"),
    Delimiters(
        "statement",
        r"<(?P<name>(?i:script|style)|CodeBlock|i18n)(?=[\s>])(?![^<>]*/>)",
        r"(?i)</NAME\s*+>",
        r"<NAME[\s>]",
    ),
    Delimiters("statement", r"<pre>", r"</pre>", r"<pre\b"),
    Delimiters("value", r"<(?P<name>code|kbd|samp)>", r"</NAME>", r"<NAME\b|</pre>"),
    # A tag whose name a template fills in.
    Delimiters("statement", r"</?(?:\{\{[^{}]*+\}\}|<[?%]=[^<>]*+>)[^<>]*+>"),
    # An empty tag of JSP, JSF or XSLT, such as <c:out value="a"/>.
    Delimiters("value", rf"<{_NAMESPACED}{_ATTRIBUTES}(?<=/>)"),
    # Jinja, Django, Liquid, Twig and Nunjucks.
    Delimiters("statement", rf"\{{%-?\s*+(?P<name>{_CODE_TAGS})\b", r"\{%-?\s*+endNAME\s*+-?%\}"),
    Delimiters("statement", r"\{%", r"%\}", r"\{%"),
    Delimiters("statement", r"\{#", r"#\}", r"\{#"),
    # Hugo's shortcodes. One in a sentence is a value, unless it has a closing shortcode.
    Delimiters(
        "statement",
        rf"\{{\{{[<%]\s*+(?P<name>{_CODE_TAGS})\s",
        r"\{\{[<%]\s*+/\s*+NAME\s*+[>%]\}\}",
        r"\{\{[<%]\s*+NAME\s",
    ),
    Delimiters(
        "statement",
        r"\{\{[<%]\s*+(?:/|(?P<name>[\w/-]++)(?=(?s:.){0,2000}?\{\{[<%]\s*+/\s*+(?P=name)\b))",
        r"[>%]\}\}",
    ),
    Delimiters("statement", rf"{_LINE_START}\{{\{{[<%](?![^\n{{}}]*+\}}\}} *+\S)", r"[>%]\}\}", r"\{\{[<%]"),
    Delimiters("value", r"\{\{[<%]", r"[>%]\}\}", r"\{\{[<%]"),
    # Handlebars, Mustache, Go's templates and Blade, and then the {{ values }} of all these languages.
    Delimiters("statement", r"\{\{~?!?--", r"--~?\}\}"),
    Delimiters(
        "statement",
        r"\{\{[~-]?\s*+(?:[#/^!>]|(?:if|else|end|range|with|define|block)(?![\w.])|\$\w++ :?=)",
        r"\}\}++",
        r"\{\{",
    ),
    Delimiters("value", rf"(?=\{{\{{){_BRACES}"),
    Delimiters("value", r"\{\{", r"\}\}++", rf"\{{\{{|{_PARAGRAPH_END}"),
    Delimiters("value", r"\{!!", r"!!\}", r"\{!!"),
    # PHP, and then ERB, EJS, JSP and ASP.
    Delimiters("value", rf"<\?(?:=|(?:php)?\s++(?:echo|print)\b)(?:{_PHP}(?=\?>))?", r"\?>", r"<\?(?:php|=)"),
    Delimiters("statement", rf"<\?(?:(?i:php)|\s)(?:{_PHP}(?=\?>))?", r"\?>", r"<\?(?:php|=)"),
    Delimiters("value", r"<%=", r"%>", r"<%"),
    Delimiters("statement", r"<%", r"%>", r"<%"),
    Delimiters("value", rf"[$#]{_BRACES}(?![_^$\\])"),  # but ${x}^2$ is a formula
    # FreeMarker, WordPress's shortcodes, and the merge tags of newsletters.
    Delimiters("statement", r"</?[#@][a-z](?:[^<>()]++|\([^()]*+\))*+>"),
    Delimiters(
        "statement",
        r"""\[(?:/[a-z][\w-]*+|[a-z][\w-]*+(?: ++[\w-]++=(?:"[^"\n]*+"|[^\s\]]++))++ ?/?)\](?![(\[:])""",
    ),
    Delimiters("statement", r"\[%[-+]?\s*+(?:[A-Z]{2,}\b|#)", r"%\]", r"\[%"),  # Template Toolkit
    Delimiters("value", r"\[%[-+]?\s", r"%\]", rf"\[%|{_PARAGRAPH_END}"),
    Delimiters("value", r"\*\|[A-Z][\w:]*+\|\*|%%\w++%%"),
    # Formulas. Words alone between \[ and \] are prose in escaped brackets.
    Delimiters("value", r"\\{1,2}\(", r"\\\)", _PARAGRAPH_END),
    Delimiters("statement", rf"{_LINE_START}\\{{1,2}}\[{_ALONE}", r"\\\]", r"\\\[" + _ALONE),
    Delimiters(
        "value",
        r"""\\{1,2}\[(?!(?=[^\\]{0,40}?\p{L}{3})[\p{L}\d\s,.:;!?'’"-]++\\\])""",
        r"\\\]",
        _PARAGRAPH_END,
    ),
    Delimiters("statement", rf"{_LINE_START}\$\${_ALONE}", r"\$\$", r"\n[ \t>]*+\n"),
    Delimiters("value", r"(?<![\\$])\$\$(?!\$)", r"\$\$", _PARAGRAPH_END),
    Delimiters("statement", r"\\begin\{(?P<name>[a-zA-Z]{1,20}\*?)\}", r"\\end\{NAME\}"),
    # Wiki links and embeds.
    Delimiters("value", r"!?\[\[[^\[\]\n]++\]\](?!\(|\[[^\[])"),
]

HTML = [
    Delimiters("literal", r"<!--", r"-->"),
    *_SHARED,
    Delimiters("statement", r"<\?php", r"\Z"),  # PHP's last block needs no closer
    # Smarty and Svelte, Angular's plurals, and Blade's directives.
    Delimiters("statement", rf"(?=\{{(?:[#/:@*]|(?:if|else|elseif|foreach|include|block)\b)){_BRACES}"),
    Delimiters("value", rf"(?=\{{(?:\$|\s*+[\w.]++\s*+,\s*+(?:plural|select))){_BRACES}"),
    Delimiters("statement", r"(?<!\w)@php\b(?! ?\()", r"@endphp"),
    Delimiters("value", rf"(?<!\w)@(?:lang|choice|json|js|yield){_PARENTHESES}"),
    Delimiters(
        "statement",
        rf"(?<!\w)@(?:[a-z]\w*+{_PARENTHESES}(?!\s*+\{{(?![{{!]))|end[a-z]++|else\b(?! if|\s*+\{{\s))",
    ),
    Delimiters("statement", rf"{_LINE_START}@(?:[a-z]\w*+ ?\(.*\)|else|empty|csrf){_ALONE}"),
    # The blocks of Angular and Razor, Razor's values, and Velocity's directives.
    Delimiters(
        "statement",
        r"(?:(?<!\w)@|\}\s*+@?)(?:if|else|for|foreach|switch|case|default|empty|defer|placeholder)\b"
        r"(?: if)?\s*+(?:\([^{}\n]*\)\s*+)?\{(?![{!])",
    ),
    Delimiters("statement", rf"{_LINE_START}\}}{_ALONE}"),
    Delimiters("statement", rf"(?<!\w)@(?:(?:code|functions)\s*+)?{_BRACES}"),
    Delimiters("statement", r"(?<!\w)@\*", r"\*@", r"@\*"),
    Delimiters("statement", r"^@(?:model|page|using|inject|inherits|layout) .*+"),
    Delimiters("value", r"(?<!\w)@\((?:[^()\n]++|\([^()\n]*+\))*+\)"),
    Delimiters("value", r"(?<![\w.])@\w++(?:\.\w++(?:\([^()\n]*+\))?)*+"),
    Delimiters(
        "statement",
        r"(?<![\w&])#(?:(?:if|elseif|foreach|set|parse) ?\((?:[^()\n]++|\([^()\n]*+\))*+\)|else\b|end\b)",
    ),
]

MARKDOWN = [
    Delimiters(
        "fence",
        rf"(?P<name>`{{3,}}+|~{{3,}}+)(?<=^[ \t>]{{0,40}}(?:[-*+] +|\d+[.)] +)?[`~]+) ?(?:{_DIRECTIVE})",
        rf"NAME(?<=^[ \t>]{{0,40}}NAME)[`~]*+{_ALONE}|\Z",
    ),
    Delimiters(
        "literal",
        r"^[ \t>]*+(?:[-*+] ++|\d++[.)] ++)?(?P<name>`{3,}+(?!.*`)|~{3,}+)"
        rf"(?! ?(?:{_DIRECTIVE}))",
        r"^[ \t>]*+NAME[`~]*+[ \t]*+$|\Z",
    ),
    Delimiters("literal", r"(?<![`\\])(?P<name>`++)", r"(?<!`)NAME(?!`)", _PARAGRAPH_END),
    *_SHARED,
    # The metadata of Pelican and MultiMarkdown, which has no rules around it.
    Delimiters(
        "statement",
        rf"\A(?=(?i:title):)(?=(?:{_FIELD}\n){{0,9}}(?i:date|slug|tags|category|authors?):){_FIELD}(?:\n{_FIELD})++",
    ),
    # The settings of one slide, in the middle of a file.
    Delimiters("statement", r"(?<=\n\n)---\n(?:[a-z][\w-]*+:(?: .*+)?\n(?: .*+\n)*+)++---$"),
    # MDX. Its imports and exports end at a blank line, unless the code goes on indented.
    Delimiters(
        "statement", r"""^import\s++(?:["']|(?:\w++, *+)?[{*]|\w++\s++from\s++["'])""", r"(?=\n[ \t]*+\n)|\Z"
    ),
    Delimiters(
        "statement",
        r"^export (?:[{*]|(?:const|let|var|default|async|function|class)\b(?:.*[=({]| \w++;?$))",
        r"(?=\n[ \t]*+\n[^\s})\]])|\Z",
    ),
    Delimiters("container", rf"{_LINE_START}<{_COMPONENT}(?<!/>){_ALONE}"),
    Delimiters(
        "statement", rf"{_LINE_START}</?{_COMPONENT}(?={_ALONE}|[^\n]{{0,2000}}</[A-Z][\w.]*+>{_ALONE})"
    ),
    Delimiters("statement", rf"</?(?=[A-Z]\w*+\.[A-Z]|[A-Z][^<>]*\{{\.\.\.){_COMPONENT}|</?>"),
    # CommonMark knows no tag with a namespace. An address in angle brackets can look like one.
    Delimiters("statement", rf"<(?!(?:mailto|urn|doi|tel):)/?{_NAMESPACED}{_ATTRIBUTES}"),
    Delimiters(
        "attribute",
        r"""[@#](?<=<[a-z][\w-]*(?:\s+[\w@#:.-]+(?:="[^"]{0,500}")?){0,20}\s+.)[\w:.-]++(?:="[^"]{0,500}+")?""",
    ),
    # MyST's directives between colons, and the options of any directive.
    Delimiters("title", rf"{_LINE_START}:::++ ?(?:{_DIRECTIVE})"),
    Delimiters(
        "statement",
        rf"{_LINE_START}(?P<name>:::++) ?\{{(?:code[\w-]*+|math|mermaid|toctree|raw|eval-rst|image|\w*include)\}}",
        r"^[ \t>]*+NAME",
    ),
    Delimiters("statement", rf":(?<={_AFTER_DIRECTIVE}[ \t>]*:)[\w-]++:.*+(?:\n[ \t>]*+:[\w-]++:.*+)*+"),
    Delimiters("statement", rf"---(?<={_AFTER_DIRECTIVE}[ \t>]*---)$", r"^[ \t>]*+---$", r"\n[ \t>]*+\n"),
    # MyST's roles, labels and comments, VitePress's snippets and kramdown's comments.
    Delimiters("value", r"\{[\w:-]++\}`[^`\n]++`"),
    Delimiters("statement", r"^\([\w:.-]++\)=$|^% .*+|^<<< \S.*+"),
    Delimiters("statement", r"\{::comment\}", r"\{:/(?:comment)?\}"),
    # Attribute lists, and then MDX's expressions. Only one that begins its line may hold a blank line.
    Delimiters("suffix", r"(?<!\\)\{(?::| *+[.#][a-zA-Z]| *+[\w-]++=[^=>])[^{}\n]*+\}"),
    Delimiters("statement", rf"^{_BRACES}{_ALONE}"),
    Delimiters("value", rf"(?<!\\)(?!\{{[^{{}}]*?\n[ \t]*+\n){_BRACES}"),
    # MkDocs: admonitions and tabs, whose titles are prose. A tab's label of one word is usually a name.
    Delimiters("container", rf"""{_LINE_START}===[!+]{{0,2}} "\S*"{_ALONE}"""),
    Delimiters("container", rf"""{_LINE_START}{_ADMONITION}[\w -]*+(?:"|$)?"""),
    Delimiters("statement", rf""""{_ALONE}(?<=^[ \t>]*{_ADMONITION}.*)"""),
    Delimiters("container", rf"{_LINE_START}:[ \t]++"),  # a definition
    Delimiters("statement", rf"{_LINE_START}-++8<-++{_ALONE}", r"-8<-++"),
    Delimiters("statement", rf"{_LINE_START}-++8<-.*+"),
    Delimiters("statement", r"^::: ++\w++(?:(?:\.\w++)++|(?=\n\s++(?:handler|options):))(?:\n[ \t].*+)*+"),
    Delimiters("statement", r"^(?:\[TOC\]$|\*\[[^\[\]\n]++\]:)"),
    Delimiters("value", r"""(?<![\w+])\+\+(?:[\w"-]++\+)++\+"""),
    Delimiters("value", r"(?<![\w:])(?::(?=[\d_+-]*+[a-z])[a-z\d_+-]++:)++(?!\w)"),
    # The includes of DocFX and Pandoc's filters, and embedded videos.
    Delimiters("value", r"\[!(?i:include|code-\w++|video)\b(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+\]"),
    Delimiters("statement", r"^!include \S.*+|^::: ?\w++ [\w-]++=.*+"),
    Delimiters("value", r"(?<!\w)@\[\w++\]\([^()\n]*+\)"),
    # Directives, as in :abbr[words]{title="a"}. The words are prose.
    Delimiters("open", r"(?<![\w:])::?[a-z][\w-]*+\[(?=[^\[\]\n]++\](?!\())"),
    Delimiters("close", r"\](?!\()(?<=(?<![\w:])::?[a-z][\w-]*\[[^\[\]\n]+\])"),
    # The admonitions of Docusaurus, VitePress and Pandoc, and the callouts of Obsidian and GitHub.
    Delimiters("title", rf"{_LINE_START}(?::::++|///++) *+[\w-]*+(?:\[| \|)?"),
    Delimiters("statement", r"\](?=[ \t]*+$|\{)(?<=^[ \t>]*:::+[\w-]+\[.{0,500})"),
    Delimiters("title", rf"{_LINE_START}\[![\w|-]++\][+-]?"),
    # Obsidian's comments, block names, fields, tags and highlights, and Pandoc's citations and spans.
    Delimiters("statement", rf"{_LINE_START}%%{_ALONE}", r"%%"),
    Delimiters("statement", r"(?<!\S)%%", r"%%", _PARAGRAPH_END),
    Delimiters("statement", rf"(?<!\S)\^[a-zA-Z\d-]++{_ALONE}|^[\w-]++:: "),
    Delimiters("value", r"(?<!\S)[#@]\p{L}[\w/-]*+"),
    Delimiters("open", r"(?<![\w=])==(?=[^\s=][^=\n]*+(?<=\S)==)"),
    Delimiters("close", r"==(?<=(?<![\w=])==[^\s=][^=\n]*(?<=\S)==)"),
    Delimiters("value", r"\[-?@[^\[\]\n]++\](?![(\[:])"),
    Delimiters("open", r"(?<![\]!\\])\[(?=[^\[\]\n]++\]\{[^{}\n]*+\})"),
    Delimiters("close", r"\](?=\{)(?<=(?<![\]!\\])\[[^\[\]\n]+\])\{[^{}\n]*+\}"),
]
