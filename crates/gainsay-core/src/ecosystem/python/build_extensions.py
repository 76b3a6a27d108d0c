#!/usr/bin/env python
"""Builds the compiled modules of the project in this folder, and puts them beside its sources.

It installs nothing. Installers build in an environment that they then throw away, so the project's
own often has no setuptools. A plain `setup.py` is then read with a stand-in for it.
"""

from __future__ import annotations

import importlib
import importlib.metadata
import os
import re
import runpy
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import types
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# It lists the modules that were built, and its time is that of their build.
RECORD = Path("build/gainsay-modules")
LAYOUTS = ["src", "lib", "python", "."]
SETUPTOOLS_ERRORS = ["CCompilerError", "CompileError", "ExecError", "LinkError", "PlatformError"]


def project_files() -> Iterator[Path]:
    for folder, folders, names in os.walk("."):
        others = ("build", "node_modules", "target", "__pycache__")
        folders[:] = [name for name in folders if name[0] != "." and name not in others]
        paths = (Path(folder, name) for name in names)
        yield from (path for path in paths if not path.is_symlink())


def is_up_to_date(modules: list[Path]) -> bool:
    compiled = {"setup", "build", *(module.name.split(".")[0] for module in modules)}
    sources = (path for path in project_files() if path.suffix != ".py" or path.stem in compiled)
    built = RECORD.stat().st_mtime_ns
    return all(path.stat().st_mtime_ns <= built for path in sources)


def package_root(top: str) -> Path:
    return next((Path(root) for root in LAYOUTS if Path(root, top).is_dir()), Path("."))


def build_wheel(backend: str) -> None:
    """Has the project's own back end build a wheel, and takes the compiled modules out of it."""
    with tempfile.TemporaryDirectory() as folder:
        name = importlib.import_module(backend).build_wheel(folder)
        with zipfile.ZipFile(Path(folder, name)) as wheel:
            for member in wheel.namelist():
                if member.endswith(".so"):
                    wheel.extract(member, package_root(member.split("/")[0]))


class Extension:
    def __init__(self, name: str, sources: list[str], **options: list[Any]) -> None:
        self.name, self.sources = name, sources
        for key in ["include_dirs", "library_dirs", "libraries", "define_macros"]:
            setattr(self, key, [])
        self.__dict__.update(extra_compile_args=[], extra_link_args=[], extra_objects=[])
        self.__dict__.update(options)

    def build(self) -> None:
        def flags(flag: str, key: str) -> list[str]:
            return [f"{flag}{value}" for value in self.__dict__[key] or []]

        is_c = all(str(source).endswith(".c") for source in self.sources)
        parts = self.name.split(".")
        module = package_root(parts[0]).joinpath(*parts)
        macros = self.__dict__["define_macros"] or []
        command = [
            "cc" if is_c else "c++",
            *(["-bundle", "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-shared"]),
            *shlex.split(sysconfig.get_config_var("CFLAGS") or ""),
            "-fPIC",
            f"-I{sysconfig.get_path('include')}",
            *flags("-I", "include_dirs"),
            *(f"-D{name}" if value is None else f"-D{name}={value}" for name, value in macros),
            *flags("", "extra_compile_args"),
            *flags("", "sources"),
            *flags("", "extra_objects"),
            *flags("-L", "library_dirs"),
            *flags("-l", "libraries"),
            *flags("", "extra_link_args"),
            f"-o{module}{sysconfig.get_config_var('EXT_SUFFIX')}",
        ]
        subprocess.run(command, check=True)


def stand_in_for_setuptools() -> None:
    def setup(**settings: list[Extension]) -> None:
        for extension in settings.get("ext_modules") or []:
            extension.build()

    contents: dict[str, Any] = {
        "setup": setup,
        "Extension": Extension,
        "find_packages": lambda *_, **__: [],
        "find_namespace_packages": lambda *_, **__: [],
        "Command": object,
        **{name: type(name, (Exception,), {}) for name in SETUPTOOLS_ERRORS},
    }
    commands = {f".command.{name}": {name: object} for name in ["build_ext", "build_py", "sdist"]}
    for name, own in {"": {}, ".errors": {}, ".extension": {}, ".command": {}, **commands}.items():
        module = sys.modules[f"setuptools{name}"] = types.ModuleType(f"setuptools{name}")
        module.__dict__.update(contents, **own)


def has_setuptools(settings: str) -> bool:
    wanted = re.search(r"[\"']setuptools *>=? *(\d+)", settings)
    try:
        installed = int(importlib.metadata.version("setuptools").split(".")[0])
    except importlib.metadata.PackageNotFoundError:
        return False
    return not wanted or installed >= int(wanted[1])


def build() -> None:
    manifest = Path("pyproject.toml")
    settings = manifest.read_text(encoding="utf-8-sig") if manifest.exists() else ""
    backend = re.search(r"(?m)^build-backend *= *[\"']([\w.]+)", settings)
    if backend and not backend[1].startswith("setuptools"):
        build_wheel(backend[1])
        return
    sys.path.insert(0, ".")
    sys.argv = ["setup.py", "build_ext", "--inplace", "--force"]
    if not Path("setup.py").exists():
        importlib.import_module("setuptools").setup()
        return
    if not has_setuptools(settings):
        stand_in_for_setuptools()
    runpy.run_path("setup.py", run_name="__main__")


def main() -> None:
    if RECORD.exists():
        modules = [Path(line) for line in RECORD.read_text().splitlines()]
        if is_up_to_date(modules):
            return
        # Many projects go on without a module that does not compile. The old one must not serve.
        for path in [*modules, RECORD]:
            path.unlink(missing_ok=True)
    before = {path: path.stat().st_mtime_ns for path in project_files() if path.suffix == ".so"}
    try:
        build()
    except ImportError as error:
        # The tests may do without the modules. If they do, the report names the unbuilt sources.
        print(f"No compiled module was built, for want of a build tool: {error}")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    after = (path for path in project_files() if path.suffix == ".so")
    RECORD.parent.mkdir(exist_ok=True)
    RECORD.write_text("".join(f"{it}\n" for it in after if before.get(it) != it.stat().st_mtime_ns))


if __name__ == "__main__":
    main()
