"""Puts Burro's programs into the wheel: those of the archive that BURRO_ARCHIVE names, or else a new build's."""
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent


def install_programs(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if archive := os.environ.get("BURRO_ARCHIVE"):
        with tempfile.TemporaryDirectory() as unpacked:
            shutil.unpack_archive(archive, unpacked)
            shutil.copytree(next(Path(unpacked).iterdir()), folder)
        return
    build = ROOT / "build" / "wheel"
    for words in (["-S", ROOT, "-B", build, "-G", "Ninja", "-DBURRO_TESTS=OFF"],
                  ["--build", build, "--target", "burro-project", "--parallel", os.cpu_count() or 1],
                  ["--install", build, "--strip", "--prefix", folder]):
        subprocess.run(["cmake", *map(str, words)], check=True)


class WithPrograms(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        install_programs(Path(self.build_lib, "burro", "carried").resolve())


# The wheel is for one platform, but for every Python.
platform = os.environ.get("BURRO_WHEEL_PLATFORM") or sysconfig.get_platform()
version = re.findall(r"project\(\w+ VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text(encoding="utf-8"))[0]
setup(version=version, cmdclass={"build_py": WithPrograms},
      options={"build": {"build_base": "build/python"}, "bdist_wheel": {"plat_name": platform}})
