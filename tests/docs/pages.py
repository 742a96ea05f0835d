"""Finds what is untrue in a page of the manual: code, commands, links, paths and names.

A block of C or C++ is compiled after its own includes and then context/PAGE.h, which declares what
the page's examples take for granted. Unless it defines a function, it becomes the body of one.
"""

import functools
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = (
    "analysis base bench calibrate cli cmake cpu docs format gpu include layers os samples scripts "
    "tests trace viewer"
)
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
DIALECTS = {"c": ["-xc", "-std=c11"], "cpp": ["-xc++", "-std=c++17"]}


@dataclass
class Page:
    path: Path
    text: str

    def prose(self) -> str:
        return FENCE.sub("", self.text)

    def blocks(self, *languages: str) -> Iterator[tuple[str, int, str]]:
        """The language, first line and text of each such block."""
        for match in FENCE.finditer(self.text):
            if match[1] in languages:
                yield match[1], self.text.count("\n", 0, match.start(2)) + 1, match[2]


def read_page(path: Path) -> Page:
    return Page(path, path.read_text(encoding="utf-8"))


def source_of(page: Page, line: int, code: str) -> str:
    code = re.sub(r"^ *\.\.\.$", "", code, flags=re.MULTILINE)
    includes = re.findall(r"^#include.*$", code, flags=re.MULTILINE)
    context = Path(__file__).resolve().parent / "context" / f"{page.path.stem.lower()}.h"
    if context.exists():
        includes.append(f'#include "{context}"')
    body = f'#line {line} "{page.path}"\n' + re.sub(r"^#include.*$", "", code, flags=re.MULTILINE)
    if not re.search(r"^\w+ [^=;]*\)\s*\{$", code, flags=re.MULTILINE):
        body = f"void example(void) {{\n{body}}}\n"
    return "\n".join([*includes, body])


def code_faults(page: Page, compiler: Sequence[str]) -> Iterator[str]:
    options = ["-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/include"]
    for language, line, code in page.blocks(*DIALECTS):
        result = subprocess.run(
            [*compiler, *options, *DIALECTS[language], "-fsyntax-only", "-"],
            input=source_of(page, line, code),
            capture_output=True,
            encoding="utf-8",
        )
        if result.returncode != 0:
            yield f"the code at line {line} does not compile:\n{result.stderr}"


def cmake_faults(page: Page) -> Iterator[str]:
    """Each line must be one of the project that the install tests build."""
    project = ROOT / "tests/install/outside/CMakeLists.txt"
    built = {line.strip() for line in project.read_text(encoding="utf-8").splitlines()}
    for _, _, code in page.blocks("cmake"):
        for line in code.splitlines():
            if line.partition("#")[0].strip() not in built:
                yield f"no test builds with `{line}`"


@functools.cache
def help_of(gpuzone: str, subcommand: str) -> str:
    """Empty if there is no such subcommand."""
    result = subprocess.run([gpuzone, subcommand, "--help"], capture_output=True, encoding="utf-8")
    return result.stdout if result.returncode == 0 else ""


def command_faults(page: Page, gpuzone: str) -> Iterator[str]:
    for _, _, code in page.blocks("sh", "console"):
        start = r"(?:^|\$ |\| |bin/)gpuzone "
        for name, rest in re.findall(start + r"([a-z]+)([^|#\n]*)", code, flags=re.MULTILINE):
            text = help_of(gpuzone, name)
            if not text:
                yield f"there is no command `gpuzone {name}`"
            for option in re.findall(r" (--?[a-z][a-z-]*)", rest.split(" -- ")[0]):
                if text and not re.search(rf"^ +(-\w, )?{option}(?![\w-])", text, re.MULTILINE):
                    yield f"`gpuzone {name}` has no option {option}"


def anchors_of(page: Page) -> set[str]:
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)$", page.prose(), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page: Page) -> Iterator[tuple[Path, str]]:
    """The file and anchor of each link within the repository."""
    for link in re.findall(r"\]\(([^)\s]+)\)", page.prose()):
        if not re.match(r"https?://", link):
            name, _, anchor = link.partition("#")
            yield (page.path.parent / name).resolve() if name else page.path, anchor


def link_faults(page: Page) -> Iterator[str]:
    for path, anchor in links_of(page):
        if not path.exists():
            yield f"a link leads to {path}, which is missing"
        elif anchor and anchor not in anchors_of(read_page(path)):
            yield f"a link leads to #{anchor}, which {path.name} lacks"


@functools.cache
def words_of_source() -> set[str]:
    paths = [ROOT / "CMakeLists.txt"]
    for folder in set(FOLDERS.split()) - {"docs"}:
        paths += [path for path in (ROOT / folder).rglob("*") if path.is_file()]
    paths = [path for path in paths if not path.is_relative_to(ROOT / "tests/docs")]
    texts = (path.read_bytes().decode("latin-1") for path in paths)
    return {word for text in texts for word in re.findall(r"\w*_\w+", text)}


def name_faults(page: Page) -> Iterator[str]:
    """Paths, and names with our prefix; on the page about the code, any name with an underscore.
    A path with a part in capitals is a placeholder, and a name that ends in _ a prefix."""
    prefix = r"[A-Za-z0-9]+" if page.path.stem == "architecture" else "(?:gpuzone|GPUZONE)"
    for quoted in re.findall(r"`([^`]+)`", page.prose()):
        path = re.match(rf"({FOLDERS.replace(' ', '|')})/\S*", quoted)
        if path and not re.search(r"(?<![A-Za-z])[A-Z]+(?![A-Za-z])", path[0]):
            if not any(ROOT.glob(path[0].rstrip("/"))):
                yield f"there is no file {path[0]}"
        for name in [] if path else re.findall(rf"(?<![\w/]){prefix}_\w*[A-Za-z0-9]\b", quoted):
            if name not in words_of_source():
                yield f"the source has no {name}"
