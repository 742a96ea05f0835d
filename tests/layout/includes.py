"""The directions in which includes may point, as docs/architecture.md draws them."""

import graphlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

PUBLIC = "include/gpuzone/"
# Headers with no code behind them; the fitting stays out of the program.
CLOCKS = ["calibrate/window.h", "calibrate/counter.h"]

RELAY = ["format/relay.h", "format/loader_cache.h"]

WRITER = [
    *(f"cpu/{each}" for each in ("writer/", "flight/", "clock.h", "notice.h", "settings.h")),
    "format/",
]

# What a folder's files may include. A folder that is not listed has its parent's rule. "gpu/*" is
# the files of gpu/ itself, and "gpu/" those below it too. OWN is the including file's own folder.
OWN = "own folder"
RULES: dict[str, list[str]] = {
    "include": [PUBLIC],
    "base": ["base/"],
    "os": ["format/", *CLOCKS, PUBLIC],
    "format": ["format/"],
    "calibrate": ["calibrate/"],
    "cpu": ["cpu/", "format/", *CLOCKS, PUBLIC],
    "gpu": [OWN, "gpu/*", "cpu/", "format/", *CLOCKS, PUBLIC],
    "layers/vulkan": [OWN, "gpu/vulkan/", "gpu/*", PUBLIC],
    "layers/opengl": [OWN, "gpu/opengl/", "gpu/*", *RELAY, PUBLIC],
    "layers/opencl": [OWN, "gpu/opencl/", "gpu/*", PUBLIC],
    "trace": ["trace/", "calibrate/", "format/"],
    "analysis": ["analysis/", "trace/events.h"],
    "cli": ["cli/", "analysis/", "trace/", "calibrate/", "format/"],
    # The writer runs in the command too, and so must stay clear of the rest of the recorder.
    "cpu/writer": WRITER,
    "cpu/flight": WRITER,
    "cli/record/drain": ["cli/", *WRITER],
    "samples": ["samples/", PUBLIC],
}
UNRULED = ("tests", "bench")  # they may include anything, and nothing may include them

# These folders reach the system through os/os.h, so they have only C's and the APIs' headers.
PORTABLE = ("format/", "calibrate/", "cpu/", "gpu/")
PORTABLE_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|math|std[a-z]+|string|wchar|[a-z]*intrin|arm_neon)"
    r"\.h|(vulkan|glad|CL)/.*"
)
SYSTEM_FILE = re.compile(r"gpu/opengl/systems\.c|gpu/custom/vulkan_memory\.c")

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def read_tree(root: Path) -> dict[str, str]:
    """The text of each source file by its path, less the build trees and hidden folders."""
    folders = [
        each
        for each in root.iterdir()
        if each.is_dir() and each.name[0] != "." and not each.name.startswith("build")
        if not (each / "CMakeCache.txt").exists()
    ]
    return {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for folder in folders
        for path in folder.rglob("*")
        if path.suffix in (".c", ".h", ".cpp", ".hpp")
    }


def rule_of(path: str) -> list[str]:
    folders = map(str, PurePosixPath(path).parents)
    return next((RULES[folder] for folder in folders if folder in RULES), [])


def allows(entry: str, path: str, target: str) -> bool:
    folder = PurePosixPath(target).parent
    if entry == OWN:
        return folder == PurePosixPath(path).parent
    return f"{folder}/*" == entry or target.startswith(entry)


def includes_of(text: str) -> Iterator[tuple[int, bool, str]]:
    """Each include's line, whether it is in quotes, and the file that it names."""
    for number, line in enumerate(text.splitlines(), 1):
        if match := INCLUDE.match(line):
            folder = "include/" if match[2].startswith("gpuzone/") else ""
            yield number, match[1] == '"', folder + match[2]


def fault_of(files: Mapping[str, str], path: str, is_quoted: bool, target: str) -> str:
    if ".." in target.split("/") or (
        target not in files and is_quoted and str(PurePosixPath(path).parent / target) in files
    ):
        return f"{target} must be named from the root"
    if target in files:
        is_allowed = target.startswith(("base/", "os/")) or any(
            allows(entry, path, target) for entry in rule_of(path)
        )
        return "" if is_allowed else f"may not include {target}"
    is_portable = path.startswith(PORTABLE) and not SYSTEM_FILE.fullmatch(path)
    if is_portable and not is_quoted and not PORTABLE_HEADER.fullmatch(target):
        return f"{target} is the system's: go through os/os.h"
    return ""  # another library's, or generated


def faults(files: Mapping[str, str]) -> list[str]:
    found = []
    graph: dict[str, list[str]] = {}
    for path, text in sorted(files.items()):
        if path.split("/")[0] in UNRULED:
            continue
        if not rule_of(path):
            found.append(f"{path}: its folder has no rule in tests/layout/includes.py")
            continue
        for number, is_quoted, target in includes_of(text):
            graph.setdefault(path, []).append(target)
            if fault := fault_of(files, path, is_quoted, target):
                found.append(f"{path}:{number}: {fault}")
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append(f"these include each other: {', '.join(sorted(set(error.args[1])))}")
    return found
