"""Llama-architecture safetensors to GGUF, a slice at a time and without torch."""

import json
import math
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.constants import GGMLQuantizationType as Quant
from numpy.typing import NDArray

from decision_council.errors import InputError

Files = Callable[[str], Path | None]
"""Finds one of the model's files by name, downloading it if need be."""

USE_GGUF = "Name a GGUF build instead: local:ORG/REPO/FILE.gguf or local:PATH."
STORED = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
SLICE_ROWS = 1024
FOUR_BITS_FROM = 1_000_000_000  # weights; smaller models are fast anyway, and four bits change what they say
# The steps by which tokenizer.json splits text, and llama.cpp's name for each way.
SPLITTERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2", ("Split", "ByteLevel"): "llama-bpe"}
LLAMA_DIGITS = r"|\p{N}{1,3}|"  # tells Llama 3's pattern from its relatives
ARCHITECTURES = ("llama", "smollm3")  # SmolLM3 differs only in that every fourth layer has no rotation


@dataclass(frozen=True)
class Tensor:
    file: Path
    start: int
    dtype: str
    shape: tuple[int, ...]

    def slices(self, rows: int) -> Iterator[NDArray[np.float32]]:
        width, left = self.shape[-1], math.prod(self.shape)
        with self.file.open("rb") as file:
            file.seek(self.start)
            while left:
                count = min(left, rows * width)
                raw = np.fromfile(file, STORED[self.dtype], count).reshape(count // width, width)
                if self.dtype == "BF16":  # numpy has none, but it is the top half of a float32
                    raw = (raw.astype(np.uint32) << 16).view(np.float32)
                yield raw.astype(np.float32, copy=False)
                left -= count


def convert(files: Files, target: Path, starting: Callable[[], None]) -> None:
    """Whatever rules a model out is checked before its weights are asked for."""
    config = _json(files, "config.json")
    if (architecture := config.get("model_type")) not in ARCHITECTURES:
        raise InputError(f"Its architecture is {architecture!r}, not Llama or SmolLM3. {USE_GGUF}")
    with closing(gguf.GGUFWriter(target, architecture)) as writer:
        _describe(writer, config)
        _vocabulary(writer, files, config)
        tensors = _tensors(files, config["num_hidden_layers"])
        starting()
        _write(writer, tensors, config)
    with target.open("r+b") as written:
        os.fsync(written.fileno())


def _need(files: Files, name: str) -> Path:
    if found := files(name):
        return found
    raise InputError(f"It has no {name}. {USE_GGUF}")


def _json(files: Files, name: str) -> Any:
    return json.loads(_need(files, name).read_bytes())


def _heads(config: dict[str, Any]) -> tuple[int, int]:
    return config["num_attention_heads"], config.get("num_key_value_heads") or config["num_attention_heads"]


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if rope.get("rope_type", rope.get("type", "default")) != "default":
        raise InputError(f"Its rotary scaling cannot be converted. {USE_GGUF}")
    heads, shared_heads = _heads(config)
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(float(rope.get("rope_theta") or config.get("rope_theta", 10_000)))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _vocabulary(writer: gguf.GGUFWriter, files: Files, config: dict[str, Any]) -> None:
    tokenizer, settings = _json(files, "tokenizer.json"), _json(files, "tokenizer_config.json")
    splitter = tokenizer.get("pre_tokenizer") or {"type": None}
    stages = splitter.get("pretokenizers", [splitter])
    steps = tuple(stage["type"] for stage in stages)
    unknown_pattern = steps[0] == "Split" and LLAMA_DIGITS not in stages[0]["pattern"].get("Regex", "")
    if tokenizer["model"]["type"] != "BPE" or steps not in SPLITTERS or unknown_pattern:
        raise InputError(f"Its tokenizer is of a kind that cannot be converted. {USE_GGUF}")
    template = settings.get("chat_template")
    if not isinstance(template, str):
        if not (file := files("chat_template.jinja")):
            raise InputError("It has no chat template. Name the model's Instruct version.")
        template = file.read_text("utf-8")

    known = {id: (text, gguf.TokenType.NORMAL) for text, id in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        known[added["id"]] = (added["content"], kind)
    tokens = [known.get(id, (f"[PAD{id}]", gguf.TokenType.UNUSED)) for id in range(config["vocab_size"])]
    texts = [text for text, _ in tokens]
    end = settings["eos_token"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(SPLITTERS[steps])
    writer.add_token_list(texts)
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_eos_token_id(texts.index(end if isinstance(end, str) else end["content"]))
    if config.get("bos_token_id") is not None:
        writer.add_bos_token_id(config["bos_token_id"])
    writer.add_add_bos_token(False)  # a template that wants one writes it
    writer.add_chat_template(template)


def _tensors(files: Files, layers: int) -> dict[str, Tensor]:
    """The weights, by llama.cpp's names for them."""
    if whole := files("model.safetensors"):
        shards = [whole]
    elif index := files("model.safetensors.index.json"):
        shards = [_need(files, n) for n in sorted(set(json.loads(index.read_bytes())["weight_map"].values()))]
    else:
        raise InputError(f"It has no safetensors weights. {USE_GGUF}")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    tensors = {}
    for shard in shards:
        with shard.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(size, 100_000_000)))  # the format's own limit
        for name, entry in header.items():
            if name == "__metadata__" or name.endswith(".inv_freq"):
                continue
            renamed = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if renamed is None or entry["dtype"] not in STORED:
                raise InputError(f"Its tensor {name!r} ({entry['dtype']}) cannot be converted. {USE_GGUF}")
            start = 8 + size + entry["data_offsets"][0]
            tensors[renamed] = Tensor(shard, start, entry["dtype"], tuple(entry["shape"]))
    return tensors


def _write(writer: gguf.GGUFWriter, tensors: dict[str, Tensor], config: dict[str, Any]) -> None:
    large = sum(math.prod(tensor.shape) for tensor in tensors.values()) >= FOUR_BITS_FROM
    kinds = {}
    for name, tensor in tensors.items():
        if len(tensor.shape) == 1 or tensor.shape[-1] % 32:
            kinds[name] = Quant.F32
        else:  # the vocabulary's own weights suffer most from rounding
            kinds[name] = Quant.Q4_0 if large and name.startswith("blk.") else Quant.Q8_0
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kinds[name]))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kinds[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    rotated = dict(zip(("attn_q", "attn_k"), _heads(config), strict=True))
    for name, tensor in tensors.items():
        if heads := rotated.get(name.split(".")[-2]):
            # Transformers rotates each head's two halves against each other; llama.cpp, neighbouring rows.
            whole = next(tensor.slices(tensor.shape[0]))
            paired = whole.reshape(heads, 2, tensor.shape[0] // heads // 2, -1).swapaxes(1, 2)
            slices = iter([paired.reshape(whole.shape)])
        else:
            slices = tensor.slices(SLICE_ROWS)
        writer.write_tensor_data(np.concatenate([gguf.quantize(part, kinds[name]) for part in slices]))
