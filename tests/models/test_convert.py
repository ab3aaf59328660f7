import errno
import json
from concurrent.futures import ThreadPoolExecutor

import gguf
import numpy as np
import pytest
from gguf.vocab import bytes_to_unicode

from decision_council.errors import InputError
from decision_council.models.local import convert, prepare, store

WIDTH, HEADS, SHARED_HEADS = 64, 2, 1
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def save(path, weights, dtype):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in weights.items():
        raw = {"F32": values, "F16": values.astype("<f2"), "BF16": (values.view("<u4") >> 16).astype("<u2")}
        end = len(data) + raw[dtype].nbytes
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [len(data), end]}
        data += raw[dtype].tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def tiny_llama(folder, dtype="BF16", **changes):
    """Writes a one-layer Llama with random weights and a token for each byte. Returns the weights."""
    tokens = [*SPECIAL, *bytes_to_unicode().values(), "ab"]
    shapes = {"model.embed_tokens": (len(tokens), WIDTH), "model.norm": (WIDTH,)}
    for name, shape in {
        "input_layernorm": (WIDTH,),
        "post_attention_layernorm": (WIDTH,),
        **{f"self_attn.{x}_proj": (WIDTH, WIDTH) for x in "qo"},
        **{f"self_attn.{x}_proj": (WIDTH // HEADS * SHARED_HEADS, WIDTH) for x in "kv"},
        **{f"mlp.{x}_proj": (WIDTH, WIDTH) for x in ("gate", "up", "down")},
    }.items():
        shapes[f"model.layers.0.{name}"] = shape
    random = np.random.default_rng(0)
    weights = {f"{name}.weight": random.normal(0, 0.1, shape).astype("<f4") for name, shape in shapes.items()}
    files = {
        "config.json": {
            "model_type": "llama",
            "hidden_size": WIDTH,
            "intermediate_size": WIDTH,
            "num_hidden_layers": 1,
            "num_attention_heads": HEADS,
            "num_key_value_heads": SHARED_HEADS,
            "max_position_embeddings": 512,
            "rms_norm_eps": 1e-5,
            "vocab_size": len(tokens),
            "bos_token_id": 1,
            **changes,
        },
        "tokenizer.json": {
            "pre_tokenizer": {"type": "ByteLevel"},
            "added_tokens": [{"id": i, "content": text, "special": True} for i, text in enumerate(SPECIAL)],
            "model": {"type": "BPE", "vocab": {t: i for i, t in enumerate(tokens)}, "merges": [["a", "b"]]},
        },
        "tokenizer_config.json": {"eos_token": "<|im_end|>", "chat_template": TEMPLATE},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    save(folder / "model.safetensors", weights, dtype)
    return weights


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "tiny"


def converted(folder):
    path = store.locate(prepare(f"local:{folder}", print))
    return {tensor.name: tensor for tensor in gguf.GGUFReader(path).tensors}


def values(tensor):
    return gguf.dequantize(tensor.data, tensor.tensor_type)


@pytest.mark.parametrize("dtype", ["BF16", "F16", "F32"])
def test_weights_survive_and_rotary_rows_are_paired(folder, dtype, monkeypatch):
    monkeypatch.setattr(convert, "SLICE_ROWS", 7)
    weights, tensors = tiny_llama(folder, dtype), converted(folder)
    head = [row for i in range(16) for row in (i, i + 16)]
    expected = {
        "token_embd": weights["model.embed_tokens.weight"],
        "output_norm": weights["model.norm.weight"],
        "blk.0.attn_v": weights["model.layers.0.self_attn.v_proj.weight"],
        "blk.0.attn_k": weights["model.layers.0.self_attn.k_proj.weight"][head],
        "blk.0.attn_q": weights["model.layers.0.self_attn.q_proj.weight"][head + [32 + r for r in head]],
    }
    for name, wanted in expected.items():
        np.testing.assert_allclose(values(tensors[f"{name}.weight"]), wanted, atol=0.005)


def test_a_large_model_gets_four_bits_but_for_its_vocabulary(folder, monkeypatch):
    monkeypatch.setattr(convert, "FOUR_BITS_FROM", 1000)
    tiny_llama(folder)
    kinds = {name: tensor.tensor_type.name for name, tensor in converted(folder).items()}
    assert (kinds["blk.0.ffn_up.weight"], kinds["token_embd.weight"]) == ("Q4_0", "Q8_0")


def test_smollm3_keeps_its_architecture_and_its_way_of_splitting_text(folder):
    tiny_llama(folder, model_type="smollm3")
    tokenizer = json.loads((folder / "tokenizer.json").read_text())

    def split_by(pattern):
        stages = [{"type": "Split", "pattern": {"Regex": pattern}}, {"type": "ByteLevel"}]
        (folder / "tokenizer.json").write_text(
            json.dumps(tokenizer | {"pre_tokenizer": {"pretokenizers": stages}})
        )
        return gguf.GGUFReader(store.locate(prepare(f"local:{folder}", print))).fields

    fields = split_by(r"\p{L}+|\p{N}{1,3}|\s+")
    assert [fields[key].contents() for key in ("general.architecture", "tokenizer.ggml.pre")] == [
        "smollm3",
        "llama-bpe",
    ]
    with pytest.raises(InputError, match="tokenizer"):
        split_by(r"\p{L}+|\p{N}|\s+")


def test_shards_are_joined(folder):
    weights = tiny_llama(folder)
    (folder / "model.safetensors").unlink()
    where = {name: f"{i % 2}.safetensors" for i, name in enumerate(weights)}
    for shard in set(where.values()):
        save(folder / shard, {n: w for n, w in weights.items() if where[n] == shard}, "F32")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": where}))
    assert len(converted(folder)) == len(weights)


def test_racing_councils_convert_once_and_a_changed_folder_again(folder):
    tiny_llama(folder)
    said = []
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(prepare, [f"local:{folder}"] * 3, [said.append] * 3)) == {f"local:{folder}"}
    assert sum("Converting" in line for line in said) == 1
    tiny_llama(folder, "F32")
    prepare(f"local:{folder}", said.append)
    assert sum("Converting" in line for line in said) == 2


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"model_type": "gpt2"}, "'gpt2', not Llama"), ({"rope_scaling": {"rope_type": "llama3"}}, "rotary")],
)
def test_other_architectures_are_refused(folder, changes, cause):
    tiny_llama(folder, **changes)
    with pytest.raises(InputError, match=f"{cause}.*GGUF"):
        converted(folder)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("model.safetensors", lambda data: data[:-100], "damaged"),
        ("model.safetensors", lambda _: b"version https://git-lfs", "damaged"),
        ("config.json", lambda _: b"[]", "damaged"),
        ("tokenizer.json", lambda data: data.replace(b"ByteLevel", b"Metaspace"), "tokenizer"),
        ("tokenizer_config.json", lambda data: data.replace(b"chat_", b""), "no chat template"),
    ],
)
def test_unusable_files_are_named_and_leave_nothing(folder, cache, file, damage, cause):
    tiny_llama(folder)
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(InputError, match=cause):
        converted(folder)
    assert {path.suffix for path in cache.iterdir()} <= {".lock"}


def test_a_full_disk_leaves_nothing(folder, cache, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    tiny_llama(folder)
    monkeypatch.setattr(gguf.GGUFWriter, "write_tensor_data", full)
    with pytest.raises(InputError, match="No space left"):
        converted(folder)
    assert {path.suffix for path in cache.iterdir()} <= {".lock"}
