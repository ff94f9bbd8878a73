"""Run a model's matrix products on oneDNN, with the weights laid out for it once.

On x86 torch sends float32 products to MKL, which runs at half the speed on AMD processors with
AVX-512. Without AVX-512, MKL is the faster. The operators here are those that ``torch.compile``
would pick, without its need for a C++ compiler.
"""

from copy import deepcopy
from functools import partial
from typing import Any

import torch

_USUAL_ROWS = 256  # a hint for the layout; any number of rows works


def has_onednn(device: torch.device) -> bool:
    if device.type != "cpu" or not _has_avx512():
        return False
    switched_on = torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    return bool(switched_on) and _operators_work(torch.float32)


def has_bfloat16(device: torch.device) -> bool:
    cpu = torch.cpu.get_capabilities()
    native = bool(cpu.get("avx512_bf16") or cpu.get("amx_bf16"))
    # oneDNN alone would also say yes to slow emulation, and its settings can hide instructions.
    return native and has_onednn(device) and _operators_work(torch.bfloat16)


def _has_avx512() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_f"))


def _operators_work(dtype: torch.dtype) -> bool:
    """Try one product, since private operators may be renamed or changed in any release."""
    weight, bias, rows = torch.tensor([[1.0, 2.0]]), torch.tensor([3.0]), torch.tensor([[4.0, 5.0]])
    try:
        if dtype == torch.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            return False
        product = _multiply(_pack(weight.to(dtype)), bias.to(dtype), rows)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return product.tolist() == [[17.0]]


def on_onednn(model: Any, dtype: torch.dtype) -> Any:
    """Return a twin of a model that multiplies in ``dtype``. All else stays in float32."""
    shared_weights = {id(weight): weight for weight in model.parameters()}
    twin = deepcopy(model, memo=shared_weights)
    for layer in twin.modules():
        if type(layer) is torch.nn.Linear:
            # Rounding the logits themselves would double their error.
            gives_logits = layer.out_features == model.config.num_labels
            layer_dtype = torch.float32 if gives_logits else dtype
            weight = layer.weight.detach().to(layer_dtype)
            bias = None if layer.bias is None else layer.bias.detach().to(layer_dtype)
            layer.forward = partial(_multiply, _pack(weight), bias)
    return twin


def _pack(weight: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)


def _multiply(weight: torch.Tensor, bias: torch.Tensor | None, rows: torch.Tensor) -> torch.Tensor:
    product = torch.ops.mkldnn._linear_pointwise(
        rows.to(weight.dtype), weight, bias, "none", [], ""
    )
    return product.float()
