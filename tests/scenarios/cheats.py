"""Hosts that return results of `delay` which pass every check but an audit or a second copy."""
import json
from typing import Any

from tests.scenarios.hosts import Host, Task


def outputs_with(result: dict[str, Any]) -> dict[str, bytes]:
    result["total_delay"] = str(sum(int(segment["total_delay"]) for segment in result["segments"]))
    return {"result.json": (json.dumps(result, indent=1, sort_keys=True) + "\n").encode()}


def delay_of(number: int) -> int:
    steps = 0
    while number != 1:
        number = 3 * number + 1 if number % 2 else number // 2
        steps += 1
    return steps


class Skipper(Host):
    """It guesses the total of one segment in `gap`, and is honest while `gap` is 0."""
    gap = 0

    def compute(self, task: Task) -> dict[str, bytes]:
        outputs = super().compute(task)
        if not self.gap:
            return outputs
        result = json.loads(outputs["result.json"])
        for segment in result["segments"][::self.gap]:
            segment["total_delay"] = str(int(segment["total_delay"]) - 100)
        return outputs_with(result)


class Fabricator(Host):
    """It walks only the first start of each segment. Fabricators agree. A unit's segments must be of one length."""

    def compute(self, task: Task) -> dict[str, bytes]:
        unit = json.loads(self.server.download(task.inputs["unit.json"]))
        length = int(unit["count"]) // unit.get("segments", 256)
        starts = range(int(unit["start"]), int(unit["start"]) + int(unit["count"]), length)
        bests = [{"delay": delay_of(start), "start": str(start)} for start in starts]
        records = [best for i, best in enumerate(bests) if all(delay_of(start) < delay_of(starts[i])
                                                               for start in starts[:i])]
        segments = [{"best": best, "total_delay": str(delay_of(start) * length // 2)}
                    for best, start in zip(bests, starts)]
        return outputs_with({"best": records[-1], "format": 1, "records": records, "segments": segments, "unit": unit,
                             "unresolved": []})
