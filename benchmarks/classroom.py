"""How long thirty readers wait when they all ask `explore --share` about a new sentence at the same moment.

python benchmarks/classroom.py [--model MODEL] [--to LANG]

Each sends the two requests that the page sends. It exits 1 if any of them waits over 2 s.
"""

import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

from browsing import serving

from translator import read_pairs

READERS, ROUNDS, LIMIT = 30, 3, 2.0
sentences = (source for source, _ in read_pairs("starter", split="test") if 8 <= len(source.split()) <= 14)


def visit(address: str, subject: dict, question: str = "sentence") -> float:
    """The seconds until the answer has arrived."""
    parts, begun = urlsplit(address), time.perf_counter()
    connection = HTTPConnection("127.0.0.1", parts.port)
    for route, body in ("open", subject), ("ask", {"subject": subject, "question": [question]}):
        connection.request("POST", f"/{route}?{parts.query}", json.dumps(body))
        response = connection.getresponse()
        text = response.read()
        assert response.status == 200, text
    return time.perf_counter() - begun


def at_once(address: str, beside_a_long_one: bool = False, ablate: bool = False) -> list[float]:
    subjects = [{"sentence": next(sentences)} for _ in range(READERS)]
    with ThreadPoolExecutor(READERS + 1) as pool:
        if ablate:  # Each has read the sentence already, and now switches one of four heads off.
            list(pool.map(lambda subject: visit(address, subject), subjects))
            subjects = [one | {"ablate": [f"encoder:1.{i % 4 + 1}"]} for i, one in enumerate(subjects)]
        if beside_a_long_one:
            long = " ".join(next(sentences).rstrip(".?!") for _ in range(12))
            pool.submit(visit, address, {"sentence": long}, "search")
            time.sleep(0.05)
        return list(pool.map(lambda subject: visit(address, subject), subjects))


CASES = {
    "a new sentence each": {},
    "beside one of 120 words": {"beside_a_long_one": True},
    "a head off each": {"ablate": True},
}
slowest = 0.0
with serving("--share", *sys.argv[1:]) as address:
    visit(address, {})
    for name, case in CASES.items():
        seconds = [one for _ in range(ROUNDS) for one in at_once(address, **case)]
        print(
            f"{name:24} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s", flush=True
        )
        slowest = max(slowest, *seconds)
sys.exit(slowest > LIMIT)
