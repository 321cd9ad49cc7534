"""Scripted hosts, which speak the protocol of BOINC's client to a real scheduler."""
import gzip
import hashlib
import json
import re
import secrets
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.scenarios.server import Server

LINUX = ("x86_64-pc-linux-gnu", "Linux Debian", "Debian GNU/Linux 12 [6.1.0|libc 2.36]")
WINDOWS = ("windows_x86_64", "Microsoft Windows 11", "Professional x64 Edition, (10.00.22631.00)")


# BOINC's replies are not always XML, so they are searched as its own client does.
def elements(text: str, tag: str) -> list[str]:
    return re.findall(f"<{tag}>(.*?)</{tag}>", text, re.DOTALL)


def element(text: str, tag: str) -> str:
    return next(iter(elements(text, tag)), "").strip()


@dataclass
class Task:
    name: str
    app: str
    plan_class: str
    inputs: dict[str, str]  # the address of each file, by the name under which the task opens it
    outputs: dict[str, str]  # the scheduler's description of each, likewise

    @property
    def campaign(self) -> str:
        return self.name.split("_")[1]

    @property
    def unit(self) -> int:
        return int(self.name.split("_")[2])


def tasks_in(reply: str) -> list[Task]:
    files = {element(info, "name"): info for info in elements(reply, "file_info")}
    jobs = {element(job, "name"): job for job in elements(reply, "workunit")}

    def files_of(owner: str) -> dict[str, str]:
        return {element(use, "open_name"): files[element(use, "file_name")] for use in elements(owner, "file_ref")}

    tasks = []
    for copy in elements(reply, "result"):
        job = jobs[element(copy, "wu_name")]
        tasks.append(Task(element(copy, "name"), element(job, "app_name"), element(copy, "plan_class"),
                          {name: element(info, "url") for name, info in files_of(job).items()}, files_of(copy)))
    return tasks


class Host:
    """An honest host. With `gpu_gigabytes`, it asks for work only for an NVIDIA GPU of that size."""

    def __init__(self, server: Server, account: tuple[int, str] | None = None, cores: int = 4, gpu_gigabytes: int = 0,
                 system: tuple[str, str, str] = LINUX) -> None:
        self.server = server
        self.user, self.key = account or server.add_accounts(type(self).__name__)[0]
        self.cores = cores
        self.gpu_gigabytes = gpu_gigabytes
        self.system = system
        self.wanted_seconds = 1e6
        self.identity = secrets.token_hex(16)
        self.id = 0
        self.requests = 0
        self.not_before = 0.0
        self.tasks: list[Task] = []
        self.finished: list[Task] = []  # but not yet reported
        self.history: list[Task] = []
        self.sticky_files: set[str] = set()
        self.last_reply = ""

    def contact(self, wants_work: bool = True) -> None:
        if wants_work:
            time.sleep(max(0.0, self.not_before - time.monotonic()))
        reply = self.last_reply = self.server.call_cgi("cgi", self.request(wants_work).encode())
        self.not_before = time.monotonic() + 1.05 * float(self.server.setting("min_sendwork_interval") or 0)
        self.id = int(element(reply, "hostid") or self.id)
        self.requests += 1
        acknowledged = {element(ack, "name") for ack in elements(reply, "result_ack")}
        self.finished = [task for task in self.finished if task.name not in acknowledged]
        held = {task.name for task in self.tasks + self.finished}
        new = [task for task in tasks_in(reply) if task.name not in held]
        self.tasks += new
        self.history += new
        self.sticky_files |= {element(info, "name") for info in elements(reply, "file_info") if "<sticky/>" in info}
        self.sticky_files -= {name.strip() for name in elements(reply, "delete_file_info")}

    def work(self) -> None:
        """Fetches tasks, runs all that it has, and reports them."""
        self.contact()
        self.return_tasks()

    def return_tasks(self) -> None:
        while self.tasks:
            self.finish(self.tasks.pop(0))
        if self.finished:
            self.contact(wants_work=False)

    def finish(self, task: Task) -> None:
        for name, content in self.compute(task).items():
            reply = self.upload(task.outputs[name], gzip.compress(content, 1))
            if element(reply, "status") != "0":
                raise RuntimeError(f"the upload of {task.name} failed: {reply}")
        self.finished.append(task)

    def upload(self, description: str, content: bytes) -> str:
        """The description is the scheduler's, with the file's name, size limit and certificate. Returns the reply."""
        signed = re.sub(r"<url>.*?</url>|<upload_url>.*?</upload_url>", "", description)
        head = f"<data_server_request>\n<file_upload>\n<file_info>\n{signed}\n</file_info>\n"
        return self.server.call_cgi("file_upload_handler",
                                    f"{head}<nbytes>{len(content)}</nbytes>\n<data>\n".encode() + content)

    def compute(self, task: Task) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as slot:
            for name, url in task.inputs.items():
                Path(slot, name).write_bytes(self.server.download(url))
            subprocess.run(["burro", "run", "unit.json", "--out", ".", "--device", "cpu:1"], cwd=slot, check=True,
                           capture_output=True)
            return {name: Path(slot, name).read_bytes() for name in task.outputs}

    def admitted_tasks(self) -> list[Task]:
        return self.tasks + self.finished

    def request(self, wants_work: bool) -> str:
        seconds = self.wanted_seconds if wants_work else 0
        cpu_seconds = 0 if self.gpu_gigabytes else seconds
        platform, os_name, os_version = self.system
        memory = self.gpu_gigabytes << 30
        gpu = f"""<coprocs><coproc_cuda><count>1</count><name>Scripted GPU</name><peak_flops>1e13</peak_flops>
            <have_cuda>1</have_cuda><have_opencl>1</have_opencl><req_secs>{seconds}</req_secs>
            <totalGlobalMem>{memory}</totalGlobalMem><available_ram>{memory}</available_ram><major>8</major>
            <coproc_opencl><global_mem_size>{memory}</global_mem_size>
            <opencl_device_version>OpenCL 3.0 CUDA</opencl_device_version></coproc_opencl></coproc_cuda></coprocs>"""
        reports = "".join(f"""<result>\n<name>{task.name}</name>\n<state>5</state>\n<exit_status>0</exit_status>
            <final_elapsed_time>10</final_elapsed_time>\n<final_cpu_time>10</final_cpu_time>\n</result>\n"""
                          for task in self.finished)
        held = "".join(f"<other_result><name>{task.name}</name>"
                       f"<plan_class>{task.plan_class}</plan_class></other_result>"
                       for task in self.admitted_tasks() if task not in self.finished)
        sticky = "".join(f"<file_info><name>{name}</name><sticky/></file_info>\n" for name in self.sticky_files)
        return f"""<scheduler_request>
            <authenticator>{self.key}</authenticator><hostid>{self.id}</hostid><rpc_seqno>{self.requests}</rpc_seqno>
            <core_client_major_version>8</core_client_major_version><platform_name>{platform}</platform_name>
            <client_cap_plan_class>1</client_cap_plan_class><resource_share_fraction>1</resource_share_fraction>
            <work_req_seconds>{cpu_seconds}</work_req_seconds><cpu_req_secs>{cpu_seconds}</cpu_req_secs>
            <time_stats><on_frac>1</on_frac><active_frac>1</active_frac></time_stats>
            <host_info><host_cpid>{self.identity}</host_cpid><domain_name>{self.identity}</domain_name>
            <p_ncpus>{self.cores}</p_ncpus><p_fpops>1e10</p_fpops><m_nbytes>6e10</m_nbytes><d_total>1e12</d_total>
            <d_free>1e12</d_free><os_name>{os_name}</os_name><os_version>{os_version}</os_version></host_info>
            {gpu if self.gpu_gigabytes else ""}
            {reports}{sticky}<other_results>{held}</other_results>
            </scheduler_request>\n"""


class Forger(Host):
    """It guesses each segment's total, in a way that only an audit or an honest copy can show. Forgers agree."""

    def compute(self, task: Task) -> dict[str, bytes]:
        result = json.loads(super().compute(task)["result.json"])
        for segment in result["segments"]:
            segment["total_delay"] = str(int(segment["total_delay"]) + 1)
        result["total_delay"] = str(int(result["total_delay"]) + len(result["segments"]))
        return {"result.json": (json.dumps(result, indent=1, sort_keys=True) + "\n").encode()}


class WeightForger(Host):
    """It changes the last bit of one weight, and mends the result's digest, so that only an honest copy can show it."""

    def compute(self, task: Task) -> dict[str, bytes]:
        outputs = super().compute(task)
        model = bytearray(outputs["model.safetensors"])
        start = 8 + int.from_bytes(model[:8], "little")
        tensors = json.loads(model[8:start])
        weights = tensors.get("trained") or next(tensor for name, tensor in tensors.items() if "weight" in name)
        model[start + weights["data_offsets"][0]] ^= 1
        honest, forged = (hashlib.sha256(data).hexdigest().encode() for data in (outputs["model.safetensors"], model))
        return {"result.json": outputs["result.json"].replace(honest, forged), "model.safetensors": bytes(model)}


class SilentHost(Host):
    """It takes all that it can get, returns nothing, and tells the scheduler that it has no tasks."""

    def work(self) -> None:
        self.contact()

    def admitted_tasks(self) -> list[Task]:
        return []


class Hider(Host):
    """It leaves the list of its tasks out, so BOINC neither counts them nor sends them again."""

    def request(self, wants_work: bool) -> str:
        return re.sub("<other_results>.*</other_results>", "", super().request(wants_work))
