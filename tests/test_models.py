"""Loading models of any shape, and running them."""

import json
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from transformers import (
    AutoConfig,
    AutoModelForTokenClassification,
    AutoTokenizer,
    RobertaForMaskedLM,
    RobertaForSequenceClassification,
)

from skbn import CodeBERTEntityVectorizer as Vectorizer
from skbn.tagging import _jobs, _onednn, _runner
from skbn.tagging._loading import load
from skbn.tagging._prose import prose_sentences
from skbn.tagging._source import locate
from tests.conftest import run_python
from tests.tiny_models import LABELS, save_roberta


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    return save_roberta(tmp_path_factory.mktemp("models") / "roberta")


@pytest.fixture
def onednn(monkeypatch):
    """Use oneDNN even on a processor that gains nothing from it."""
    monkeypatch.setattr(_onednn, "_has_avx512", lambda: True)
    if not _onednn.has_onednn(torch.device("cpu")):
        pytest.skip("needs a torch that is built with oneDNN")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_outputs_match_transformers_run_a_sentence_at_a_time(roberta):
    texts = ["Java here. use (Java), an int", "sort an `array`", "<s> MIT </s>"]
    tokenizer = AutoTokenizer.from_pretrained(
        roberta, add_prefix_space=True, split_special_tokens=True
    )
    model, expected = AutoModelForTokenClassification.from_pretrained(roberta), []
    for text in texts:
        logits, states = [], []
        for sentence in prose_sentences(text, keep_marks=False):
            inputs = tokenizer(
                [text[a:b] for a, b in sentence], is_split_into_words=True, return_tensors="pt"
            )
            firsts = [inputs.word_ids().index(word) for word in range(len(sentence))]
            with torch.no_grad():
                output = model(**inputs, output_hidden_states=True)
            logits.append(output.logits[0, firsts])
            states.append(output.hidden_states[-1][0, firsts])
        chances = torch.cat(logits).softmax(dim=1).numpy()
        columns = [
            [i for i, label in enumerate(LABELS) if name in label]
            for name in ("Data", "Lang", "Lic")
        ]
        binary = [np.isin(chances.argmax(axis=1), own).any() for own in columns]
        highest = [chances[:, own].sum(axis=1).max() for own in columns]
        expected.append([*binary, *highest, *torch.cat(states).mean(dim=0).numpy()])

    vectorizer = Vectorizer(roberta, output=["binary", "probability", "embedding"])
    assert_allclose(vectorizer.fit_transform(texts), expected, atol=1e-5)
    assert Vectorizer(roberta).get_feature_names_out().tolist() == [
        "DATA_TYPE",
        "LANGUAGE",
        "LICENSE",
    ]


def test_a_word_has_the_same_pieces_anywhere_and_control_tokens_are_text(roberta):
    tokenizer, _ = load(locate(roberta, None), None)
    first, later, markup = tokenizer.windows([["Java"], ["use", "Java"], ["<s>old</s>", "<mask>"]])
    assert first.ids[1:] == later.ids[2:]
    assert len(first.ids) == 3
    assert min(markup.ids[1:-1]) > 4


def test_the_window_comes_from_the_model_if_the_tokenizer_has_none(roberta):
    tokenizer, _ = load(locate(roberta, None), None)
    words = ["use", "Java"] * 100 + ["\u00e9" * 200, "here"]
    windows = tokenizer.windows([words])
    assert max(len(window.ids) for window in windows) == 40
    assert sum(len(window.firsts) for window in windows) == len(words)
    assert Vectorizer(roberta).transform([" ".join(words)]).shape == (1, 3)


def test_half_precision_gives_float32s_labels(roberta, toy, monkeypatch):
    source = locate(roberta, None)
    tokenizer, exact = load(source, None)
    model = AutoModelForTokenClassification.from_pretrained(roberta)
    windows = tokenizer.windows([[word] for word in sorted(set(" ".join(toy["body"]).split()))])

    def labels(reader):
        return {i: reading.labels[0] for i, reading in reader.read(windows)}

    def in_plain_torch(model, dtype):
        return deepcopy(model).to(dtype).float()  # rounds the weights, on any processor

    if not _onednn.has_bfloat16(torch.device("cpu")):
        monkeypatch.setattr(_runner, "has_bfloat16", lambda device: True)
        monkeypatch.setattr(_runner, "on_onednn", in_plain_torch)
    monkeypatch.setattr(_runner, "_WIDE", 0)
    assert labels(_runner.Runner(model, 1, source)) == labels(exact)
    monkeypatch.setattr(_runner, "BFLOAT16_MARGIN", 0)
    assert labels(_runner.Runner(model, 1, source)) != labels(exact)


@pytest.mark.parametrize("trouble", ["renamed", "changed", "switched off"])
def test_plain_torch_runs_where_onednn_cannot(roberta, onednn, tmp_path, monkeypatch, trouble):
    expected = Vectorizer(roberta, output="probability").transform(["use Java"])
    if trouble == "switched off":
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
        monkeypatch.setattr(_onednn, "_multiply", lambda *arguments: pytest.fail("oneDNN ran"))
    else:
        operators = (
            {"_reorder_linear_weight": lambda weight: weight} if trouble == "changed" else {}
        )
        monkeypatch.setattr(torch.ops, "mkldnn", SimpleNamespace(**operators))
    vectorizer = Vectorizer(save_roberta(tmp_path / "copy"), output="probability", memory=tmp_path)
    assert_allclose(vectorizer.transform(["use Java"]), expected, atol=1e-5)


def test_onednn_and_a_callers_autocast_leave_the_logits_as_they_are(toy, onednn, monkeypatch):
    source = locate("compact", None)
    tokenizer, _ = load(source, "cpu")
    model = AutoModelForTokenClassification.from_pretrained(source.folder, dtype=torch.float32)
    fast = _runner.Runner(model, 0, source)
    monkeypatch.setattr(_runner, "has_onednn", lambda device: False)
    windows = tokenizer.windows([title.split() for title in toy["title"]])
    expected = dict(_runner.Runner(model, 0, source).read(windows))
    with torch.autocast("cpu"):
        found = dict(fast.read(windows))
    for i in range(len(windows)):
        assert_allclose(found[i].logits, expected[i].logits, atol=1e-4)


def test_bfloat16_is_off_when_onednn_is_told_not_to_use_it():
    code = """
        import torch
        torch.cpu.get_capabilities = lambda: {"avx512_f": True, "avx512_bf16": True}
        from skbn.tagging._onednn import has_bfloat16
        print(has_bfloat16(torch.device("cpu")))
    """
    assert run_python(code, ONEDNN_MAX_CPU_ISA="AVX2") == "False"


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("distilbert", {"dim": 16, "n_heads": 2, "n_layers": 1, "hidden_dim": 16}),
        ("gpt2", {"n_embd": 16, "n_head": 2, "n_layer": 1}),
        ("xlnet", {"d_model": 16, "n_head": 2, "d_head": 8, "n_layer": 1, "d_inner": 16}),
    ],
)
def test_other_architectures_give_their_own_logits(roberta, tmp_path, kind, sizes):
    tokenizer = AutoTokenizer.from_pretrained(roberta)
    config = AutoConfig.for_model(kind, id2label=dict(enumerate(LABELS)), **sizes)
    model = AutoModelForTokenClassification.from_config(config).eval()
    for part in (tokenizer, model):
        part.save_pretrained(tmp_path)
    tokenizer, reader = load(locate(tmp_path, None), "cpu")
    windows = tokenizer.windows([["use", "Java", "here"], ["sort"]])
    assert len(windows) == 2
    for i, reading in reader.read(windows):
        expected = model(torch.tensor([windows[i].ids])).logits[0, list(windows[i].firsts)]
        assert_allclose(reading.logits, expected.detach(), atol=1e-5)


@pytest.mark.parametrize("memory", [None, "cache"])
def test_new_weights_in_the_same_folder_get_new_answers(tmp_path, memory):
    vectorizer = Vectorizer(
        tmp_path / "model", output="probability", memory=memory and tmp_path / memory
    )
    answers = []
    for seed in (1, 2, 1):
        save_roberta(tmp_path / "model", seed)
        answers.append(vectorizer.transform(["use Java"]))
    assert not np.allclose(answers[0], answers[1])
    assert_array_equal(answers[0], answers[2])


def test_a_worker_with_other_weights_refuses(roberta):
    with pytest.raises(OSError, match="differ between workers"):
        _jobs._run_job(["text"], str(roberta), "", "another fingerprint", 2, None)


@pytest.mark.parametrize("architecture", [RobertaForMaskedLM, RobertaForSequenceClassification])
@pytest.mark.parametrize("declared", [True, False])
def test_a_checkpoint_without_a_trained_head_is_refused(tmp_path, architecture, declared):
    save_roberta(tmp_path, architecture=architecture)
    if not declared:
        edit_config(tmp_path, architectures=None)
    with pytest.raises(OSError, match="no trained token-classification head"):
        Vectorizer(tmp_path).transform(["use Java"])


@pytest.mark.parametrize(
    "lost", [["config.json"], ["pytorch_model.bin"], ["vocab.json", "merges.txt"]]
)
def test_a_folder_with_files_missing_is_refused(tmp_path, lost):
    save_roberta(tmp_path)
    for name in lost:
        (tmp_path / name).unlink()
    with pytest.raises(OSError, match="Cannot load the model"):
        Vectorizer(tmp_path).transform(["use Java"])


def test_code_that_comes_with_a_model_is_never_run(tmp_path):
    save_roberta(tmp_path)
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    auto_map = {"AutoConfig": "custom.Config", "AutoModelForTokenClassification": "custom.Model"}
    edit_config(tmp_path, model_type="custom", auto_map=auto_map)
    with pytest.raises(OSError, match="Cannot load the model"):
        Vectorizer(tmp_path).transform(["use Java"])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("model", "cause"), [("./nowhere", "no such folder"), ("not a name", "alphanumeric")]
)
def test_a_wrong_name_is_refused_in_fit(model, cause):
    with pytest.raises(OSError, match=f'{cause}.*model="compact"'):
        Vectorizer(model).fit(["use Java"])


def test_weights_that_are_not_numbers_are_refused(tmp_path):
    weights = torch.load(save_roberta(tmp_path) / "pytorch_model.bin")
    weights["classifier.weight"][1, 0] = torch.nan
    torch.save(weights, tmp_path / "pytorch_model.bin")
    with pytest.raises(OSError, match="NaN or infinite scores"):
        Vectorizer(tmp_path).transform(["use Java"])


def test_a_rewritten_file_is_noticed_where_ctime_is_the_time_of_creation(tmp_path, monkeypatch):
    stat = Path.stat

    def as_on_windows(path, **options):
        status = stat(path, **options)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_ctime": 0, "st_ctime_ns": 0})

    monkeypatch.setattr(Path, "stat", as_on_windows)
    first, second = (locate(save_roberta(tmp_path, seed), None) for seed in (1, 2))
    assert first.fingerprint != second.fingerprint


def test_an_unusable_device_is_named(roberta, tagged):
    with pytest.raises(ValueError, match="device='cuda:99' cannot be used"):
        Vectorizer(roberta, device="cuda:99").transform(["use Java"])
    assert Vectorizer(roberta, device="cpu").transform(["use Java"]).shape == (1, 3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_gives_the_processors_answers(toy, tmp_path):
    cpu, cuda = (Vectorizer("compact", device=d, memory=tmp_path / d) for d in ("cpu", "cuda"))
    assert_array_equal(cuda.transform(toy["body"]), cpu.transform(toy["body"]))
