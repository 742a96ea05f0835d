"""What the product's object files define and call: dependencies that no include shows."""

import ctypes
import json
import re
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from includes import MAY_USE_SYSTEM, UNRULED, may_use

ISO_HEADERS = "ctype errno inttypes locale math signal stdio stdlib string time wchar wctype"

# Beyond ISO C, but they ask nothing of the system, and a port has them or can write them in a line.
PURE_FUNCTIONS = {
    *("asprintf", "vasprintf", "strdup", "strndup", "strnlen", "strsep", "strtok_r", "strchrnul"),
    *("strcasecmp", "strncasecmp", "memmem", "memrchr", "qsort_r", "reallocarray"),
    *("getopt_long", "optarg", "opterr", "optind", "optopt"),
    # The compiler puts these in place of ISO C's.
    *("bcmp", "mempcpy", "sincos", "stpcpy"),
}

CALL = re.compile(r"(\w+)\(")


@dataclass(frozen=True)
class Object:
    source: str  # from the root
    target: str
    defined: frozenset[str]
    used: frozenset[str]


def read_objects(root: Path, build: Path, nm: str) -> list[Object]:
    """The product's objects, as far as they have been built."""
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text("utf-8")):
        words = shlex.split(entry["command"])
        output = Path(entry["directory"], words[words.index("-o") + 1]).resolve()
        source = Path(entry["file"]).resolve()
        is_ours = source.is_relative_to(root) and not source.is_relative_to(build)
        is_product = output.relative_to(build).parts[0] not in (*UNRULED, "samples")
        if is_ours and is_product and output.exists():
            sources[str(output)] = source.relative_to(root).as_posix()
    listing = subprocess.check_output([nm, "-gAP", *sources], text=True) if sources else ""
    symbols: dict[tuple[str, bool], set[str]] = defaultdict(set)
    for path, name, kind in re.findall(r"^(.*): (\S+) (\S)", listing, re.MULTILINE):
        symbols[path, kind in "Uvw"].add(name)
    return [
        Object(
            source,
            path.partition(".dir/")[0],
            frozenset(symbols[path, False]),
            frozenset(symbols[path, True]),
        )
        for path, source in sources.items()
    ]


def read_iso_names(compiler: str) -> set[str]:
    """Every word in ISO C's headers, when those are told to declare nothing else."""
    text = subprocess.check_output(
        [compiler, "-std=c11", "-D_FILE_OFFSET_BITS=64", "-E", "-P", "-xc", "-"],
        input="".join(f"#include <{name}.h>\n" for name in ISO_HEADERS.split()),
        text=True,
    )
    return set(re.findall(r"\w+", text))


LIBC = ctypes.CDLL("libc.so.6")


def is_in_libc(name: str) -> bool:
    # These few are linked from libc_nonshared.a.
    return name in ("atexit", "pthread_atfork") or hasattr(LIBC, name)


def system_call_faults(
    files: Mapping[str, str], objects: Sequence[Object], iso_names: set[str]
) -> Iterator[str]:
    os_headers = [text for path, text in files.items() if re.fullmatch(r"os/.*\.h", path)]
    inlined = set(CALL.findall("".join(os_headers)))
    for each in objects:
        # The inline functions of os/ leave their calls in their callers' objects.
        through_os = inlined - set(CALL.findall(files.get(each.source, "")))
        portable = iso_names | PURE_FUNCTIONS | through_os
        # A name with two underscores is the compiler's own way to do something.
        names = [name for name in each.used - portable if is_in_libc(name) and name[:2] != "__"]
        if names and not each.source.startswith(MAY_USE_SYSTEM):
            yield f"{each.source}: {', '.join(sorted(names))}: not ISO C, so go through os/"


def calls_of(objects: Sequence[Object]) -> Iterator[tuple[str, str, str]]:
    """Each source that uses a symbol, the source that defines it, and the symbol. Where programs
    have a symbol each, the user's own target counts first, then the folders that it may use."""
    definers = defaultdict(list)
    for each in objects:
        for name in each.defined:
            definers[name].append(each)
    for user in objects:
        for name in user.used:
            if is_in_libc(name):  # a layer may stand in for it, but not for our own callers
                continue
            found = definers[name]
            for definer in (
                [each for each in found if each.target == user.target]
                or [each for each in found if may_use(user.source, each.source)]
                or found
            ):
                yield user.source, definer.source, name


def call_faults(objects: Sequence[Object]) -> Iterator[str]:
    for user, definer, name in calls_of(objects):
        # The public functions and the layers' ways in are called as a program would call them.
        if not name.startswith(("gpuzone_", "vk")) and not may_use(user, definer):
            yield f"{user}: may not use {name} of {definer}"
