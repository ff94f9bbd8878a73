"""Training taggers of one's own."""

import json

import numpy as np
import pytest
import torch
from transformers import RobertaForMaskedLM

from skbn import CodeBERTEntityVectorizer
from skbn.tagging import evaluate_tagger, train_tagger
from tests.tiny_models import save_roberta

FRAMES = ["See {} for the Java part", "We closed {} last week.", "{} is still open", "Is {} done?"]


def tickets(n_texts, seed):
    """Model-written sentences that mark only a class that no tagger has."""
    rng = np.random.default_rng(seed)
    texts, spans = [], []
    for row in range(n_texts):
        ticket, frame = f"SHOP-{rng.integers(9999)}", FRAMES[row % len(FRAMES)]
        texts.append(frame.format(ticket))
        spans.append((row, frame.index("{"), frame.index("{") + len(ticket), "Ticket"))
    return texts, spans


@pytest.fixture
def encoder(tmp_path):
    return save_roberta(tmp_path / "encoder", architecture=RobertaForMaskedLM)


def test_the_compact_tagger_learns_a_class_and_keeps_its_own(tmp_path, toy):
    folder = train_tagger(*tickets(40, 0), tmp_path / "mine", n_epochs=15, verbose=False)
    assert evaluate_tagger(folder, *tickets(20, 1)).loc["TICKET", "f1"] > 0.9
    mine = CodeBERTEntityVectorizer(folder)
    assert len(mine.get_feature_names_out()) == 26
    assert mine.extract([FRAMES[0].format("SHOP-7")])["class"].tolist() == ["TICKET", "LANGUAGE"]
    before = CodeBERTEntityVectorizer("compact").extract(toy["body"])
    assert evaluate_tagger(folder, toy["body"], before).loc["overall", "f1"] > 0.85


def test_a_plain_encoder_learns_only_the_marked_classes(encoder, tmp_path):
    texts, spans = tickets(40, 0)
    options = {"base": encoder, "n_epochs": 30, "learning_rate": 0.01, "verbose": False}
    folder = train_tagger([*texts, "use `sort`"], spans, tmp_path / "deep" / "mine", **options)
    assert CodeBERTEntityVectorizer(folder).get_feature_names_out().tolist() == ["TICKET"]
    assert evaluate_tagger(folder, *tickets(20, 1)).loc["overall", "f1"] > 0.9
    assert json.loads((folder / "config.json").read_text())["reads_code_marks"]


def test_the_seed_decides_and_torchs_own_is_left_alone(tmp_path, capsys):
    base = save_roberta(tmp_path / "base")

    def weights(name, seed):
        options = {"base": base, "n_epochs": 1, "random_state": seed, "device": "cpu"}
        folder = train_tagger(*tickets(8, 0), tmp_path / name, **options)
        return (folder / "model.safetensors").read_bytes()

    state = torch.get_rng_state()
    assert weights("a", 0) == weights("b", 0) != weights("c", 1)
    assert torch.equal(state, torch.get_rng_state())
    assert "Training: 100%" in capsys.readouterr().err


def test_a_folder_is_overwritten_only_on_request(encoder, tmp_path):
    folder, options = tmp_path / "mine", {"base": encoder, "n_epochs": 1, "verbose": False}
    folder.mkdir()
    (folder / "notes.md").write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        train_tagger(*tickets(4, 0), folder, **options)
    with pytest.raises(FileExistsError, match="is a file"):
        train_tagger(*tickets(4, 0), folder / "notes.md", overwrite=True, **options)
    train_tagger(*tickets(4, 0), folder, overwrite=True, **options)
    assert (folder / "notes.md").read_text() == "mine"
    assert (folder / "config.json").exists()


@pytest.mark.parametrize(
    ("spans", "options", "message"),
    [
        ([], {}, "nothing to learn"),
        ([(0, 0, 3, "A")], {"n_epochs": 0}, "n_epochs"),
        ([(0, 0, 3, "A")], {"learning_rate": 1e36}, "diverged"),
    ],
)
def test_a_failure_leaves_nothing_behind(encoder, tmp_path, spans, options, message):
    with pytest.raises(ValueError, match=message):
        train_tagger(["use Java"], spans, tmp_path / "mine", base=encoder, verbose=False, **options)
    assert list(tmp_path.iterdir()) == [encoder]
