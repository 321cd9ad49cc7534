import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy
import pandas
import pytest
import torch

import burro
import burro.frames
from burro.data import DATA_KEYS

ROOT = Path(__file__).parents[2]
QUICK = {"optimizer": {"name": "adam", "rate": 0.02}, "epochs": 20, "batch": 32, "device": "cpu"}


def blobs(count=200):
    random = numpy.random.default_rng(1)
    y = random.integers(3, size=count)
    return (random.normal(size=(count, 4)) + 4 * numpy.eye(4)[y]).astype(numpy.float32), y


def test_arrays_tensors_and_paths_give_the_bytes_of_the_command():
    x, y = blobs()
    numpy.save("x.npy", x)
    numpy.save("y.npy", y)
    keys = {key: value for key, value in QUICK.items() if key != "device"}
    Path("unit.json").write_text(json.dumps({"kind": "train", "net": "3n", "data": {"x": "x.npy", "y": "y.npy"},
                                             **keys}))
    subprocess.run(["burro", "run", "unit.json", "--device", "cpu"], check=True, capture_output=True)
    for given in (x, y), (torch.tensor(x), torch.tensor(y)), (x.tolist(), y.tolist()), ("x.npy", Path("y.npy")):
        run = burro.train("3n", *given, **QUICK)
        assert (run.folder / "result.json").read_bytes() == Path("unit/result.json").read_bytes()
    assert (run.predict(x) == y).mean() > 0.95
    assert [row["epoch"] for row in run.history] == list(range(1, 21))


def test_a_frame_keeps_its_types(frame):
    run = burro.train("16n-relu-3n", frame, "kind", **QUICK)
    inputs = {column["heading"]: column for column in json.loads((run.folder / "columns.json").read_text())["inputs"]}
    assert list(inputs) == list(frame.columns[:-1])
    assert inputs["region"]["categories"] == ["", " EU", "EU", "NA", 'a "b", c', "null"]
    assert inputs["code"]["categories"] == ["10", "20", "30"]
    assert [name for name in inputs if inputs[name].get("flag")] == ["size", "count", "when"]
    assert inputs["when"]["dates"]["middle"] == sorted(frame["when"].dropna())[frame["when"].count() // 2].timestamp()
    assert run.result["unit"]["data"]["standardize"]
    assert (burro.load(run.folder).predict(frame[frame.columns[::-1]]) == frame["kind"]).mean() > 0.9
    frame.astype({"code": str}).to_parquet("frame.parquet")
    assert burro.train("16n-relu-3n", pandas.read_parquet("frame.parquet"), "kind", **QUICK).result == run.result


def test_long_columns_of_floats_are_spelled_exactly():
    values = numpy.append(numpy.random.default_rng(3).normal(size=1000), [0, -0.0, 5e-324, -1e308, numpy.nan])
    burro.frames.write(pandas.DataFrame({"a": values, "word": 'x"', "b": -values}), Path("x.csv"))
    table = pandas.read_csv("x.csv", dtype=str).fillna("nan")
    assert numpy.array_equal(table[["a", "b"]].map(float.fromhex), numpy.c_[values, -values], equal_nan=True)
    assert set(table["word"]) == {'x"'}


@pytest.mark.parametrize("rows", [500, 2000])
def test_a_frames_numbers_keep_every_bit(rows):
    x = numpy.random.default_rng(2).normal(size=(rows, 3)) * [1e-3, 1, 300]
    x[1] = 0
    y = blobs(rows)[1]
    for array in x, x.astype(numpy.float32):
        results = [burro.train("3n", given, y, standardize=False, device="cpu").result
                   for given in (array, pandas.DataFrame(array))]
        assert results[0] == results[1]


@pytest.mark.parametrize("labels", [[False, True], ["1", "2"], pandas.Categorical([7, -1]), [0, 1]])
def test_labels_come_back_as_they_were(labels):
    x, y = blobs()
    given = pandas.Series(labels)[numpy.minimum(y, 1)]
    guesses = burro.train("2n", pandas.DataFrame(x), given, **QUICK).predict(pandas.DataFrame(x))
    assert numpy.mean([guess == label for guess, label in zip(guesses.tolist(), given)]) > 0.95


def test_a_test_frame_and_several_targets(frame):
    table = frame.drop(columns="kind")
    run = burro.train("16n-relu-2n", table[:200], ["narrow", "2"], test_x=table[200:], loss="l2", **QUICK)
    assert "test_loss" in run.history[-1] and run.predict(table).shape == (240, 2)


def test_errors_have_the_programs_message(frame):
    with pytest.raises(burro.InputError, match="unknown layer"):
        burro.train("16n-rellu-3n", frame, "kind")
    with pytest.raises(ValueError, match='did you mean "epochs"'):
        burro.train("3n", frame, "kind", epoch=3)
    with pytest.raises(burro.InputError, match="no column 'kinds'"):
        burro.train("3n", frame, "kinds")
    with pytest.warns(burro.BurroWarning, match="diverged"):
        burro.train("64n-64n-1n", *blobs(), loss="l2", optimizer={"name": "sgd", "rate": 1000}, epochs=20, device="cpu")
    run = burro.train("3n", *blobs(), **QUICK)
    with pytest.raises(burro.InputError, match="takes samples of"):
        run.predict(numpy.zeros((2, 5)))
    assert run.predict(blobs()[0]).shape == (200,)


def test_later_predictions_load_nothing():
    x, y = blobs()
    run = burro.train("3n", x, y, **QUICK)
    first = run.predict_proba(x)
    (run.folder / "model.safetensors").unlink()
    assert (run.predict_proba(x[:7]) == first[:7]).all()
    assert run.predict(x, logits=True).shape == (200, 3)
    run.close()
    with pytest.raises(burro.InputError, match="no model"):
        run.predict(x)


def test_an_interrupt_saves_and_the_same_call_resumes():
    script = """if True:
        import burro, numpy
        x = numpy.random.default_rng(0).random((4000, 50), numpy.float32)
        print(burro.train("256n-relu-256n-relu-2n", x, x[:, 0] > 0.5, epochs=100, device="cpu:1",
                          progress=True).result["model"])
    """
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as child:
        assert b"%" in child.stderr.read(40)
        child.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in child.stderr.read()
    folder, = Path("burro-runs").iterdir()
    assert (folder / "checkpoint").exists() and not (folder / "result.json").exists()
    resumed = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout
    assert os.listdir("burro-runs") == [folder.name]
    whole = subprocess.run([sys.executable, "-c", script.replace("epochs=", "out='other', epochs=")],
                           capture_output=True)
    assert resumed == whole.stdout


def test_a_changed_file_gets_a_new_run():
    x, y = blobs()
    numpy.save("x.npy", x)
    first = burro.train("3n", "x.npy", y, device="cpu")
    numpy.save("x.npy", x.astype(float) + 1)
    assert burro.train("3n", "x.npy", y, device="cpu").result != first.result


def test_a_run_shows_its_curves():
    assert "&lt;svg" in burro.train("3n", *blobs(), **QUICK)._repr_html_()


def test_a_search_gives_integers():
    result = burro.search("delay", start=1, count=10 ** 6, device="cpu")
    assert result["best"] == {"start": 837799, "delay": 524}
    assert burro.search("glide", start=2 ** 71, count=10 ** 6, device="cpu")["unit"]["start"] == 2 ** 71


def test_a_sweep_gives_its_leaderboard(frame):
    for _ in range(2):
        board = burro.sweep("16n-relu-3n", frame, "kind", grid={"optimizer.rate": [1e-5, 0.02]}, **QUICK)
        assert list(board["optimizer.rate"]) == [0.02, 1e-5]
    assert set(burro.load(board.attrs["winner"], "cpu").predict(frame)) == set(frame["kind"])


def test_the_keys_of_data_are_those_of_the_schema():
    def objects(node):
        yield node
        for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else []:
            yield from objects(child)
    schema = json.loads((ROOT / "schemas/unit.schema.json").read_text())
    keys, = (set(node) for node in objects(schema) if isinstance(node, dict) and "holdout_by" in node and "x" in node)
    assert keys == DATA_KEYS


def test_the_examples_of_the_documents_run():
    for page in "README.md", "docs/python.md":
        names = {}
        for block in (ROOT / page).read_text().split("```python\n")[1:]:
            exec(block.partition("```")[0].replace("workunits/", f"{ROOT}/workunits/"), names)
        assert names["run"].history
