"""The model that a run begins with: an untrained one, or one to fine-tune."""

import re
from dataclasses import replace

import torch

from translator.code import OURS, Code, code_of, edits, is_shipped
from translator.corpus import Corpus
from translator.decoding.ablation import activation_names
from translator.decoding.review import LIMIT
from translator.devices import DrawingFrom
from translator.errors import UsageError
from translator.model.config import Config
from translator.model.transformer import Transformer
from translator.store.checkpoint import Checkpoint, assemble
from translator.store.hashes import TrainingHashes
from translator.store.metadata import Metadata
from translator.store.pretrained import t5_prefix
from translator.text.copying import Copier
from translator.text.languages import language_code, language_name
from translator.text.segmentation import word_splitter
from translator.text.tokenizer import Tokenizer
from translator.training import Note, Report
from translator.training.architecture import architecture_fields, flag_against_qk_norm
from translator.training.hyperparameters import Hyperparameters
from translator.training.options import TrainOptions

GUIDED_HEAD = 3
# "qu'" and "-tu" are words, and so can be one piece each. That shortens the starter's French by a twentieth.
FRENCH_WORD = re.compile(r" ?-?\w+'?| ?[^\w ]| ")


def untrained_model(
    options: TrainOptions, corpus: Corpus, settings: Hyperparameters, report: Report, code: Code = OURS
) -> Checkpoint:
    sources, targets = zip(*corpus.pairs, strict=True)
    # Only the starter corpus has referents. It is small, so it is read in lower case, which saves pieces.
    starter, encoder = bool(corpus.referents), options.encoder or "attention"
    ours = settings.size != "paper"
    # The paper has one vocabulary for both languages. We have two, which halves the costly output layer.
    splits = [
        FRENCH_WORD.findall if starter and language == "fr" else word_splitter(language)
        for language in (corpus.source_language, corpus.target_language)
    ]
    # A larger source vocabulary costs almost nothing, and gives most of the starter's words one piece each.
    source_merges = 2 * settings.merges if starter else settings.merges
    tokenizer = Tokenizer.learn(sources, targets, settings.merges, starter, not ours, splits, source_merges)
    tokenizer = replace(tokenizer, copier=Copier.learn(corpus.pairs))
    if (against := flag_against_qk_norm(options)) and starter and ours:
        report(
            Note(f"The starter's norm on q and k is switched off, since it would hide what {against} does.")
        )
    if options.positions == "none" and encoder != "attention":
        report(Note(f"The {encoder.upper()} encoder reads words in their order, even with --positions none."))
    fields = architecture_fields(options, settings.size)
    rotates = encoder == "attention" and fields["d_k"] % 2 == 0 and not edits(code, search_too=False)
    if settings.rotary and rotates and not (starter or options.positions):
        fields["positions"] = "rotary"
        report(Note("A run this long gets rotary positions. For the paper's, add --positions sinusoid."))
    config = Config(
        len(tokenizer.source),
        **fields,
        dropout=settings.dropout,
        encoder=encoder,
        qk_norm=starter and ours and not against,
        target_vocab_size=None if tokenizer.target is tokenizer.source else len(tokenizer.target),
    )
    # Matrices that begin as zeros suit Muon, but with them Adam learns far more slowly.
    zero_outputs = ours and settings.muon_learning_rate > 0
    transformer = random_transformer(config, options.seed or 0, code, zero_outputs)
    guide = starter and ours and encoder == "attention" and not options.no_guide
    if guide and config.heads < GUIDED_HEAD:
        report(
            Note(f"No head is guided: the guided one is head {GUIDED_HEAD}, which this model does not have.")
        )
        guide = False
    weights = f"encoder.{config.encoder_layers}.self_attention.weights"
    if guide and not is_shipped(transformer) and weights not in activation_names(transformer):
        report(Note(f"No head is guided: your code does not show '{weights}' to the probe."))
        guide = False
    metadata = Metadata(
        corpus.source_language,
        {corpus.target_language: []},
        corpus.name,
        size=settings.size,
        parameters=sum(weight.numel() for weight in transformer.parameters()),
        guided=[config.encoder_layers, GUIDED_HEAD] if guide else None,
        longest=32,
        starter=starter,
    )
    return Checkpoint("", transformer, tokenizer, metadata)


def random_transformer(config: Config, seed: int, code: Code, zero_outputs: bool = True) -> Transformer:
    """With `zero_outputs`, each sublayer's last matrix is zero, so every layer begins by changing nothing."""
    with DrawingFrom(torch.Generator().manual_seed(seed)):
        transformer = code.build(config).eval()
    for name, weight in transformer.named_parameters():
        if zero_outputs and name.endswith(("w_o.weight", "w_2.weight")):
            torch.nn.init.zeros_(weight)
    return transformer


def model_to_fine_tune(
    base: Checkpoint, corpus: Corpus, settings: Hyperparameters, report: Report
) -> Checkpoint:
    """`base`, set to learn the corpus's languages. A guided head keeps its label, but is guided no further."""
    metadata, source, target = base.metadata, corpus.source_language, corpus.target_language
    target = metadata.target(None) if target == "und" else target
    if metadata.pretrained == "t5":
        prefix = t5_prefix(base.tokenizer, *(language_name(language_code(tag)) for tag in (source, target)))
    elif any(metadata.targets.values()):
        prefix = metadata.targets[metadata.target(target)]
    else:
        prefix = []
    if language_code(source) != language_code(metadata.source_language) or not _offers(metadata, target):
        pair = f"{language_name(source)} to {language_name(target)}"
        text = (
            f"{base.name} was not trained on {pair}, so expect to need many pairs, and to lose what it knew. "
            "If those are not the corpus's languages, give --from and --to."
        )
        report(Note(text, warning=True))
    config = replace(base.transformer.config, dropout=settings.dropout)
    copier = base.tokenizer.copier
    tokenizer = replace(base.tokenizer, copier=copier and Copier.learn(corpus.pairs, copier))
    weights = {name: weight.clone() for name, weight in base.transformer.state_dict().items()}
    metadata = replace(
        metadata, source_language=source, targets={target: prefix}, corpus=corpus.name, score=None, steps=0
    )
    metadata = replace(metadata, starter=bool(corpus.referents))
    if metadata.weakest_below and base.hashes and len(base.hashes.trigrams):
        # The new model keeps no trigrams, so its limit for warnings is the one that was fitted without them.
        metadata = replace(metadata, weakest_below=LIMIT)
    transformer = assemble(config, weights, code_of(base.transformer))
    return Checkpoint("", transformer, tokenizer, metadata, base.hashes or TrainingHashes.unknown())


def _offers(metadata: Metadata, target: str) -> bool:
    try:
        return bool(metadata.target(target))
    except UsageError:
        return False
