"""Fills a range with finished units that nobody has computed. As a program, it measures the export of such a range.

Run it from the top of the checkout, with burro-project in the PATH: python3 -m benchmarks.large_ledger [UNITS]
"""
import contextlib
import json
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

START = 2**71


def checksum(*values: object) -> int:
    return zlib.crc32("".join(f"{value}\0" for value in values).encode())


def insert_like_first(ledger: sqlite3.Connection, table: str, condition: str, source: str, **changes: str) -> None:
    """Adds a row for each of `source`. It is the table's first with that condition, but for `changes`, in SQL."""
    names = [column[0] for column in ledger.execute(f"SELECT * FROM {table} LIMIT 0").description]
    values = ", ".join(changes.get(name, f"first.{name}") for name in names if name != "checksum")
    check = f", checksum({values})" if "checksum" in names else ""
    ledger.execute(f"REPLACE INTO {table} SELECT {values}{check} "
                   f"FROM (SELECT * FROM {table} WHERE {condition} LIMIT 1) first, {source}")


def add_finished_units(root: Path, name: str, count: int, unit_count: int) -> None:
    """The range begins at START, and its first unit is done. The others get its summary, and an empty result."""
    with contextlib.closing(sqlite3.connect(root / "campaigns/campaigns.sqlite")) as ledger:
        ledger.execute("ATTACH ? AS store", [str(root / "campaigns" / name / "results.sqlite")])
        ledger.create_function("checksum", -1, checksum)
        [(campaign, progress)] = ledger.execute("SELECT id, progress FROM campaigns WHERE name = ?", [name])
        ledger.execute("CREATE TEMP TABLE made(number, label, digest DEFAULT (lower(hex(randomblob(32)))))")
        ledger.executemany("INSERT INTO made(number, label) VALUES(?, ?)", (
            (i + 1, json.dumps({"start": str(START + i * unit_count), "stop": str(START + (i + 1) * unit_count)}))
            for i in range(1, count)))
        insert_like_first(ledger, "units", f"campaign = {campaign}", "made", number="made.number", label="made.label",
                          digest="made.digest", finished="1", turnaround="300")
        by_digest = "(SELECT digest FROM made ORDER BY digest) made"
        insert_like_first(ledger, "store.results", "true", by_digest, unit="made.digest")
        insert_like_first(ledger, "store.outputs", "true", by_digest, unit="made.digest", size="0",
                          bytes=f"x'{zlib.compress(b'').hex()}'")
        for table, values, source in [("volunteers", "0, 'nobody', 1, 1, 0, 0, 0, 0, 0", ""),
                                      ("contributions", f"{campaign}, number, 0, 0, 0, 1, 1", "FROM made")]:
            ledger.execute(f"REPLACE INTO {table} SELECT {values}, checksum({values}) {source}")
        end = str(START + count * unit_count)
        merged = json.dumps({**json.loads(progress), "cursor": end, "frontier": end, "merged": count})
        insert_like_first(ledger, "campaigns", f"id = {campaign}", "(SELECT 1)", progress=f"'{merged}'")
        ledger.commit()


def main() -> None:
    units, unit_count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000, 2560
    with tempfile.TemporaryDirectory() as folder:
        def run(*words: str) -> None:
            subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        keys = {"kind": "range", "start": str(START), "unit_count": unit_count}
        Path(folder, "range.json").write_text(json.dumps({**keys, "count": unit_count}))
        run("burro-project", "local", "range.json", "--device", "host")
        Path(folder, "range.json").write_text(json.dumps({**keys, "count": units * unit_count}))
        run("burro-project", "extend", "range.json")
        add_finished_units(Path(folder), "range", units, unit_count)
        began = time.monotonic()
        run("burro-project", "export", "range", "--out", "export")
        size = sum(file.stat().st_size for file in Path(folder, "export").iterdir())
        # This is the peak of the largest child, and counts what it was forked with.
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
        print(f"{units} units made {size / 1e6:.0f} MB of files in {time.monotonic() - began:.0f} s, "
              f"with at most {peak / 1e6:.0f} MB of memory")


if __name__ == "__main__":
    main()
