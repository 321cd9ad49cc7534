"""The package's tests run in an empty folder, against the programs on the path."""
import numpy
import pandas
import pytest


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def frame():
    """Each kind of column, with gaps, and with words that a CSV file would lose."""
    random = numpy.random.default_rng(0)
    rows = 240
    size = random.normal(size=rows)
    table = pandas.DataFrame({
        "size": numpy.where(random.random(rows) < 0.1, numpy.nan, size),
        "narrow": random.random(rows, numpy.float32),
        "count": pandas.array(random.choice([3, 5, 8, None], rows), dtype="Int64"),
        "flag": random.random(rows) < 0.5,
        "region": random.choice(["NA", "EU", " EU", "null", 'a "b", c', None], rows),
        "code": pandas.Categorical(random.choice([10, 20, 30], rows)),
        "when": pandas.Timestamp("2020-01-01", tz="Europe/Paris") + pandas.to_timedelta(
            random.integers(10 ** 8, size=rows), unit="s"),
        "2": random.normal(size=rows),
        "kind": numpy.where(size > 0.5, "big", numpy.where(size < -0.5, "NA", "middle"))})
    table.loc[::17, "when"] = pandas.NaT
    return table
