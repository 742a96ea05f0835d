"""The directions in which includes may point, as docs/architecture.md draws them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

PUBLIC = "include/gpuzone/"
# Headers with no code behind them; the fitting stays out of the program.
CLOCKS = ["calibrate/clock_sample.h"]

RELAY = ["format/relay.h", "format/loader_cache.h"]

CLI = ["cli/", "analysis/", "trace/", "calibrate/", "format/"]

WRITER = [
    *(f"cpu/{each}" for each in ("writer/", "flight/", "clock.", "notice.", "settings.")),
    "format/",
]

ENGINE = ["gpu/*", "cpu/", "format/", *CLOCKS, PUBLIC]

# Each of these folders of gpu/vulkan/ stands on those before it.
VULKAN_LAYERS = ["device", "shaders", "display", "queries", "commands", "submissions", "calls"]
VULKAN_FOLDERS = [f"gpu/vulkan/{layer}/" for layer in VULKAN_LAYERS]

# What a folder's files may include or call, besides base/ and os/. A folder that is not listed has
# its parent's rule. "gpu/*" is the files of gpu/ itself, "gpu/" those below it too, and "!" takes
# some away again. OWN is the file's own engine or layer, such as gpu/vulkan/.
OWN = "own folder"
RULES: dict[str, list[str]] = {
    "include": [PUBLIC, "!base/", "!os/"],
    "base": ["!os/", "format/hash.h"],
    "os": [PUBLIC],  # for the thread-local data that gpuzone/inline.h lays out
    "os/linux/command": RELAY,
    "format": ["format/"],
    "calibrate": ["calibrate/"],
    "cpu": ["cpu/", "!cpu/api/", "!cpu/flight/", "format/", *CLOCKS, PUBLIC],
    "cpu/api": ["cpu/", "format/", *CLOCKS, PUBLIC],
    "gpu": [OWN, *ENGINE],
    **{
        f"gpu/vulkan/{layer}": [*ENGINE, "gpu/vulkan/exports.h", *VULKAN_FOLDERS[:count]]
        for count, layer in enumerate(VULKAN_LAYERS, 1)
    },
    "layers/vulkan": [OWN, "gpu/vulkan/", "gpu/*", PUBLIC],
    "layers/opengl": [OWN, "gpu/opengl/", "gpu/*", *RELAY, PUBLIC],
    "layers/opencl": [OWN, "gpu/opencl/", "gpu/*", PUBLIC],
    "trace": ["trace/", "calibrate/", "format/"],
    "analysis": ["analysis/", "trace/event", "format/hash.h"],
    "analysis/containers": ["analysis/containers/", "analysis/*"],
    "analysis/model": ["analysis/containers/", "analysis/model/", "analysis/*", "trace/event"],
    "cli": CLI,
    # The writer runs in the command too, and so must stay clear of the rest of the recorder.
    "cpu/writer": WRITER,
    "cpu/flight": [*WRITER, "!cpu/writer/"],
    "cli/record": [*CLI, "!cli/doctor/"],
    "cli/record/drain": ["cli/", "!cli/doctor/", *WRITER],
    "samples": ["samples/", PUBLIC, "!base/", "!os/"],
}
UNRULED = ("tests", "bench")  # they may include anything, and nothing may include them

# Outside os/, a file has only the headers of ISO C and of portable libraries.
ISO_HEADER = r"(assert|ctype|errno|float|inttypes|limits|math|std(?!io_)[a-z]+|string|wchar)\.h"
HEADER_IN_PROGRAM = re.compile(
    rf"{ISO_HEADER}|([a-z]*intrin|arm_neon|opengl_commands)\.h|(vulkan|spirv|glad|CL)/.*"
)
HEADER_IN_COMMAND = re.compile(
    rf"{HEADER_IN_PROGRAM.pattern}|(locale|signal|time|wctype)\.h"
    r"|(dwarf|curses|gelf|getopt|microhttpd|utf8proc|uthash|utlist|zlib|zstd|.*\.pb-c)\.h|(elfutils|yajl)/.*"
)
IN_PROGRAM = ("cpu/", "gpu/", "layers/")  # what they call may link only libc
COMMAND = ("base/", "trace/", "analysis/", "cli/")
# A public header is compiled into a program, where it cannot reach os/. The OpenGL layer is Linux's
# alone: it is made of ELF interposition, libglvnd's vendor ABI, GLX and Xlib.
MAY_USE_SYSTEM = ("os/", "include/", "samples/", "layers/opengl/")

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


def covers(entry: str, path: str, target: str) -> bool:
    if entry == OWN:
        return target.split("/")[:2] == path.split("/")[:2]
    return f"{PurePosixPath(target).parent}/*" == entry or target.startswith(entry)


def may_use(path: str, target: str) -> bool:
    """Whether the file at `path` may include, or call into, the file at `target`."""
    rule = ["base/", "os/", *rule_of(path)]
    if path.startswith(IN_PROGRAM):
        rule += ["!os/command", "!os/linux/command"]
    return any(covers(entry, path, target) for entry in rule) and not any(
        covers(entry[1:], path, target) for entry in rule if entry[0] == "!"
    )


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
        if target.startswith(("os/linux/", "os/windows/")) and not path.startswith("os/"):
            return f"{target} is one system's: include a header of os/ itself"
        return "" if may_use(path, target) else f"may not include {target}"
    portable = HEADER_IN_COMMAND if path.startswith(COMMAND) else HEADER_IN_PROGRAM
    if is_quoted or path.startswith(MAY_USE_SYSTEM) or portable.fullmatch(target):
        return ""  # generated, or a library's
    return f"{target} is not ISO C's or a portable library's: go through os/"


def include_faults(files: Mapping[str, str]) -> Iterator[str]:
    for path, text in sorted(files.items()):
        if path.split("/")[0] in UNRULED:
            continue
        if not rule_of(path):
            yield f"{path}: its folder has no rule in tests/layout/includes.py"
            continue
        for number, is_quoted, target in includes_of(text):
            if fault := fault_of(files, path, is_quoted, target):
                yield f"{path}:{number}: {fault}"
