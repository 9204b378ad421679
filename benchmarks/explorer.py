"""How long the explorer takes to draw a new sentence, from the edit to the painted page, in Chromium.

python benchmarks/explorer.py [--model MODEL] [--to LANG]
"""

import statistics
import sys

from browsing import explorer

SENTENCES = [
    "The dog didn't eat the bread because it was too hard",
    "My sister bought three red apples at the market yesterday.",
    "Where is the station?",
    "We will visit our grandmother tomorrow if it doesn't rain.",
    "The children are playing in the garden behind the house.",
    "I don't know why she closed the window.",
    "He drinks a cup of coffee every morning before work.",
    "The cat didn't climb the tree because it was too tall",
    "Can you help me find my keys?",
    "They live in a small village near the sea.",
]
VIEWS = ("head", "heads", "flow", "search")
# The clock runs in the page, so that Playwright's own messages are not counted.
TIME_AN_EDIT = """async (sentence) => {
    const frame = () => new Promise(requestAnimationFrame);
    const box = document.getElementById("sentence");
    const drawn = new Promise((resolve) => {
        const watcher = new MutationObserver(() => document.body.ariaBusy === "false" && resolve());
        watcher.observe(document.body, { attributes: true });
    });
    const begun = performance.now();
    box.value = sentence;
    box.dispatchEvent(new InputEvent("input"));
    await drawn;
    await frame();
    await frame(); // the second frame begins once the first has been painted
    if (document.querySelector(".problem")) throw new Error(document.querySelector(".problem").textContent);
    return (performance.now() - begun) / 1000;
}"""

for view in VIEWS:
    with explorer(*sys.argv[1:]) as open_page:  # a new server for each view, since it remembers its answers
        page = open_page(f"view={view}")
        seconds = [page.evaluate(TIME_AN_EDIT, sentence) for sentence in SENTENCES]
    print(f"{view:8} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s", flush=True)
