"""Reading and replacing activations from Python, and the example notebook."""

import re
from pathlib import Path

import nbformat
import pytest
import torch
from nbclient import NotebookClient

from translator import Translator, TranslatorError

ROOT = Path(__file__).parents[1]
SENTENCE = "seven one five"

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")


@pytest.fixture(scope="module")
def model():
    return Translator.load(ROOT / "tests" / "fixtures" / "format-1")


def test_activations_are_those_of_the_module_and_of_inspect(model):
    found, config = model.activations(SENTENCE), model.module.config
    source = [*(piece.id for piece in model.tokenizer.source_pieces(SENTENCE)), config.end_id]
    target = [
        config.start_id,
        *(piece.id for piece in model.tokenizer.target_pieces(found.translation, SENTENCE)),
    ]
    torch.testing.assert_close(found["logits"], model.module(torch.tensor([source]), torch.tensor([target])))
    assert model.tokenizer.decode(target[1:], SENTENCE) == found.translation == model.translate(SENTENCE)

    [(name, weights)] = model.activations(SENTENCE, "*.cross_attention.weights").items()
    assert weights.shape == (1, config.heads, len(found.target), len(found.source))
    shown = model.inspect(SENTENCE, kind="cross", pieces=True).attention
    torch.testing.assert_close(weights[0], torch.tensor([head.weights for head in shown]))


def test_the_documented_names_are_the_models_own(model):
    rows = re.findall(
        r"^\| (`(?:STACK|SUBLAYER|ATTENTION|logits).*?) \|",
        (ROOT / "docs" / "python.md").read_text("utf-8"),
        re.M,
    )
    documented = "|".join(re.findall("`(.*?)`", " ".join(rows))).replace(".", r"\.")
    for part, meaning in [
        ("SUBLAYER", r"(ATTENTION|STACK\.L\.feed_forward)"),
        ("ATTENTION", r"STACK\.L\.(self|cross)_attention"),
        ("STACK", "(en|de)coder"),
        ("L", r"\d+"),
    ]:
        documented = documented.replace(part, meaning)
    assert [name for name in model.activations(SENTENCE) if not re.fullmatch(documented, name)] == []


def test_every_activation_can_be_replaced(model):
    """Noise in any one of them reaches the logits, and a hook that hands it back changes nothing."""
    before, generator = model.activations(SENTENCE, target="eins"), torch.Generator().manual_seed(0)
    for name in before:
        noisy = model.with_hook(name, lambda _, x: x + torch.randn(x.shape, generator=generator))
        assert not torch.allclose(
            noisy.activations(SENTENCE, target="eins")["logits"], before["logits"], atol=1e-3
        ), name

    def spoil_the_copy(name, value):
        value.zero_()

    for hook in (lambda _, x: x, spoil_the_copy):
        [same], [plain] = (one.translate_lines([SENTENCE]) for one in (model.with_hook("*", hook), model))
        assert same.score == pytest.approx(plain.score, abs=1e-5)


def test_a_patched_model_translates_the_other_sentence_everywhere_and_leaves_the_first_alone(model):
    other = model.activations("two nine four")
    patched = model.with_hook("encoder.output", lambda name, value: other[name])
    assert patched.translate(SENTENCE) == patched.inspect(SENTENCE).translation == other.translation
    assert patched.evaluate([(SENTENCE, other.translation)]).exact == 1
    assert model.translate(SENTENCE) == "sieben eins fünf" != other.translation


def test_a_hook_can_do_what_an_ablation_does(model):
    hooked = model.with_hook("encoder.position", lambda _, x: 0 * x).with_hook(
        "decoder.position", lambda _, x: 0 * x
    )
    [one], [other] = (
        hooked.translate_lines([SENTENCE]),
        model.translate_lines([SENTENCE], ablate=["positions"]),
    )
    assert one.score == pytest.approx(other.score, abs=1e-5) != model.translate_lines([SENTENCE])[0].score


def test_a_decoder_hook_sees_the_whole_translation_so_far(model):
    seen = []
    model.with_hook("decoder.output", lambda _, x: seen.append(x)).translate(SENTENCE, beam=1)
    whole = model.activations(SENTENCE)["decoder.output"]
    for length in range(1, whole.shape[1] + 1):
        torch.testing.assert_close(seen[length - 1], whole[:, :length])


def test_a_wrong_name_or_result_is_explained(model):
    with pytest.raises(TranslatorError, match="nearest are: encoder.1.self_attention.weights"):
        model.activations(SENTENCE, "encoder.0.self_attention.weights")
    for result, message in (torch.ones(7, 7), r"shape \(7, 7\)"), ("x", "a str"):
        with pytest.raises(TranslatorError, match=f"hook on logits returned .*{message}"):
            model.with_hook("logits", lambda *_, result=result: result).translate(SENTENCE)


def test_the_notebook_runs_and_shows_what_it_says():
    notebook = nbformat.read(ROOT / "docs" / "what-if.ipynb", as_version=4)
    messages = []

    class Client(NotebookClient):
        def process_message(self, message, *arguments):
            messages.append(str(message["content"]))
            return super().process_message(message, *arguments)

    Client(notebook).execute()

    def output(code):
        return str(
            next(cell.outputs for cell in notebook.cells if cell.cell_type == "code" and code in cell.source)
        )

    assert any("<progress" in message for message in messages)
    assert "<svg" in output('name="toy-sees"') and "Saved toy-sees" in output('name="toy-sees"')
    assert "le chien voit l'homme" in output("blind.translate").replace("\\", "")
    assert "le chat suit l'oiseau" in output('"encoder.output"').replace("\\", "")
    sees, blind = map(float, re.findall(r"BLEU ([\d.]+)", output("compare")))
    assert sees > 95 > blind and "<iframe" in output("inspect")
