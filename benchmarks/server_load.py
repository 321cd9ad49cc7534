"""Whether a real BOINC project keeps up with many hosts that each return a unit every five minutes.

Run it from the top of the checkout, on a project that is for trials: python3 -m benchmarks.server_load PROJECT
"""
import argparse
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.large_ledger import START, add_finished_units
from tests.scenarios.hosts import Host
from tests.scenarios.server import Server, wait_until

PERIOD = 300
DAEMONS = ["burro_feed", "burro_collatz_validator", "burro_collatz_assimilator", "burro_audit", "burro_report",
           "transitioner", "feeder"]


def prepare_campaign(server: Server, options: argparse.Namespace) -> str:
    server.stop_daemons()
    keys = {"kind": "range", "start": str(START), "unit_count": options.unit_count, "copies": options.copies,
            "audit_segments": options.audit_segments}
    name = server.add_campaign(count=options.unit_count, **keys)
    server.run("burro-project", "local", name, "--device", "cpu")  # this makes the store
    file = server.root / f"{name}.json"
    file.write_text(json.dumps({**keys, "count": "1e15"}))
    answer = server.run("burro-project", "extend", str(file))
    print(next((line for line in answer.splitlines() if line.startswith("An audit")), "No audits"))
    file.unlink()
    add_finished_units(server.root, name, options.units, options.unit_count)
    server.start_daemons()
    return name


def processor_seconds(server: Server) -> dict[str, float]:
    """Of each daemon and the scripts that it has run, and of the whole machine."""
    ticks = {}
    for daemon in DAEMONS:
        [pid_file] = server.root.glob(f"pid_*/{daemon}.pid")
        fields = Path(f"/proc/{int(pid_file.read_text())}/stat").read_text().rpartition(")")[2].split()
        ticks[daemon] = sum(map(int, fields[11:15]))
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    ticks["the whole machine"] = user + nice + system
    return {name: count / os.sysconf("SC_CLK_TCK") for name, count in ticks.items()}


def get_ready_to_report(host: Host) -> None:
    host.wanted_seconds = 1
    while not host.tasks:
        host.contact()
    host.finish(host.tasks.pop())


def measure(server: Server, name: str, hosts: list[Host], pool: ThreadPoolExecutor) -> None:
    def report_on_time(index: int) -> bool:
        time.sleep(max(0.0, began + PERIOD * index / len(hosts) - time.monotonic()))
        hosts[index].contact()
        return bool(hosts[index].tasks)

    def backlog() -> float:
        return server.number("SELECT COUNT(DISTINCT w.id) FROM workunit w JOIN result r ON r.workunitid = w.id "
                             "WHERE w.assimilate_state < 2 AND w.error_mask = 0 AND (w.need_validate OR "
                             "w.assimilate_state = 1 OR w.transition_time <= UNIX_TIMESTAMP())")

    done_before = server.status(name)["units"]["done"]
    before = processor_seconds(server)
    began = time.monotonic()
    served = sum(pool.map(report_on_time, range(len(hosts))))
    elapsed = time.monotonic() - began
    after = processor_seconds(server)
    wait_until(lambda: backlog() == 0, "the daemons have caught up", seconds=3600)
    lag = time.monotonic() - began - elapsed
    print(f"{len(hosts)} hosts reported in {elapsed:.0f} s, and {served} got a new task at once")
    print(f"{server.status(name)['units']['done'] - done_before} units were done {lag:.0f} s after the last report")
    for daemon, seconds in after.items():
        print(f"{100 * (seconds - before[daemon]) / elapsed:5.1f}% of a core: {daemon}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--hosts", type=int, default=5000)
    parser.add_argument("--units", type=int, default=1_000_000, help="that are in the ledger before")
    parser.add_argument("--unit-count", type=int, default=2560, help="starts in a unit, which has 256 segments")
    parser.add_argument("--copies", type=int, default=2)
    parser.add_argument("--audit-segments", type=int, default=0)
    options = parser.parse_args()
    server = Server(options.project)
    server.require_no_real_work()
    name = prepare_campaign(server, options)
    try:
        hosts = [Host(server, account, cores=1) for account in server.add_accounts("Host", options.hosts)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(get_ready_to_report, hosts))
            measure(server, name, hosts, pool)
    finally:
        server.run("burro-project", "cancel", name)


if __name__ == "__main__":
    main()
