"""The page's one state and its address, in a real browser: nothing is lost, whatever the reader or the network does."""

from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from test_explorer import store
from test_explorer_class import is_free, wait_until
from test_inspect import look, tiny

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
# A seeded generator, and a network that holds each request and each reply for a random time.
SLOW_NETWORK = """([seed, longest]) => {
    window.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    window.pause = (most) => new Promise((wake) => setTimeout(wake, most * window.random() ** 3));
    const send = window.fetch.bind(window);
    window.fetch = async (...request) => {
        await window.pause(longest);
        const response = await send(...request);
        await window.pause(longest);
        return response;
    };
}"""
# Every word, every pressed control, every pixel of the strips and every line.
PICTURE = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    return {
        title: document.title,
        theme: document.documentElement.dataset.theme,
        boxes: all("textarea, select, input").filter((one) => one.offsetParent).map((one) => [one.id, one.value]),
        markup: all("#toolbar, #sentences > :not(.line), #tabs, #view, #map, #dock")
            .flatMap((one) => one.innerHTML.split("<")),
        pixels: all("canvas").map((one) => one.getContext("2d").getImageData(0, 0, one.width, one.height).data
            .reduce((hash, byte) => (hash * 31 + byte) % 1000003, 0)),
    };
}"""
# Each action first draws a region, so that the many words and switches don't crowd out the tabs and the boxes.
ACT = """async (count) => {
    const pick = (list) => list[Math.floor(window.random() * list.length)];
    const texts = ["a cat", "the dog saw a cat", "it didn't sleep", "le chien", "Il l’a vu 😀", "", " "];
    const regions = ["#view button", "#view button", "#view button", "#view .switch", "#tabs button", "#tabs button",
        "#map .box", "#toolbar button", "#dock button", "textarea", "textarea", "select", "back"];
    const done = [];
    while (done.length < count) {
        const region = pick(regions);
        const control = pick([...document.querySelectorAll(region)].filter((one) => one.getClientRects().length));
        if (region === "back" && history.length > 3 && location.hash !== window.firstHash && !window.wentBack) {
            await new Promise((wake) => {
                addEventListener("popstate", wake, { once: true });
                setTimeout(wake, 5000); // A browser may drop the step back, and then no event comes.
                history.back();
            });
        } else if (!control) continue;
        else if (control.matches("textarea, select")) {
            control.value = control.options ? pick([...control.options]).value : pick(texts);
            control.dispatchEvent(new Event(control.options ? "change" : "input"));
        } else control.dispatchEvent(new MouseEvent("click", { bubbles: true }));
        window.wentBack = !control;
        done.push(control?.id ?? "back");
        await window.pause(250);
    }
    return done;
}"""


def at(address, **state):
    return f"{address}#{urlencode({'sentence': 'a cat', **state}, doseq=True)}"


def state_of(reader):
    return parse_qs(urlsplit(reader.address()).fragment)


def test_switches_that_are_flipped_at_once_are_all_kept(visit, tiny_explorer):
    reader, off = visit(at(tiny_explorer, view="heads")), ["encoder:1.1", "cross:2.4", "decoder:1.2"]
    reader.run(SLOW_NETWORK, [7, 300])
    flip = "(parts) => parts.forEach((part) => document.getElementById(`ablate-${part}`).click())"
    reader.do("evaluate", flip, [*off, "encoder:2.2", "encoder:2.2"])
    assert state_of(reader)["ablate"] == off and len(reader.texts(".tile.off")) == 3
    assert reader.text("#translation") == look(sentence="a cat", target=None, ablate=off).translation
    reader.back()
    assert state_of(reader)["ablate"] == [*off, "encoder:2.2"] and len(reader.texts(".tile.off")) == 4


def test_a_click_that_is_too_late_for_the_last_model_leaves_no_trace(visit, tiny_explorer):
    reader = visit(at(tiny_explorer, view="heads"))
    late = """() => {
        Object.assign(document.getElementById("model"), { value: "second" }).onchange();
        ["ablate-cross:1.4", "open-cross:2.4", "tab-next"].forEach((id) => document.getElementById(id).click());
    }"""
    reader.do("evaluate", late)
    for _ in range(3):
        assert reader.value("model") == "second" and not reader.texts("#dropped, .chip, .problem")
        reader.back()


def test_a_change_of_view_and_a_bookmark_keep_every_choice(visit, tiny_explorer):
    reader = visit(at(tiny_explorer, view="head"))
    reader.do("select_option", "#model", "second")
    reader.click("layer-2", "head-2", "lines-row-1", "tab-compare")
    reader.do("fill", "#other", "a dog")
    reader.click("tab-next")
    reader.do("fill", "#target", "le chien")
    reader.click("box-decoder-feed_forward", "layer-1", "tab-heads", "tab-search", "tab-compare")
    chosen = dict(model="second", layer="2", head="2", word="cat", other="a dog", target="le chien")
    assert {name: state_of(reader)[name][0] for name in chosen} == chosen
    assert visit(reader.address()).run(PICTURE) == reader.run(PICTURE)

    reader.do("fill", "#sentence", "the cat")
    assert reader.value("other") == "the cat" and not {"other", "target"} & set(state_of(reader))


def test_a_random_walk_ends_in_the_picture_that_its_address_gives(visit, tiny_explorer):
    reader, fresh, done = visit(at(tiny_explorer, view="head")), visit(tiny_explorer), []
    reader.run(SLOW_NETWORK, [22, 120])
    reader.run("() => { window.firstHash = location.hash; }")
    for _ in range(25):
        done += reader.run(ACT, 20)
        fresh.load(reader.address())
        walked, loaded = reader.run(PICTURE), fresh.run(PICTURE)
        for part in walked:
            assert walked[part] == loaded[part], f"{reader.address()} after {done[-20:]}"
    kinds = {name.partition("-")[0] for name in done}
    assert len(done) == 500 and {"ablate", "back", "box", "model", "sentence", "tab", "tour", "undo"} <= kinds


def test_a_flood_of_changes_stays_within_what_safari_allows(visit, tiny_explorer):
    reader = visit(at(tiny_explorer, view="head"))
    flood = """() => {
        window.writes = 0;
        for (const name of ["pushState", "replaceState"]) {
            const write = history[name].bind(history);
            history[name] = (...given) => { window.writes += 1; write(...given); };
        }
        for (let i = 1; i <= 299; i++) document.getElementById(`head-${1 + (i % 4)}`).click();
    }"""
    reader.do("evaluate", flood)
    assert state_of(reader)["head"] == ["4"] and 0 < reader.run("window.writes") < 50


@pytest.mark.parametrize(
    "ending, dropped",
    [
        ("#{good}&layer=99&view=nothing&mode=%E0%A4%A", ["view=nothing", "mode=", "layer=99"]),
        ("#{good}&model=../first&ablate=encoder:9&ablate=cross:1.1", ["model=../first", "ablate=encoder:9"]),
        ("#{good}&to=xx&begin=999999&window=-1&__proto__=1", ["window=-1", "__proto__", "to=xx", "begin="]),
        ("#{good}&word=zebra&side=left&tour=8&step=1e9", ["side=left", "tour=8", "step=1e9", "word=zebra"]),
        ("ask#{good}", ["/ask"]),
        ("%23{good}", []),
        ("?{good}", []),
    ],
)
def test_a_mangled_address_keeps_what_it_can_and_names_the_rest(visit, tiny_explorer, ending, dropped):
    reader = visit(tiny_explorer + ending.format(good="sentence=the+dog&head=2"))
    assert reader.value("sentence") == "the dog" and reader.pressed("head-") == "2" and reader.weights()
    named = reader.texts("#dropped code")
    assert len(named) == len(dropped) and all(map(str.startswith, named, dropped)), named
    assert len(reader.texts("#dock .chip")) == ("cross:1.1" in ending)


def test_a_model_that_was_trained_again_and_a_server_that_was_restarted(visit, serve, home):
    server = serve(store(home / "first", tiny()))
    reader = visit(at(server.addresses[0], view="heads", ablate="cross:1.4"))
    store(home / "first", tiny(heads=2))
    reader.click("word-1")
    assert len(reader.texts(".tile")) == 2 * (3 + 2 + 2) and reader.texts("#dropped code") == [
        "ablate=cross:1.4"
    ]

    server.close()
    wait_until(lambda: is_free(server.port))
    reader.click("word-0")
    assert "translator explore" in reader.text(".problem") and reader.value("sentence") == "a cat"
    assert serve(store(home / "second", tiny()), server.port).port == server.port
    reader.click("retry")
    assert reader.value("model") == "first" and len(reader.texts(".tile")) == 14
    assert not reader.texts(".problem") and reader.pressed("word-") == "a"
    reader.load(server.addresses[0])
    assert reader.value("model") == "second"
