"""ONNX's checker takes each exported file, and ONNX Runtime computes from it what `predict` does."""
import random
import re
import subprocess

import numpy
import onnx
import onnxruntime
import pandas
import pytest

import burro

RANDOM = numpy.random.default_rng(0)
SETTINGS = {"optimizer": {"name": "adam", "rate": 0.01}, "batch": 8, "device": "cpu"}


def outputs(run, inputs):
    run.export(onnx="model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    session = onnxruntime.InferenceSession("model.onnx")
    feed = inputs if isinstance(inputs, dict) else {session.get_inputs()[0].name: inputs}
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, feed)))


def expect_agreement(net, x, y, **keys):
    run = burro.train(net, x, y, **SETTINGS, **keys)
    theirs = outputs(run, x[:5].astype(numpy.float32) if "scale" in keys else x[:5])
    ours = run.predict_proba(x[:5], as_is=True)
    got = theirs.get("probabilities", theirs.get("outputs"))
    assert got.shape == ours.shape
    numpy.testing.assert_allclose(got, ours, rtol=1e-3, atol=2e-5 * abs(ours).max())
    return run, theirs


def images(*shape):
    return RANDOM.normal(size=(24, *shape)).astype(numpy.float32)


def labels(*shape):
    return RANDOM.integers(3, size=(24, *shape))


def test_each_layer():
    """The parser's complaint lists an example of each."""
    with open("unit.json", "w") as file:
        file.write('{"kind": "train", "data": {"x": "x"}, "net": "qqqqqqqq"}')
    complaint = subprocess.run(["burro", "show", "unit.json"], capture_output=True, text=True).stderr
    examples = re.split(r", | and | or ", complaint.strip().partition("the choices are ")[2])
    assert len(examples) > 30
    for example in examples:
        if example.startswith("embed"):
            expect_agreement(f"{example}-3n", labels(5, 4), labels())
        else:
            expect_agreement(f"{'4c2-' * (example != 'spectrum')}{example}-3n", images(2, 26, 27), labels())


def chain(choose, depth=2):
    """It keeps four channels, and an even height and width."""
    layers = ["4c1", "4c3z{dilation=2}", "4c3z{groups=2}", "4c1x3{causal}", "bn", "ln{nobias,eps=0.01}", "rms", "gn2",
              "gelu{tanh}", "silu", "lrelu0.3", "prelu", "relu6", "pos", "attn2{rope,kv=1,qknorm}",
              "attn1{causal,nobias}",
              "mp2-up2", "ap3{stride=1,pad=1}", "4c3z{stride=2}-4ct4{stride=2,pad=1}"]
    joins = ["res({})", "add({}||{})", "mul({}|{}-sigmoid)", "mul({}-gap-tanh|{})", "cat({}|{})-4c1"]
    return "-".join(choose.choice(joins).format(chain(choose, depth - 1), chain(choose, depth - 1))
                    if depth and choose.random() < 0.5 else choose.choice(layers) for _ in range(choose.randint(1, 3)))


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs(seed):
    expect_agreement(f"4c1-{chain(random.Random(seed))}-3n", images(3, 6, 8), labels())


@pytest.mark.parametrize("net, x, y, keys", [
    ("3c3z", images(2, 6, 7), labels(6, 7), {}),
    ("3c1x3z", images(2, 1, 7), labels(7), {}),
    ("1n", images(5), labels() % 2, {"loss": "bce"}),
    ("4n", images(5), labels(4) % 2, {"loss": "bce"}),
    ("2n", images(5) * 50 + 9, images(2) * 7 + 3, {"loss": "huber", "standardize": True, "y_standardize": True}),
    ("2n", images(1, 4, 6), images(2), {"loss": "l1", "standardize": "rows", "y_scale": 0.5}),
    ("2n", images(1, 4, 6), images(2), {"loss": "l2", "standardize": "columns"}),
    ("noise-1c3z", RANDOM.integers(256, size=(24, 1, 8, 8), dtype=numpy.uint8), None, {"loss": "mix"}),
    ("1c3z", abs(images(1, 8, 8)) / 4, None, {"loss": "ms_ssim"}),
    ("4c3-3n", RANDOM.integers(256, size=(24, 8, 9, 3), dtype=numpy.uint8), labels(),
     {"layout": "hwc", "standardize": True}),
    ("3n", RANDOM.integers(256, size=(24, 5), dtype=numpy.uint8), labels(), {"scale": 0.01}),
    ("spectrum-bn-3n", images(30), labels(), {})])
def test_each_loss_and_preparation(net, x, y, keys):
    expect_agreement(net, x, y, **keys)


def test_a_language_model_takes_any_length():
    tokens = RANDOM.integers(50, size=(24, 20))
    run, whole = expect_agreement("embed8{tokens=50}-pos-res(rms-attn2{causal,rope})-50c1{tied}", tokens,
                                  RANDOM.integers(50, size=(24, 20)))
    numpy.testing.assert_allclose(outputs(run, tokens[:2, :7])["logits"], whole["logits"][:2, :, :7], atol=1e-5)


def test_a_table_takes_its_columns_by_name(frame):
    frame["label"] = 1.7e9 + RANDOM.random(len(frame)) * 100  # it is rebased, and has the name of an output
    run = burro.train("8n-tanh-3n", frame, "kind", **SETTINGS)
    feed = {name: frame[name].to_numpy(float, na_value=numpy.nan)
            for name in ["size", "narrow", "count", "flag", "2", "label"]}
    feed.update({name: frame[name].astype(object).fillna("").astype(str).to_numpy(object)
                 for name in ["region", "code"]})
    feed["when"] = (frame["when"] - pandas.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    theirs = outputs(run, feed)
    numpy.testing.assert_allclose(theirs["probabilities"], run.predict_proba(frame), atol=1e-5)
    assert list(theirs["label_"]) == list(run.predict(frame))
