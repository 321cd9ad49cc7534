import json
import shutil
import subprocess
from pathlib import Path

import numpy
import pytest
import torch
import transformers

import burro

LICENCE = Path("/usr/share/common-licenses/GPL-3")
TOKENS = numpy.random.default_rng(0).integers(90, size=(3, 24))


def llama(tokens, attention="", gated="64c1{nobias}-silu|64c1{nobias}", last="tied"):
    return (f"embed32{{tokens={tokens}}}-2*(res(rms-attn4{{causal,rope,nobias{attention}}})"
            f"-res(rms-mul({gated})-32c1{{nobias}}))-rms-{tokens}c1{{{last}}}")


def logits_of(folder):
    with torch.no_grad():
        return transformers.AutoModelForCausalLM.from_pretrained(folder)(torch.tensor(TOKENS)).logits.numpy()


def save_random_model(kind, folder="theirs", **settings):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(kind, **{
        "vocab_size": 90, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
        "intermediate_size": 48, "head_dim": 8, "max_position_embeddings": 24, "pad_token_id": None, **settings}))
    for parameter in model.parameters():
        parameter.data.normal_(std=0.3)
    model.save_pretrained(folder, max_shard_size="40KB" if kind != "mistral" else "1GB")


@pytest.mark.parametrize("kind, settings", [
    ("llama", {"rms_norm_eps": 1e-5, "rope_theta": 500000.0}), ("llama", {"attention_bias": True, "mlp_bias": True}),
    ("mistral", {"sliding_window": None}), ("qwen2", {"tie_word_embeddings": True}), ("qwen3", {"rms_norm_eps": 1e-3})])
def test_in_and_out_again_the_logits_are_unchanged(kind, settings):
    save_random_model(kind, **settings)
    theirs = logits_of("theirs")
    numpy.testing.assert_allclose(burro.load("theirs", "cpu").predict(TOKENS, logits=True).swapaxes(1, 2), theirs,
                                  atol=2e-4)
    Path("tokens").mkdir()
    numpy.save("tokens/all.npy", numpy.tile(TOKENS.ravel(), 50))
    subprocess.run(["burro", "import", "theirs"], check=True)
    unit = json.loads(Path("theirs-data/unit.json").read_text())
    unit.update(steps=1, schedule="constant", optimizer={"name": "sgd", "rate": 0})
    Path("theirs-data/unit.json").write_text(json.dumps(unit))
    subprocess.run(["burro", "run", "theirs-data/unit.json", "--out", "run", "--device", "cpu"], check=True)
    subprocess.run(["burro", "export", "run", "--hf", "back"], check=True)
    assert numpy.array_equal(logits_of("back"), theirs)


@pytest.mark.parametrize("changes, named", [
    ({"rope_scaling": {"rope_type": "llama3", "factor": 8}}, "rope_scaling"), ({"head_dim": 16}, "head_dim"),
    ({"hidden_act": "gelu"}, "hidden_act"), ({"model_type": "gpt2"}, "model_type"), ({"vocab_size": -1}, "config.json"),
    ({"model_type": "mistral", "sliding_window": 8}, "sliding_window"),
    ({"num_hidden_layers": 3}, "layers.2.* is missing"),
    ({"num_hidden_layers": 1}, "belongs to no layer"), ({"intermediate_size": 40},
                                                        r"gate_proj.weight has the shape \(48")])
def test_a_setting_that_burro_lacks_is_refused_by_name(changes, named):
    save_random_model("llama")
    config = Path("theirs/config.json")
    config.write_text(json.dumps({**json.loads(config.read_text()), **changes}))
    with pytest.raises(burro.InputError, match=named):
        burro.load("theirs").export(hf="back")


@pytest.mark.parametrize("net, named", [
    ("embed8-pos-256c1", "layer 2, pos1"), (llama(256).replace("silu", "gelu"), "gelu1 .* has silu"),
    (llama(256).replace("rope,", ""), "attn1"), (llama(256, last="linear"), "conv7")])
def test_another_net_is_refused_at_its_first_other_layer(net, named):
    run = burro.train(net, text=LICENCE, context=8, steps=1, device="cpu")
    with pytest.raises(burro.InputError, match=named):
        run.export(hf="folder")
    assert not Path("folder").exists()


def expect_the_same_text(run, folder):
    run.export(hf=folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer("The licence é", return_tensors="pt", return_token_type_ids=False)
    tokens = transformers.AutoModelForCausalLM.from_pretrained(folder).generate(**prompt, max_new_tokens=12,
                                                                                do_sample=False)
    assert tokenizer.decode(tokens[0]) == "The licence é" + run.generate("The licence é", 12, temperature=0)


def test_a_text_is_tokenized_trained_on_and_sampled_from():
    corpus = burro.tokenize([LICENCE], 400)
    assert corpus.vocabulary == 400 and corpus.count < LICENCE.stat().st_size / 1.5
    settings = {"context": 32, "batch": 8, "optimizer": {"name": "muon", "rate": 0.01}, "device": "cpu"}
    net = llama(400, ",kv=2,qknorm", "64c1{nobias}|64c1{nobias}-silu")
    run = burro.train(net, tokens=corpus, steps=100, **settings)
    again = burro.tokenize(LICENCE.read_text(), "tokens", out="again")
    assert again.count == corpus.count
    (again.folder / "tokenizer.json").unlink()
    shutil.rmtree("tokens")
    expect_the_same_text(run, "first")
    expect_the_same_text(burro.train(net, tokens=again, steps=2, init="first", **settings), "second")
    assert " " not in run.generate("The", 50, stop=" ")
    with pytest.raises(burro.InputError, match="there already"):
        run.export(hf="first")


def test_a_model_of_bytes_gets_a_tokenizer():
    expect_the_same_text(burro.train(llama(256), text=LICENCE, context=32, batch=8, steps=100, device="cpu",
                                     optimizer={"name": "muon", "rate": 0.01}), "folder")
