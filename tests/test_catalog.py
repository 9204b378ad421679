"""The catalogue, against a server on loopback."""

import gzip
import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from translator.corpus import catalog, read_corpus, sentence_key
from translator.errors import TranslatorError

ENGLISH, GERMAN = gzip.compress(b"A dog.\nA cat.\n"), gzip.compress(b"Ein Hund.\nEine Katze.\n")
CATALOG = """
[pinned]
about = ""
licence = ""
credit = ""
url = "{url}"
files.de.train = ["train.en.gz", "train.de.gz"]
sha256 = {{ "train.en.gz" = "{}", "train.de.gz" = "{}" }}

[opus]
about = ""
licence = ""
credit = ""
url = "{url}"
files.zh.all = ["cmn-en.txt.zip"]
"""


def opus_zip():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("Tatoeba.cmn-en.en", "".join(f"Cat {i}.\ncat {i}!\n" for i in range(1000)))
        archive.writestr("Tatoeba.cmn-en.cmn", "猫。\n" * 2000)
        archive.writestr("README", "About")
    return data.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path[1:])
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {"train.en.gz": ENGLISH, "train.de.gz": GERMAN, "cmn-en.txt.zip": opus_zip()}
        server.requests, server.missing = [], 0  # bytes that are promised and never sent
        hashes = [hashlib.sha256(data).hexdigest() for data in (ENGLISH, GERMAN)]
        path = tmp_path / "catalog.toml"
        path.write_text(CATALOG.format(*hashes, url=f"http://127.0.0.1:{server.server_port}/"))
        monkeypatch.setattr(catalog, "CATALOG", path)
        monkeypatch.setenv("TRANSLATOR_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def cached():
    return [path for path in catalog.cache_folder().rglob("*") if path.is_file()]


def test_downloads_once_and_reads_either_way(server):
    assert read_corpus("pinned").pairs[0] == ("A dog.", "Ein Hund.")
    assert read_corpus("pinned", "de").pairs[0] == ("Ein Hund.", "A dog.")
    assert len(server.requests) == 2


def test_a_damaged_cache_is_fetched_again(server):
    pairs = read_corpus("pinned").pairs
    cached()[0].write_bytes(b"rot")
    assert read_corpus("pinned").pairs == pairs


@pytest.mark.parametrize("name", ["pinned", "opus"])
def test_a_cut_download_is_not_kept(server, name):
    server.missing = 100
    with pytest.raises(TranslatorError, match="Couldn't download"):
        read_corpus(name)
    assert not cached()
    server.missing = 0
    assert read_corpus(name).pairs


def test_a_wrong_hash_is_not_kept(server):
    server.files["train.en.gz"] = gzip.compress(b"A cow.\nA cat.\n")
    with pytest.raises(TranslatorError, match="SHA-256"):
        read_corpus("pinned")
    assert not cached()


def test_an_unpinned_file_that_is_no_corpus_is_not_kept(server):
    server.files["cmn-en.txt.zip"] = b"<html>\tSign in</html>"
    with pytest.raises(TranslatorError, match="discarded"):
        read_corpus("opus")
    assert not cached()


def test_other_refusals(server):
    with pytest.raises(TranslatorError, match="pairs en with zh"):
        read_corpus("opus", target="fr")
    server.missing = 5 << 30
    with pytest.raises(TranslatorError, match="4 GiB"):
        read_corpus("opus")
    server.files.clear()
    with pytest.raises(TranslatorError, match="404.*put it in"):
        read_corpus("opus")


def test_made_splits_share_no_source_sentence(server):
    splits = [read_corpus("opus", target="zh", split=split).pairs for split in ("train", "valid", "test")]
    keys = [{sentence_key(source) for source, _ in pairs} for pairs in splits]
    assert sum(map(len, splits)) == 2000
    assert sum(map(len, keys)) == len(set().union(*keys)) == 1000


def test_every_entry_has_its_licence_and_credit():
    for entry in catalog.catalog().values():
        assert entry.licence and entry.credit and entry.url.startswith("https://")


def test_multi30k_hashes_are_those_of_the_real_files():
    folder = Path(__file__).parents[2] / "shared" / "data" / "multi30k"
    if not folder.is_dir():
        pytest.skip("../shared/data/multi30k is not beside this checkout")
    entry = catalog.catalog()["multi30k"]
    names = [name for split in entry.files["de"].values() for name in split]
    assert entry.sha256 == {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}
