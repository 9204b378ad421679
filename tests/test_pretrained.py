"""Imported checkpoints against transformers."""

import hashlib
import http.server
import json
import re
import subprocess
import sys
import threading

import pytest
import safetensors.torch
import sentencepiece
import torch
import transformers
from conftest import number_pairs, shared
from huggingface_hub import try_to_load_from_cache
from test_documents import Scripted
from test_model import close

from translator import Translator, TranslatorError
from translator.decoding.ablation import block_name
from translator.decoding.engine import Engine, Search
from translator.decoding.search import pad
from translator.documents.translation import translate_lines
from translator.documents.warnings import never_trained
from translator.errors import UsageError
from translator.evaluation import read_test_set, score
from translator.model.probe import Probe
from translator.store.checkpoint import (
    read_checkpoint,
)
from translator.store.loading import load
from translator.store.metadata import Metadata
from translator.store.pretrained import read_parts

PAIRS = number_pairs(100)
SOURCES = [source for source, _ in PAIRS]
# The lowest huggingface_hub that we allow brings this release, which writes these two files otherwise.
needs_a_later_peer = pytest.mark.skipif(transformers.__version__ == "5.0.0", reason="transformers is 5.0.0")
CPU = torch.device("cpu")


def spm(path, texts, **ids):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=file,
            vocab_size=60,
            hard_vocab_limit=False,
            minloglevel=2,
            **ids,
        )
    model = sentencepiece.SentencePieceProcessor(str(path))
    return [model.id_to_piece(i) for i in range(len(model))]


def shake(model):
    """Gains of 1 and biases of 0 would hide a mistake."""
    for name, weight in [*model.named_parameters(), *model.named_buffers()]:
        if "embed_positions" not in name and weight.is_floating_point():
            weight.data += 0.15 * torch.randn_like(weight)
    return model.eval()


def flan(folder, **ids):
    torch.manual_seed(0)
    texts = [*sum(PAIRS, ()), "translate English to German: French Romanian"]
    pieces = spm(folder / "spiece.model", texts, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    sizes = {
        "vocab_size": len(pieces) + 5,
        "d_model": 32,
        "d_kv": 6,
        "d_ff": 40,
        "num_heads": 4,
        "num_layers": 3,
    }
    config = transformers.T5Config(
        **sizes,
        num_decoder_layers=2,
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        **{"decoder_start_token_id": 0} | ids,
    )
    model = transformers.T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) / 4)
    shake(model).save_pretrained(folder)
    return model, transformers.T5Tokenizer.from_pretrained(folder, extra_ids=0)


def flan_of_transformers_5(folder):
    model, tokenizer = flan(folder)
    (folder / "spiece.model").unlink()
    tokenizer.save_pretrained(folder)
    assert not (folder / "spiece.model").exists()
    return model, tokenizer


def marian(folder, separate=False, tags=(">>deu<<", ">>cmn_Hant<<", ">>cmn_Hans<<")):
    torch.manual_seed(0)
    source = spm(folder / "source.spm", SOURCES)[3:]
    target = spm(folder / "target.spm", [target for _, target in PAIRS])[3:]
    vocabularies = {"vocab": source, "target_vocab": target} if separate else {"vocab": source + target}
    for name, pieces in vocabularies.items():
        names = ["</s>", "<unk>", *tags, *sorted(set(pieces))]
        names += [f"spare{i}" for i in range(119 - len(names))] + ["<pad>"]
        (folder / f"{name}.json").write_text(json.dumps({piece: i for i, piece in enumerate(names)}))
    files = [str(folder / name) for name in ("source.spm", "target.spm", "vocab.json", "target_vocab.json")]
    tokenizer = transformers.MarianTokenizer(
        *files[: 3 + separate], source_lang="en", target_lang="de", separate_vocabs=separate
    )
    tokenizer.save_pretrained(folder)
    sizes = {
        f"{side}_{key}": n
        for side in ("encoder", "decoder")
        for key, n in {"layers": 2, "attention_heads": 4, "ffn_dim": 40}.items()
    }
    config = transformers.MarianConfig(
        **sizes,
        vocab_size=120,
        decoder_vocab_size=120,
        d_model=32,
        activation_function="swish",
        scale_embedding=True,
        share_encoder_decoder_embeddings=not separate,
        pad_token_id=119,
        decoder_start_token_id=119,
        eos_token_id=0,
        forced_eos_token_id=None,
    )
    model = shake(transformers.MarianMTModel(config))
    model.save_pretrained(folder)
    return model, tokenizer


@torch.no_grad()
def check(ours, model, tokenizer, prefix, sentences):
    config = ours.transformer.config
    model.set_attn_implementation("eager")
    for stack in (model.get_encoder(), model.get_decoder()):
        stack.config._attn_implementation = "eager"
    rows = [
        [*ours.metadata.targets[ours.metadata.target("de")], *ids, config.end_id]
        for ids in ours.tokenizer.encode_sources(sentences)
    ]
    assert rows == tokenizer([prefix + sentence for sentence in sentences]).input_ids

    found = [best[0] for best in Engine(ours).search(sentences, Search(to="de", beam=1, retry=False))]
    for first in range(0, len(rows), 25):
        source = pad(rows[first : first + 25], config.pad_id, CPU)
        longest = max(len(one.ids) for one in found[first : first + 25]) + 1
        greedy = model.generate(
            source,
            attention_mask=source != config.pad_id,
            num_beams=1,
            min_new_tokens=1,
            max_new_tokens=longest,
            suppress_tokens=[config.pad_id],
        )
        for one, theirs in zip(found[first:], greedy[:, 1:].tolist(), strict=False):
            written = one.ids + [config.end_id] * one.ended
            assert theirs[: len(written)] == written

    source, maps = pad(rows[:4], config.pad_id, CPU), {}
    target = torch.tensor([[config.start_id, *(one.ids * 9)[:9]] for one in found[:4]])
    expected = model(source, source != config.pad_id, decoder_input_ids=target, output_attentions=True)
    theirs = {
        f"{block_name(kind, layer)}.weights": weights
        for kind in ("encoder", "decoder", "cross")
        for layer, weights in enumerate(expected[f"{kind}_attentions"], 1)
    }
    close(ours.transformer(source, target, Probe().with_hook("*.weights", maps.setdefault)), expected.logits)
    assert len(maps) == config.encoder_layers + 2 * config.decoder_layers
    close(maps, theirs)


def test_t5_small_on_real_lines(t5):
    lines = shared("data/alignment/enfr.src-tgt").read_text("utf-8").splitlines()
    sentences = sorted((line.split("|||")[0].strip() for line in lines[:100]), key=len, reverse=True)
    model = transformers.T5ForConditionalGeneration.from_pretrained("google-t5/t5-small")
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-t5/t5-small")
    check(t5, model, tokenizer, "translate English to German: ", sentences)


def test_t5_base_if_it_has_been_downloaded():
    if not isinstance(try_to_load_from_cache(repo := "google-t5/t5-base", "model.safetensors"), str):
        pytest.skip("t5-base is too large to download for a test")
    sentences = [
        "The committee will meet again on Monday.",
        "Is it far?",
        "We sold 40 of them.",
        "Thank you.",
    ]
    model = transformers.T5ForConditionalGeneration.from_pretrained(repo)
    tokenizer, ours = (
        transformers.AutoTokenizer.from_pretrained(repo),
        Translator.load("t5-base", device="cpu"),
    )
    check(ours._engine.checkpoint, model, tokenizer, "translate English to German: ", sentences)


@pytest.mark.parametrize("family", [flan, flan_of_transformers_5])
def test_flan(tmp_path, family):
    peers = family(tmp_path)
    check(load(str(tmp_path)), *peers, "translate English to German: ", SOURCES)


@pytest.mark.parametrize("separate", [False, True])
def test_marian(tmp_path, separate):
    model, tokenizer = marian(tmp_path, separate)
    ours = load(str(tmp_path))
    check(ours, model, tokenizer, ">>deu<< ", SOURCES)
    [ids] = ours.tokenizer.target.encode(["fünf zwei"])
    assert [*ids, 0] == tokenizer(text_target="fünf zwei").input_ids
    assert ours.tokenizer.target.decode(ids) == "fünf zwei"


def test_a_tag_is_chosen_by_language(tmp_path):
    marian(tmp_path)
    edit_json(tmp_path / "tokenizer_config.json", target_lang="mul")
    metadata = load(str(tmp_path)).metadata
    assert (metadata.target("zh"), metadata.target("cmn_Hant"), metadata.target("German")) == (
        "cmn_Hans",
        "cmn_Hant",
        "deu",
    )
    assert metadata.target("zh-TW") == "cmn_Hant"
    with pytest.raises(UsageError, match="Add --to with one of: .*cmn_Hans"):
        metadata.target(None)


@pytest.mark.parametrize(
    ("name", "named", "tags", "default"),
    [
        ("opus-mt-en-zh", None, "yue cmn cmn_Hant cmn_Hans wuu", "cmn_Hans"),
        ("renamed", "zho", "yue cmn cmn_Hant cmn_Hans wuu", "cmn_Hans"),
        ("opus-mt-tc-big-en-pt", "pt", "pob por", "por"),
    ],
)
def test_a_model_for_one_language_needs_no_to(tmp_path, name, named, tags, default):
    (folder := tmp_path / name).mkdir()
    marian(folder, tags=[f">>{tag}<<" for tag in tags.split()])
    edit_json(folder / "tokenizer_config.json", target_lang=named)
    model = Translator.load(folder)
    assert model.translate("one two") == model.translate("one two", to=default)
    assert load(str(folder)).metadata.target(None) == default


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("你好,世界!", "你好，世界！"),
        ("他累了吗? 是的: 很累(非常累).", "他累了吗？是的：很累（非常累）。"),
        ("他用 C++, 不用 Node.js.", "他用 C++，不用 Node.js。"),
    ],
)
def test_marian_s_chinese_gets_chinese_punctuation(written, expected):
    engine = Scripted({"So it is.": [written]}, target="cmn_Hans", pretrained="marian")
    assert translate_lines(engine, ["So it is."])[0].translation == expected


def test_t5_small_has_no_chinese(t5):
    with pytest.raises(UsageError, match="can't translate into 'zh'.*de, fr, ro"):
        Translator(Engine(t5)).translate("Hello", to="zh")


@needs_a_later_peer
def test_t5_smalls_tokenizer_as_transformers_5_saves_it(t5, tmp_path):
    transformers.AutoTokenizer.from_pretrained("google-t5/t5-small").save_pretrained(tmp_path)
    transformers.AutoConfig.from_pretrained("google-t5/t5-small").save_pretrained(tmp_path)
    assert not (tmp_path / "spiece.model").exists()
    _, tokenizer, metadata = read_parts(tmp_path, "saved")
    targets = metadata.targets
    texts = shared("data/alignment/enfr.src-tgt").read_text("utf-8").splitlines()
    texts += ["ﬁne ½ Ｗide…", "Öl 猫 😀", " two  gaps\tand\u00a0more ", "cafe\u0301"]
    ids = tokenizer.source.encode(texts)
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert ids == theirs(texts, add_special_tokens=False).input_ids
    assert list(map(tokenizer.target.decode, ids)) == list(map(t5.tokenizer.target.decode, ids))
    assert tokenizer.source.pieces(texts[-4]) == t5.tokenizer.source.pieces(texts[-4])
    assert targets == t5.metadata.targets


def test_tokenizer_json_is_read_without_transformers(tmp_path):
    flan_of_transformers_5(tmp_path)
    code = "import sys, translator; translator.Translator.load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert "translator.store.tokenizer_json" in modules and not {"transformers", "tokenizers"} & set(modules)


def test_a_tokenizer_json_may_name_no_type_as_google_s_do(tmp_path):
    flan_of_transformers_5(tmp_path)
    before, model = load(str(tmp_path)), json.loads((tmp_path / "tokenizer.json").read_text())["model"]
    edit_json(tmp_path / "tokenizer.json", model={key: model[key] for key in ("unk_id", "vocab")})
    assert load(str(tmp_path)).tokenizer.encode_sources(SOURCES) == before.tokenizer.encode_sources(SOURCES)


def test_t5s_special_ids_come_from_its_config(tmp_path):
    model, _ = flan(tmp_path, pad_token_id=1, decoder_start_token_id=5, eos_token_id=0)
    ours = load(str(tmp_path)).transformer
    assert (ours.config.pad_id, ours.config.start_id, ours.config.end_id) == (1, 5, 0)
    source, target = torch.tensor([[7, 8, 0, 1, 1]]), torch.tensor([[5, 9, 7]])
    close(ours(source, target), model(source, source != 1, decoder_input_ids=target).logits)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("separate", [False, True])
@needs_a_later_peer
def test_marians_lm_head_counts_only_if_the_config_unties_it(tmp_path, separate):
    marian(tmp_path, separate)
    expected, junk = load(str(tmp_path)).transformer.state_dict(), torch.randn(120, 32)
    weights = safetensors.torch.load((tmp_path / "model.safetensors").read_bytes())
    (tmp_path / "model.safetensors").unlink()
    torch.save(weights | {"lm_head.weight": junk}, tmp_path / "pytorch_model.bin")
    close(load(str(tmp_path)).transformer.state_dict(), expected)
    edit_json(tmp_path / "config.json", tie_word_embeddings=False)
    close(load(str(tmp_path)).transformer.state_dict(), expected | {"output": junk})


@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin", "source.spm", "vocab.json"])
def test_a_git_lfs_pointer_is_named(tmp_path, name):
    marian(tmp_path)
    if name == "pytorch_model.bin":
        (tmp_path / "model.safetensors").unlink()
    (tmp_path / name).write_text(
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    )
    with pytest.raises(TranslatorError, match=f"{name} is a Git LFS pointer"):
        load(str(tmp_path))


@pytest.mark.parametrize(
    ("reads", "source"),
    [("zho", "zh"), ("zh", "zh-TW"), ("mul", "zh"), ("zhx", "zh"), ("ROMANCE", "zh"), ("mul", None)],
)
def test_evaluation_accepts_what_a_marian_model_reads(tmp_path, reads, source):
    (path := tmp_path / "test.tsv").write_text("en\tzh\nThe cat\t猫\n", "utf-8")
    metadata = Metadata(reads, {"eng": []}, pretrained="marian")
    assert read_test_set(metadata, str(path), source, None).pairs == [("猫", "The cat")]


def test_evaluation_keeps_to_the_models_languages(tmp_path):
    (path := tmp_path / "test.tsv").write_text("en\tzh-CN\tzh-TW\nHair\t头发\t頭髮\n", "utf-8")
    metadata = Metadata("eng", {"cmn_Hans": [1], "cmn_Hant": [2]}, pretrained="marian")
    for to, reference in ("zh", "头发"), ("zh-TW", "頭髮"), ("cmn_Hant", "頭髮"):
        assert read_test_set(metadata, str(path), None, to).pairs == [("Hair", reference)]
    with pytest.raises(UsageError, match="translates from English, not 'fr'"):
        read_test_set(metadata, str(path), "fr", "zh")


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("yue", "我哋今日去飲茶"),
        ("cmn_Hant", "她的頭髮很長"),
        ("jap", "猫は疲れています"),
        ("km", "ខ្ញុំស្រឡាញ់អ្នក"),
        ("lo", "ຂ້ອຍຮັກເຈົ້າ"),
        ("mya", "ကျေးဇူးတင်ပါတယ်"),
        ("th", "ฉันรักคุณมาก"),
    ],
)
def test_bleu_counts_the_characters_of_an_unspaced_script(language, text):
    assert score([text], [text], language).bleu == pytest.approx(100)
    assert 0 < score([text[:-1]], [text], language).bleu < 100


def test_bleu_counts_words_elsewhere():
    assert all("tok:13a" in score(["a"], ["a"], tag).signature for tag in ("fr", "ko", "und", "jpn_Latn"))


def test_a_suggested_model_takes_the_suggested_flags(tmp_path, t5):
    def suggested(source, target):
        return re.findall(
            r"--model (\S+) --to ([\w-]+)", never_trained(["x"], Metadata(source, {target: []}))
        )

    marian(tmp_path)
    [(name, to)] = suggested("en", "zh-TW")
    assert (name, load(str(tmp_path)).metadata.target(to)) == ("opus-mt-en-zh", "cmn_Hant")
    [(name, to)] = suggested("en", "fr-CA")
    assert (name, t5.metadata.target(to)) == ("t5-small", "fr")
    assert suggested("fr", "zh") == suggested("en", "und") == suggested("en", "toba_batak") == []


class Code:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_pickled_weights_load_but_never_run(tmp_path):
    model, _ = marian(tmp_path)
    expected = load(str(tmp_path)).transformer.state_dict()
    (tmp_path / "model.safetensors").unlink()
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    close(load(str(tmp_path)).transformer.state_dict(), expected)
    torch.save({"weight": Code(tmp_path / "ran")}, tmp_path / "pytorch_model.bin")
    with pytest.raises(TranslatorError, match="could run code"):
        load(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_another_architecture_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(TranslatorError, match="'gpt2'.*T5"):
        load(str(tmp_path))


@pytest.mark.parametrize("family", [flan_of_transformers_5, marian])
def test_fine_tuning_gives_a_self_contained_better_model(tmp_path, numbers, family):
    (folder := tmp_path / "base").mkdir()
    family(folder)
    Translator.train(numbers, init=folder, steps=60, name="tuned")
    folder.rename(tmp_path / "gone")
    tuned, record = read_checkpoint(tmp_path / "home" / "models" / "tuned")
    before, after = record.run["log"]["validations"][0], record.run["log"]["validations"][-1]
    assert after["loss"] < before["loss"] and tuned.metadata.score >= before["bleu"]
    assert Engine(tuned).search(["one two"])[0]


@pytest.fixture
def hub(tmp_path, run):
    """Translate with a model from a local stand-in for Hugging Face, which serves `tmp_path / "repo"`."""
    (repo := tmp_path / "repo").mkdir()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name, commit = self.path.split("?")[0].rsplit("/")[-1], "0" * 40
            is_file = "/resolve/" in self.path
            status, code = translate.refusal if is_file or translate.refusal[1] != "GatedRepo" else (200, "")
            files = [{"rfilename": path.name} for path in repo.iterdir()]
            about = json.dumps({"id": "some/model", "sha": commit, "siblings": files}).encode()
            body = (repo / name).read_bytes() if is_file else about
            translate.asked.add(name)
            self.send_response(status)
            headers = {
                "X-Error-Code": code,
                "X-Repo-Commit": commit,
                "ETag": hashlib.sha256(body).hexdigest(),
                "Content-Length": len(body),
            }
            for header, value in headers.items():
                self.send_header(header, str(value))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    def translate(**env):
        local = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        local |= {"HF_HOME": str(tmp_path / "hf"), "HF_HUB_CACHE": str(tmp_path / "hf"), "HF_TOKEN": ""}
        done = run("translate", "one", "-m", "some/model", "--to", "de", env=local | env)
        return done.returncode, " ".join(done.stderr.split())

    translate.repo, translate.asked, translate.refusal = repo, set(), (200, "")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield translate
        server.shutdown()


@pytest.mark.parametrize(
    ("refusal", "env", "message"),
    [
        ((401, "RepoNotFound"), {}, "has no model 'some/model'"),
        ((403, "GatedRepo"), {}, "is gated.*hf auth login"),
        ((401, ""), {"HF_TOKEN": "hf_old"}, "may have expired. Log in"),
        ((200, ""), {"HF_HUB_OFFLINE": "1"}, "Check the network.*HF_ENDPOINT"),
        ((403, ""), {}, "HF_ENDPOINT"),
    ],
)
def test_the_reasons_for_a_failed_download_are_told_apart(hub, refusal, env, message):
    flan(hub.repo)
    hub.refusal = refusal
    code, said = hub(**env)
    assert code == 1 and re.search(message, said)


def test_a_t5_with_only_tokenizer_json_downloads_and_then_works_offline(hub):
    flan_of_transformers_5(hub.repo)
    assert hub()[0] == 0 and hub(HF_HUB_OFFLINE="1")[0] == 0


@pytest.mark.parametrize("sign", ["config", "vocabulary"])
def test_madlad_is_refused_before_its_weights_download(hub, sign):
    flan(hub.repo)
    if sign == "config":
        edit_json(hub.repo / "config.json", vocab_size=256_000, pad_token_id=1, eos_token_id=2)
    else:
        spm(hub.repo / "spiece.model", SOURCES, user_defined_symbols=["<2de>"])
    code, said = hub()
    assert code == 1 and "MADLAD" in said
    assert "config.json" in hub.asked and "model.safetensors" not in hub.asked


def test_once_fetched_it_works_offline(run, t5):
    done = run("translate", "Good morning.", "-m", "t5-small", "--to", "de", env={"HF_HUB_OFFLINE": "1"})
    assert done.stdout == "Guten Morgen.\n"
