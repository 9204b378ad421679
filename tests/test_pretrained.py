"""Imported checkpoints against transformers."""

import http.server
import json
import threading

import pytest
import sentencepiece
import torch
import transformers
from conftest import number_pairs, shared
from test_model import close

from translator import Translator, TranslatorError
from translator.decoding.ablation import block_name
from translator.decoding.engine import Engine
from translator.decoding.search import pad
from translator.errors import UsageError
from translator.model.probe import Probe
from translator.store.checkpoint import (
    read_checkpoint,
)
from translator.store.loading import load

PAIRS = number_pairs(100)
SOURCES = [source for source, _ in PAIRS]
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


def flan(folder):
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
        decoder_start_token_id=0,
    )
    model = transformers.T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) / 4)
    shake(model).save_pretrained(folder)
    return model, transformers.T5Tokenizer.from_pretrained(folder, extra_ids=0)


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

    found = [best[0] for best in Engine(ours).search(sentences, "de", beam=1, retry=False)]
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


def test_flan(tmp_path):
    peers = flan(tmp_path)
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
    metadata = load(str(tmp_path)).metadata
    assert (metadata.target("zh"), metadata.target("cmn_Hant"), metadata.target("German")) == (
        "cmn_Hans",
        "cmn_Hant",
        "deu",
    )
    with pytest.raises(UsageError, match="Add --to with one of: .*cmn_Hans"):
        metadata.target(None)


def test_t5_small_has_no_chinese(t5):
    with pytest.raises(UsageError, match="can't translate into 'zh'.*de, fr, ro"):
        Translator(Engine(t5)).translate("Hello", to="zh")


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


@pytest.mark.parametrize("family", [flan, marian])
def test_fine_tuning_gives_a_self_contained_better_model(tmp_path, numbers, family):
    (folder := tmp_path / "base").mkdir()
    family(folder)
    Translator.train(numbers, init=folder, steps=60, name="tuned")
    folder.rename(tmp_path / "gone")
    tuned, record = read_checkpoint(tmp_path / "home" / "models" / "tuned")
    before, after = record.run["log"]["validations"][0], record.run["log"]["validations"][-1]
    assert after["loss"] < before["loss"] and tuned.metadata.score >= before["bleu"]
    assert Engine(tuned).search(["one two"])[0]


class NoSuchModel(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


def test_an_unknown_id_and_no_network_are_told_apart(run, tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), NoSuchModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "NO_PROXY": "127.0.0.1",
        }
        unknown = run("translate", "Hi", "-m", "nobody/nothing", env=env)
        server.shutdown()
    offline = run("translate", "Hi", "-m", "nobody/nothing", env=env | {"HF_HUB_OFFLINE": "1"})
    assert unknown.returncode == 1 and "has no model 'nobody/nothing'" in unknown.stderr
    assert offline.returncode == 1 and "Check the network" in offline.stderr


def test_once_fetched_it_works_offline(run, t5):
    done = run("translate", "Good morning.", "-m", "t5-small", "--to", "de", env={"HF_HUB_OFFLINE": "1"})
    assert done.stdout == "Guten Morgen.\n"
