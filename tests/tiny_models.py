"""Tiny models with random weights, in the shapes that real checkpoints have."""

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import RobertaConfig, RobertaForTokenClassification

# Out of order, without some I- labels and with the British spelling, like the paper's checkpoint.
LABELS = ["B-Licence", "I-Data_Type", "O", "B-Language", "B-Data_Type"]
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


def save_roberta(folder, seed=0, architecture=RobertaForTokenClassification, labels=LABELS):
    """Write only config.json, pytorch_model.bin, vocab.json and merges.txt."""
    folder.mkdir(exist_ok=True)
    tokenizer = ByteLevelBPETokenizer(add_prefix_space=True)
    text = "use Java here and sort an int array under the MIT licence"
    tokenizer.train_from_iterator([text], 400, 1, show_progress=False, special_tokens=SPECIAL)
    tokenizer.save_model(str(folder))
    config = RobertaConfig(
        vocab_size=400,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=42,
        initializer_range=0.3,
        id2label=dict(enumerate(labels)),
        architectures=[architecture.__name__],
    )
    config.save_pretrained(folder)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        torch.save(architecture(config).state_dict(), folder / "pytorch_model.bin")
    return folder
