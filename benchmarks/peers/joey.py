"""Train JoeyNMT until Ctrl-C: joey.py FOLDER, where FOLDER holds train.en, train.de, val.en and val.de."""

import os
import sys
from pathlib import Path

import sentencepiece
import yaml

folder = Path(sys.argv[1])
sentencepiece.SentencePieceTrainer.train(
    input=[folder / "train.en", folder / "train.de"],
    model_prefix=folder / "spm",
    model_type="bpe",
    vocab_size=4000,
    character_coverage=1.0,
    unk_id=0,
    pad_id=1,
    bos_id=2,
    eos_id=3,
    minloglevel=2,
)
pieces = [line.split("\t")[0] for line in (folder / "spm.vocab").read_text("utf-8").splitlines()]
(folder / "vocab.txt").write_text("\n".join(pieces) + "\n", "utf-8")


def side(language):
    return {
        "lang": language,
        "level": "bpe",
        "lowercase": False,
        "max_length": 256,
        "voc_file": str(folder / "vocab.txt"),
        "tokenizer_type": "sentencepiece",
        "tokenizer_cfg": {"model_file": str(folder / "spm.model")},
    }


def stack(layers):
    return {
        "type": "transformer",
        "num_layers": layers,
        "num_heads": 4,
        "hidden_size": 128,
        "ff_size": 512,
        "dropout": 0.1,
        "layer_norm": "pre",
        "embeddings": {"embedding_dim": 128, "scale": True, "dropout": 0.0},
    }


config = {
    "name": "peer",
    "joeynmt_version": "2.3.0",
    "model_dir": str(folder / "model"),
    "use_cuda": False,
    "data": {
        "train": str(folder / "train"),
        "dev": str(folder / "val"),
        "dataset_type": "plain",
        "src": side("en"),
        "trg": side("de"),
    },
    "model": {"tied_embeddings": True, "tied_softmax": True, "encoder": stack(3), "decoder": stack(2)},
    "training": {
        "optimizer": "adamw",
        "adam_betas": [0.9, 0.98],
        "learning_rate": 0.003,
        "learning_rate_min": 1e-8,
        "scheduling": "warmupinversesquareroot",
        "learning_rate_warmup": 300,
        "label_smoothing": 0.1,
        "normalization": "tokens",
        "batch_size": 64,
        "epochs": 1000,
        "validation_freq": 10**7,  # never: all of its time goes to training
        "overwrite": True,
    },
    "testing": {
        "load_model": str(folder / "model" / "latest.ckpt"),
        "beam_size": 4,
        "beam_alpha": 1.0,
        "batch_size": 64,
        "max_output_length": 80,
    },
}
(folder / "config.yaml").write_text(yaml.safe_dump(config))
# The same allocator settings as translator gives itself.
os.environ |= {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
os.execv(
    sys.executable, [sys.executable, "-m", "joeynmt", "train", str(folder / "config.yaml"), "--skip-test"]
)
