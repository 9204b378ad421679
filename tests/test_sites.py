"""The files of real sites and programs: templates, forms, ICU messages, subtitles, and kinds that are refused."""

import json
import random
import re
import shutil
import subprocess
from gettext import c2py

import pytest
from conftest import shared
from test_documents import Shouter
from test_formats import HEADER, Changer, elements, prose, reverse, rewrite

from translator import Translator, TranslatorError
from translator.decoding.engine import DEFAULT, Engine
from translator.documents import whole
from translator.documents.alignment import diagonal
from translator.documents.formats import format_of
from translator.documents.formats.plurals import plural_forms
from translator.documents.whole import translate_document

# In these samples «marks» the prose. A model that shouts must change that, and nothing else.
VALUES = [
    "{{ a | default: 'the <b>' }}",
    "{{ {'a': {'b': 1}} }}",
    "{{{ raw html }}}",
    '{{< ref "a b.md" >}}',
    "<?= $a->b ?>",
    "<?php echo $a > 1; ?>",
    """<?php echo '<?xml version="1.0"?>' . "a ?> b"; /* it's */ ?>""",
    "*|FNAME|*",
    "[% user.name | html %]",
    '<%= link_to "the cat", a %>',
    "{!! $a !!}",
    "${a > b}",
    '<c:out value="${a > b}" default="a <b> cat"/>',
    r"\(a < b * c\)",
    r"\[ x^2 < y \]",
    "$$a < b$$",
    "[[The cat|a dog]]",
]
STATEMENTS = [
    "{% if a < b and c > d %}",
    "{%- assign a = 'x_y_' -%}",
    "{# a note > here #}",
    "{{#each items as |item|}}",
    "{{!-- a {{b}} note --}}",
    "{{ if gt .A 1 }}",
    "<?php\nif ($a > 1) {\n\n  say('hi');\n?>",
    "<?php // it's a note ?>",
    "<#if (a > b)>",
    "[% IF a > b %]",
    '[gallery ids="1,2" title="the cat"]',
    "<% items.each do |item| %>",
    "{% comment %}\nold text\n\nmore\n{% endcomment %}",
    "{{< highlight go >}}\nfor a in b\n\n# c\n{{< /highlight >}}",
    "\\begin{align}\na &= b\n\\end{align}",
    '<SCRIPT>var s = "a <b> dog";</SCRIPT>',
]
MARKDOWN = [
    "---\ndate created: today\n---\n[a]: /b\n\n«so»",
    "---\n«so it is»\n\n«and more»\n\n---\n",
    "«so»\n\n---\n«it is»\n\n---\n\n---\nlayout: cover\n---\n\n«more»",
    "- «a cat»\n\n    «then go on (or not)»\n\n    «iphone users win»\n\n    pip install it\n\n    a = b",
    "{% for a in b %}\n- [{{ a.title }}]({{ a.url | relative_url }}) «by» **{{ a.by }}**\n{% endfor %}",
    "| «a» | «b» |\n|-|-|\n{% for a in b %}\n| {{ a | upcase }} | «cheap» |\n{% endfor %}",
    "{% include links.md %}\n[a]: /the/house\n\n[«the docs»][elsewhere] «and» [os.path][]",
    "«write» `{{` «to open and» `}}` «to close», <code>{</code> «or» <code>}</code>",
    "```php\n<?php a\n```\n\n«so»\n\n    <?php b\n\n«it is» <?= $a ?>",
    '{{% notice tip %}}\n«so»\n{{% /notice %}}\n\n{{< figure\n  caption="a cat" >}}',
    '!!! note inline "«a title»"\n\n    «so»\n\n    === "Linux"\n\n        «go»\n\n            the code',
    "(a-label)=\n«see» {doc}`the page <a>`, «thanks» @octocat\n\n<<< @/code/a.js\n\n{::comment}\nold\n{:/}",
    "«so» H~2~O «and» A^2^ «is»\n\n{{< code-toggle file=hugo >}}\ntitle = 'a cat'\n{{< /code-toggle >}}",
    "Title: a cat\nDate: 2010-12-03\nSummary: it is\n    a cat\nSlug: the-cat\n\n«so»",
    "«date: today»\n«subject: a cat»",
    '::video[«a cat»]{#a}\n\n«so» :abbr[«it»]{title="a b"} «is», «see»:[«more»](a)\n\n@[youtube](abc)',
    '[!INCLUDE [notes](../a.md)]\n\n!include other\n\n:::image type="icon" source="a.png":::\n\n«so»',
    "```{note}\n«so»\n```\n«it»\n\n```{r}\na cat\n```\n\n~~~{tip} «go»\n~~~\n```\nthe code\n```\n«is»",
    "````{admonition} «a title»\n:class: tip\n:name: a-cat\n\n«so»\n```python\nthe code\n```\n````\n\n«it»",
    "- «so»\n\n  ```{figure} a cat.png\n  ---\n  align: left\n  ---\n  «it»\n  ```\n- ```{hint}\n  «is»\n  ```\n\n«go»",
    "````{tab-set}\n```{tab-item} «one»\n«so» {{\n```\n````\n«it» }}\n\n> ```{warning}\n> «is»\n> ```",
    "% a comment\n\n::: package\n    options: all\n\n```{note}\n«go»",
    '«so» <button id="a" @click.stop="a > b" title="«it»">«go»</button>\n\n<template #top>\n«is»\n</template>',
    ":::{only} html\n:class: tip\n«so»\n:::\n\n:::{code-block} python\nthe code\n:::\n\n:smile: «it»",
    "````md\n```{note}\nan example\n```\n````\n\n```{toctree}\nthe page\n```\n«so»",
    '«so» <c:if test="${a < b}">«it»</c:if> <urn:isbn:1>\n\n<ui:define name="a">\n\n    «is»\n\n</ui:define>',
    "???+ faq\n    «why»",
    '«press» ++ctrl+alt+del++ :material-check:{ .big }\n\n--8<-- "a.md"\n\n--8<--\nb.md\n--8<--\n\n[TOC]',
    "«term»\n:   «what it is»\n\n    «and more»\n\n::: my.module\n    options: all\n\n*[HTML]: «a language»",
    "# «a title» {#the-name}\n\n[«so»](#the-name) [«small»]{.caps}\n{: .note }",
    "import A from './a';\nimport {\n  b\n} from 'b';\n\nexport const c = () => {\n\n  go();\n};",
    "«import goods from us»",
    '<Tabs values={[{a: "b > c"}]}>\n  <TabItem value="a">\n\n    «so» `it`\n\n  </TabItem>\n</Tabs>',
    "«we have» {items.map(a => { return a.name })} «here» {/* a note */}\n\n<Foo.Bar {...props} />",
    "<div>\n  «so it is»\n  <Card>\n  «and more»\n  </Card>\n</div>\n\n«so»\n     <Card>\n«more»",
    ":::tip[«a title»]\n«so»\n:::\n\n> [!faq]- «why»\n> ![[a b.png]] ==«bright»== #a/tag ^block-1\n\n%% a note %%",
    r"\[«not a link»\] «or» ${x}^2$ «and» $y$, «says» [@smith, p. 3]",
    '<div translate="NO">\n\n# so\n\n<div>\n\nit\n\n</div>\n\nis\n\n</div>\n\n«more» <i lang=de>so *gut*</i>',
    '«use» <var>a\n\n«so» <img alt="«a cat»"> <a href=/docs/>«the docs»</a>',
]
HTML = [
    "---\ntitle: a cat\n---\n<p>«so»",
    '<p class="{% if a > b %}c{% endif %}" {% if d %}title="«so»"{% endif %}>«it is»',
    '<html lang="{{ lang }}"><{{ tag }} id=a>«so»</{{ tag }}><h{{ n }}>«it»</h{{ n }}>',
    "<p>«use» <code>{{</code> «to open and» <code>}}</code> «to close»<pre>{% if a<b %}</pre>«so»",
    "@if ($a > 1)\n«so» {$a|escape} {#if a > b}«it»{/if}\n@endif\n<?php\necho 'the end';",
    "@if (a > b) {\n«so» @Model.Name\n} @else if (c) { «it»\n}\n#if ($a > 1) «is» #end",
    '@php\n$a = "cat";\n@endphp\n<p @class(["a" => f($b)])>«so» @lang("a cat") @can("edit", $a) «it» @endcan',
    "@if($a) {{ $b }} «so» @elseif($c) {!! $d !!} «it» @else «is» @endif",
    '<template>«so»</template>\n<i18n>\n{"en": {"a": "the cat"}}\n</i18n>',
    '@model Shop.Cart\n@{ var a = "the cat"; }\n<p>«so» @(a > f(b)) «is» @* a note *@<xmp>a cat</xmp>',
    '<i class="big material-icons">home</i> «so» <span class=material-symbols-outlined>search</span>',
    '<p TRANSLATE="No">so <b translate="">«it»</b><p class=NoTranslate>is<p>«more»',
    '<p :title="a cat" [alt]="a dog" data-a="b title=\'c\'">«so»',
    '<input type=submit name=a value="go"><input type=Submit value="«go»"><input type=radio value="go">',
    "<a href=/docs/ translate=no>so</a> <a translate=no href=/docs/>so</a> «it»",
    *(f"<table>{row * 250}</table>" for row in ["<tr><td><font>«a»<td><p>«b»", "<tbody><tr><th>«a»"]),
    "<ul>" + "<li><b>«a»" * 250 + "</ul><dl>" + "<dt>«a»<dd><p>«b»" * 250,
]


def check(sample, format):
    text = re.sub("[«»]", "", sample)
    assert rewrite(text, format, str) == text
    assert rewrite(text, format) == re.sub("«(.*?)»", lambda words: words[1].upper(), sample)


def translate(text, format, engine):
    return translate_document(engine, text, format, DEFAULT, diagonal)[0]


def read_by_model(text, format):
    read = []
    rewrite(text, format, lambda sentence: read.append(sentence) or sentence)
    return read


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_template_syntax_stays_wherever_it_stands(format):
    for syntax in VALUES + STATEMENTS:
        check(f'«so» {syntax} «it»\n\n<hr>\n\n{syntax}\n\n<p title="«a» {syntax}">«is» {syntax}</p>', format)
    for value in VALUES:
        assert rewrite(f"so {value} it is", format, reverse) == f"is it {value} so"
    for statement in STATEMENTS:
        assert rewrite(f"a b {statement} c d", format, reverse) == f"b a {statement} d c"


@pytest.mark.parametrize(("format", "samples"), [("markdown", MARKDOWN), ("html", HTML)])
def test_only_the_prose_of_a_site_changes(format, samples):
    for sample in samples:
        check(sample, format)


def test_any_mixture_of_site_syntax_survives_a_model_that_reorders():
    rng = random.Random(0)
    for _ in range(60):
        syntax = rng.sample(VALUES + STATEMENTS + ["<Card>", "{{< /note >}}"], 5)
        gaps = ["\n", "\n\n", " so it ", "\n- a cat ", "\n<div>\nit is\n", "\n> so\n> "]
        text = "".join(rng.choice(gaps) + each for each in syntax)
        for format in ("markdown", "html"):
            result = rewrite(text, format, reverse)
            before, after = (
                sorted(re.sub(r"\s|>|&gt;", "", each)) for each in (text, result)
            )  # lines rewrap
            assert all(each in result for each in syntax) and after == before, (text, result)


@pytest.mark.parametrize(
    ("format", "text", "read"),
    [
        ("html", "Click <button>Save</button> to go.", ["Click Save to go."]),
        ("html", "Tick <label for=a>this box</label> first.", ["Tick this box first."]),
        ("html", "Sure? <button>Yes</button> <button>No</button>", ["Sure?", "Yes", "No"]),
        ("html", "<label>Name <input></label><label><input> I agree</label>", ["Name", "I agree"]),
        ("html", "Show <select><option>ten</select> rows.", ["ten", "Show X1Q rows."]),
        ("html", "Read <router-link to=a>the guide</router-link> first.", ["Read the guide first."]),
        ("html", "<NuxtLink>Sign in</NuxtLink> to go on.", ["Sign in to go on."]),
        ("html", "Press <my-icon></my-icon> or <x-key/> to go.", ["Press X1Q or X2Q to go."]),
        ("html", "<x-card><x-title>News</x-title>It is hot.</x-card>", ["News", "It is hot."]),
        ("html", "<v-tab>home</v-tab> <v-tab><v-icon>cart</v-icon> Shop</v-tab>", ["home", "Shop"]),
        ("markdown", "::: tip Take care\nIt is\nhot.\n:::", ["Take care", "It is hot."]),
        ("markdown", "a {{< em >}}b{{< /em >}} c {{< d >}} e", ["a", "b", "c X1Q e"]),
    ],
)
def test_the_model_reads_whole_sentences(format, text, read):
    assert read_by_model(text, format) == read


def test_placeholders_of_other_libraries_stay():
    assert rewrite('msgid "so $t(a.b) [_1] %<n>s"\nmsgstr ""', "po").endswith(
        'msgstr "SO $t(a.b) [_1] %<n>s"'
    )


@pytest.mark.parametrize(
    "syntax",
    [
        "%count%",
        "%site_name",
        "@user",
        ":name",
        "!link",
        "&hellip;",
        "{/link}",
        ":py:func:`a`",
        "`a <b>`_",
        "|name|",
    ],
)
def test_a_placeholder_of_a_framework_is_one_word(syntax):
    assert filled(f"so {syntax} it is", lambda text: reverse(text).upper(), "a-flag") == f"IS IT {syntax} SO"


def test_a_tag_between_two_spaces_stays_between_its_words():
    result = rewrite("use <Badge /> here and the link too", "markdown")
    assert re.fullmatch("USE <Badge /> ?HERE AND THE LINK TOO", result)


def test_attributes_follow_their_link():
    assert rewrite("so [it](u){ .big } is", "markdown", reverse) == "is [it](u){ .big } so"


def test_lines_are_numbered_as_in_the_file():
    with pytest.raises(TranslatorError, match="Line 5 "):
        rewrite("{% a\n\n%}<?php\n?>\n<p class='b", "html")


def test_an_option_keeps_the_value_that_the_server_expects():
    text = "<select><option>a &amp;\n b<option value=c>d<option>{{ e }}</select>"
    expected = '<select><option value="a &amp; b">A &amp;\n B<option value=c>D<option>{{ e }}</select>'
    assert rewrite(text, "html") == expected


@pytest.mark.parametrize(
    ("target", "before", "after"),
    [
        ("ara", "<html lang=en>", '<html lang="ar" dir="rtl">'),
        ("he", "<html><body dir=ltr>", '<html dir="rtl"><body dir="rtl">'),
        ("de", "<html lang=ar dir=RTL>", '<html lang="de" dir="ltr">'),
        (
            "ar",
            '<pre lang="python"></pre><code lang=json></code>',
            '<pre lang="python"></pre><code lang=json></code>',
        ),
        ("zh_TW", "<html lang=en>", '<html lang="zh-TW">'),
        ("old english verse", "<html lang=en>", "<html lang=en>"),
    ],
)
def test_a_page_gets_a_language_tag_and_its_direction(target, before, after):
    assert translate(before, "html", Shouter(target=target)) == after


def filled(message, change=str.upper, flag="icu-format"):
    catalogue = rewrite(f'#, {flag}\nmsgid "{message}"\nmsgstr ""', "po", change)
    return re.search('msgstr "(.*)"$', catalogue)[1]


@pytest.mark.parametrize(
    "sample",
    [
        "{n, plural, offset:1 =0 {«none»} one {{who} «and» # «more»} other {# <0>«big guests»</0>}}",
        "«so» {g, select, female {{n, plural, one {«her cat»} other {«her» # «cats»}}} other {«no» #}} «here»",
        "{n, PLURAL, one {«a cat»} other {# «cats»}}",
        "{n, selectordinal, one {#st} other {#th}} «at» {d, date, ::yyyyMMdd} «for» {p, number, #,##0.0}",
        "{n, plural, other {«it» '{is}' «or isn''t» '#' «so»}}",
        "<a href='{url}' id={a}>«see»</a> {n, plural, other {# «cats»}}",
        "«we have» {0,choice,0#«no files»|1#«one file»|1<{0,number,integer} «files»} «here»",
        "{0, choice, -∞<«less» '|' «so» | 0≤{1,choice,0#|1#«a cat»} «too»|}",
    ],
)
def test_only_the_text_of_an_icu_message_changes(sample):
    assert filled(re.sub("[«»]", "", sample)) == re.sub("«(.*?)»", lambda words: words[1].upper(), sample)


def test_what_the_model_writes_is_no_icu_syntax():
    assert filled("of {name}", lambda _: "l'ami d'X1Q") == "l'ami d''{name}"
    assert filled("{n, plural, other {so}}", lambda _: "# {a} l'") == "{n, plural, other {'#' '{'a'}' l''}}"
    with pytest.raises(TranslatorError, match="Line 2 .*ICU"):
        filled("{n, plural, one {a")


@pytest.mark.parametrize(
    ("message", "written", "expected"),
    [
        ("of {0}", "l'ami X1Q", "l''ami {0}"),
        ("{0,choice,0#none|1#one}", "l'un | #", "{0,choice,0#l''un '|' '#'|1#l''un '|' '#'}"),
        ("{0,choice,1<it''''s {0}}", "l'ami X1Q", "{0,choice,1<l''''ami {0}}"),
    ],
)
def test_what_the_model_writes_is_no_java_syntax(message, written, expected):
    assert filled(message, lambda _: written, "java-format") == expected


def test_a_catalogue_keeps_its_dates_credits_and_obsolete_entries():
    text = HEADER.replace('"Lang', '"PO-Revision-Date: 2024-01-02\\n"\n"Lang')
    text += 'msgid "translator-credits"\nmsgstr ""\n\n#, c-format\n#~ msgid "a"\n#~ msgstr ""\n\n'
    entry = 'msgid "\\033[1mso\\033[0m"\nmsgstr "{}"\n'.format
    assert rewrite(text + entry(""), "po") == text + "#, fuzzy\n" + entry("\\033[1mSO\\033[0m")


@pytest.mark.parametrize(
    ("target", "singular", "forms"),
    [
        ("fr", "one cat", ["ONE CAT", "%d CATS"]),
        ("ru", "%d cat", ["%d CAT", "%d CATS", "%d CATS"]),
        ("ru", "one cat", ["%d CATS"] * 3),  # its first form serves 21 too
        ("ar", "one cat", ["%d CATS", "ONE CAT", *["%d CATS"] * 4]),
        ("ja", "one cat", ["%d CATS"]),
    ],
)
def test_each_plural_form_is_right_for_the_counts_that_it_serves(target, singular, forms):
    header = HEADER.replace('"Language: fr', '"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;')
    entry = f'#, c-format\nmsgid "{singular}"\nmsgid_plural "%d cats"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    result = translate(header + entry, "po", Shouter(target=target))
    assert re.findall(r'msgstr\[\d\] "(.*)"', result) == forms
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-cf", "-o-", "-"], input=result.encode(), capture_output=True, check=True)


def test_every_plural_rule_uses_all_its_forms():
    languages = "zh fr de is ru pl cs lt lv ro sl cy gd mt ga ar"
    for language in languages.split():
        count, rule = re.findall("=(.*?);", plural_forms(language))
        assert set(map(c2py(rule), range(200))) == set(range(int(count)))


def subtitles(format, cues, step=1):
    sign, head = (",", "") if format == "srt" else (".", "WEBVTT\n\n")
    times = "00:00:{:02}" + sign + "000"
    return head + "".join(
        f"{n}\n{times.format(n * step)} --> {times.format(n * step + 1)}\n{cue}\n\n"
        for n, cue in enumerate(cues, 1)
    )


@pytest.mark.parametrize("format", ["srt", "vtt"])
@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["aa bb", "cc dd", "ee ff.", "Gg hh."], ["ff. ee", "dd cc", "bb aa", "hh. Gg"]),
        (["we go to", "Rome."], ["Rome. to", "go we"]),
        (["<i>aa bb...</i>", "{\\an8}<i>...cc dd.</i>"], ["<i>dd. cc...</i>", "{\\an8}<i>...bb aa</i>"]),
        (["<v A>aa bb", "<v A>cc dd", "<v B>ee ff."], ["<v A>dd cc", "<v A>bb aa", "<v B>ff. ee"]),
        (["aa bb", "- cc dd."], ["bb aa", "- dd. cc"]),
        (["THE END", "Aa bb."], ["END THE", "bb. Aa"]),
        (["Aa bb", "Cc dd"], ["bb Aa", "dd Cc"]),
        (["Aa bb.\\NCc dd."], ["bb. Aa\\Ndd. Cc"]),
    ],
)
def test_a_sentence_is_spread_over_its_cues(format, cues, expected):
    assert rewrite(subtitles(format, cues), format, reverse) == subtitles(format, expected)


@pytest.mark.parametrize(
    ("cues", "read"),
    [
        (["He told John", "I was late."], ["He told John I was late."]),
        (["It was in", "1984."], ["It was in 1984."]),
        (["We need", "300", "more chairs."], ["We need 300 more chairs."]),
        (["We met in the U.S.", "last year."], ["We met in the U.S. last year."]),
        (["The Lord of the Rings", "It was late."], ["The Lord of the Rings", "It was late."]),
        (["3", "Go home."], ["Go home."]),
    ],
)
def test_a_sentence_goes_on_past_a_name_a_number_and_an_abbreviation(cues, read):
    assert read_by_model(subtitles("srt", cues), "srt") == read


def test_a_long_pause_ends_a_sentence_and_no_cue_is_left_empty():
    assert read_by_model(subtitles("srt", ["aa bb", "cc."], step=9), "srt") == ["aa bb", "cc."]
    assert rewrite(subtitles("srt", ["aa", "bb."]), "srt", lambda _: "Ja.") == subtitles(
        "srt", ["Ja.", "Ja."]
    )


def test_random_cues_keep_their_times_and_words_and_each_is_well_formed():
    rng = random.Random(0)
    for _ in range(40):
        text = subtitles("srt", ["so " + prose(rng, ["<b>…</b>", "<i>…</i>"], ["on\nin"]) for _ in range(4)])
        result = rewrite(text, "srt", reverse)
        cues = [cue.split("\n", 2) for cue in result.strip().split("\n\n")]
        assert [cue[:2] for cue in cues] == [cue.split("\n")[:2] for cue in text.strip().split("\n\n")]
        assert all(elements(words, "srt") for _, _, words in cues)
        assert sorted(re.sub(r"</?.>|\s", "", result)) == sorted(re.sub(r"</?.>|\s", "", text))


def test_batches_and_the_limit_on_warnings_lose_nothing(monkeypatch):
    monkeypatch.setattr(whole, "BATCH_PASSAGES", 2)
    monkeypatch.setattr(whole, "MAX_WARNINGS", 2)
    text, seen = "".join(f"so кот {n}\n\n12\n\n" for n in range(5)), []
    result, warnings = translate_document(
        Changer(str.upper), text, "markdown", DEFAULT, diagonal, lambda *counts: seen.append(counts)
    )
    assert result == text.replace("so", "SO") and seen == [(2, 5), (4, 5), (5, 5)]
    assert len(warnings) == 3 and warnings[-1].startswith("3 more")


def test_structured_files_are_refused_and_corpora_are_lines(starter, tmp_path):
    model = Translator.load(starter)
    extensions = (
        "json JSONL csv tsv rst ipynb ass mdx yaml toml xml tex docx pdf xlsx xsl ics rs html.erb en.gz"
    )
    for extension in extensions.split():
        (path := tmp_path / f"a.{extension}").write_text("The cat is black.\n")
        with pytest.raises(TranslatorError, match="--format lines"):
            model.translate_file(path)
    assert model.translate_file(path, format="lines") == "Le chat est noir.\n"
    assert not any(map(format_of, ["news.en", "news.pl", "news.cs", "a.txt", "a.log", "README", "a.json.de"]))


@pytest.mark.parametrize("flags", [[], ["--json"], ["--n-best", "2"]])
def test_the_command_refuses_before_any_output(tmp_path, flags):
    from typer.testing import CliRunner

    from translator.cli.app import app

    (path := tmp_path / "a.json").write_text('{"a": "so"}')
    result = CliRunner().invoke(app, ["translate", "-i", str(path), "-o", str(tmp_path / "b"), *flags])
    assert "--format lines" in str(result.exception) and list(tmp_path.iterdir()) == [path]


def test_the_shared_cases(t5):
    model, folder = Translator(Engine(t5)), shared("cases/sites")
    for case in json.loads((folder / "files.json").read_text("utf-8")):
        if case.get("refused"):
            with pytest.raises(TranslatorError, match="--format"):
                model.translate_file(folder / case["file"], to="de")
            continue
        result = model.translate_file(folder / case["file"], to="de")
        strings = "\n".join(re.findall("(?m)^msgstr .*", result))
        assert all(text in result for text in case.get("kept", [])), result
        assert all(text in strings for text in case.get("msgstr_kept", [])), result
        assert not any(text in result for text in case["gone"]), result
        if case["file"] == "split.srt":
            first = " ".join(cue.split("\n", 2)[2] for cue in result.split("\n\n")[:3])
            assert first == model.translate(
                "My sister wants to buy a red car before the end of the summer.", to="de"
            )
