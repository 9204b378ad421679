"""How long the explorer takes to draw a new sentence, from the edit to the painted page, in Chromium.

python benchmarks/explorer.py MODEL [LANGUAGE]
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
VIEWS = ("head", "heads", "flow", "next", "search")
# The clock runs in the page, so that Playwright's own messages are not counted.
TIME_AN_EDIT = """async (sentence) => {
    const frame = () => new Promise(requestAnimationFrame);
    const box = document.getElementById("sentence");
    const begun = performance.now();
    box.value = sentence;
    box.dispatchEvent(new InputEvent("input"));
    while (document.body.ariaBusy === "true") await frame();
    await frame();
    if (document.querySelector(".problem")) throw new Error(document.querySelector(".problem").textContent);
    return (performance.now() - begun) / 1000;
}"""

model, *language = sys.argv[1:]
with explorer("--model", model, *(["--to", *language] if language else [])) as open_page:
    for number, view in enumerate(VIEWS):
        page = open_page(f"view={view}")
        # Each view gets a sentence that differs in its first word, so that no answer is remembered.
        first = ("", "Today ", "Now ", "Then ", "But ")[number]
        texts = [first + text[0].lower() + text[1:] if first else text for text in SENTENCES]
        seconds = [page.evaluate(TIME_AN_EDIT, text) for text in texts]
        print(f"{view:8} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s", flush=True)
        page.close()
