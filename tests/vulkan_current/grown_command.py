"""A command that has gained a parameter is hooked with it, also by headers from before that.

Usage: grown_command.py VK_XML, of a current registry.
"""

import sys
from pathlib import Path

ENGINE = Path(__file__).parents[2] / "gpu/vulkan"
sys.path.insert(0, str(ENGINE / "registry"))

from facts import facts_parse  # noqa: E402
from generate import generate  # noqa: E402
from registry import Registry  # noqa: E402

registry = Registry(Path(sys.argv[1]))
command = registry.commands["CmdDispatchTileQCOM"]
command.remove(command.findall("param")[1])
facts = facts_parse((ENGINE / "registry/facts.txt").read_text("utf-8"))
lines = generate(registry, facts, (ENGINE / "device/functions.h").read_text("utf-8")).splitlines()
(row,) = (line for line in lines if "X(CmdDispatchTileQCOM, COMMANDS" in line)
assert "(commandBuffer, p1)" in row, row
