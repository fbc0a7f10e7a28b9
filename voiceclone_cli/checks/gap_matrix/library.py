"""A build of ggml in a folder: finding it, checking its interface, and running it."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import read_text, reading
from voiceclone_cli.checks.gap_matrix import child

# The releases whose headers agree with `child.SIGNATURES`. Any other needs its headers read.
OLDEST, NEWEST = (0, 9), (0, 12)
TIME_LIMIT = 20  # seconds for one child; a probe takes a few hundredths

_FILE_NAME = re.compile(r"(?:lib)?ggml-([\w.-]+?)(?:\.\d+)*\.(?:so|dylib|dll)(?:\.\d+)*")
_HEADERS = ("ggml.h", "ggml-backend.h", "ggml-cpu.h")
# From the libraries: once installed, in ggml's build tree, and in llama.cpp's.
_INCLUDE_FOLDERS = ("../include", "../../include", "../../ggml/include")
_INIT_PARAMS = "struct ggml_init_params { size_t mem_size; void * mem_buffer; bool no_alloc; }"
_HOW_TO_GET = (
    "Build ggml with -DBUILD_SHARED_LIBS=ON, or run `micromamba create -p ENV -c conda-forge"
    ' "llama.cpp=*=cpu*"` and give ENV/lib.'
)


@dataclass(frozen=True)
class Answer:
    facts: dict[str, Any]  # all that the child found out before it ended
    failure: str  # why it ended early, if it did


@dataclass(frozen=True)
class GgmlLibrary:
    base: str
    cpus: list[str]
    backends: dict[str, str]  # each other backend's file, by its name in lower case
    version: str = ""
    commit: str = ""

    def run(self, task: str, **arguments: Any) -> Answer:
        """Do one of `child`'s tasks in a process of its own."""
        request = {"task": task, "base": self.base, "cpus": self.cpus, **arguments}
        try:
            done = subprocess.run(
                [sys.executable, "-I", "-S", child.__file__],
                input=json.dumps(request, default=vars).encode(),
                capture_output=True,
                timeout=TIME_LIMIT,
                env=os.environ | {"GGML_NO_BACKTRACE": "1"},  # or an abort would start a debugger
            )
            lines, failure = done.stdout, _reason(done) if done.returncode else ""
        except subprocess.TimeoutExpired as late:
            lines, failure = late.stdout or b"", f"no answer in {TIME_LIMIT} s"
        whole_lines = lines.split(b"\n")[:-1]
        return Answer({k: v for line in whole_lines for k, v in json.loads(line).items()}, failure)


def open_library(folder: Path) -> GgmlLibrary:
    with reading(folder):
        # Backwards, so that libggml-base.so wins over the numbered files that it may point to.
        paths = sorted(folder.resolve().iterdir(), reverse=True)
    files = {found[1]: str(path) for path in paths if (found := _FILE_NAME.fullmatch(path.name))}
    cpus = [files.pop(name) for name in list(files) if name.partition("-")[0] == "cpu"]
    if "base" not in files or not cpus:
        absent = "libggml-cpu" if "base" in files else "libggml-base"
        nearby = [inner for inner in ("lib", "bin") if any((folder / inner).glob("*ggml-base*"))]
        remedy = f"Give {folder / nearby[0]}." if nearby else _HOW_TO_GET
        raise InputError(f"{folder} holds no {absent}. {remedy}")

    library = GgmlLibrary(files.pop("base"), cpus, dict(sorted(files.items())))
    answer = library.run("identify")
    if answer.failure:
        raise InputError(
            f"The ggml in {folder} cannot be used ({answer.failure}). It may be too old, or built"
            f" for another machine. {_HOW_TO_GET}"
        )
    library = replace(library, **answer.facts)
    _require_known_interface(folder, library.version)
    return library


def _require_known_interface(folder: Path, version: str) -> None:
    """Refuse a build whose signatures may differ. A wrong call would look like a missing op."""
    known = "ggml {}.{} to {}.{}".format(*OLDEST, *NEWEST)
    places = [(folder.resolve() / place).resolve() for place in _INCLUDE_FOLDERS]
    include = next((place for place in places if os.path.isfile(place / _HEADERS[0])), places[0])
    headers = [include / name for name in _HEADERS]
    if all(map(os.path.isfile, headers)):
        if changed := differences("\n".join(map(read_text, headers))):
            raise InputError(
                f"{headers[0]} declares {', '.join(changed)} in a way that voiceclone does not"
                f" know. Use {known}, or a newer voiceclone."
            )
    elif not OLDEST <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= NEWEST:
        raise InputError(
            f"{folder} holds ggml {version}, whose interface voiceclone does not know. Use {known},"
            f" or put this build's headers in {headers[0].parent}, as `cmake --install` does."
        )


def differences(headers: str) -> list[str]:
    """The names whose declarations differ from `child.SIGNATURES`. An op may be left out."""
    code = " ".join(re.sub(r"//[^\n]*|/\*.*?\*/", "", headers, flags=re.DOTALL).split())
    declared = {
        name: " ".join(map(_kind, [result, *filter(None, parameters.split(","))]))
        for result, name, parameters in re.findall(
            r"_API ([\w *]+?) ?(\w+) ?\( ?(?:void ?(?=\)))?(.*?) ?\)", code
        )
        if name in child.SIGNATURES
    }
    return [
        name
        for name, signature in child.SIGNATURES.items()
        if declared.get(name, None if name in child.CORE else signature) != signature
    ] + ([] if _INIT_PARAMS in code else ["ggml_init_params"])


def _kind(declaration: str) -> str:
    """A C type, with or without a name after it, in the words of `child.SIGNATURES`."""
    first = re.sub(r"\b(const|struct)\b", "", declaration).replace("*", " ").split()[0]
    if "*" in declaration or re.fullmatch(r"ggml_\w+_t", first):
        return "text" if first == "char" else "pointer"
    return "int" if first == "enum" else first


def _reason(done: "subprocess.CompletedProcess[bytes]") -> str:
    """The child's last error message, without ggml's source file and line number."""
    lines = done.stderr.decode(errors="replace").splitlines()
    messages = [re.sub(r"^\S+:\d+: ", "", line).strip() for line in lines]
    specific = [line for line in messages if line and line != "fatal error"]
    if specific:
        return specific[-1]
    return "it aborted" if any(messages) else f"it ended with code {done.returncode}"
