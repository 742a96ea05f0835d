"""Writes the lists that the Vulkan engine takes from the registry, as C macros. They come from the
headers' own vk.xml, and from facts.txt for all that is newer.

Usage: generate.py VK_XML FACTS_TXT FUNCTIONS_H OUTPUT_H
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from facts import C_TYPES, Facts, c_members, facts_parse, idle_commands
from registry import KIND_MEMBERS, Registry, children, declaration, is_count, is_work, name_of

# The loader has prototypes for the core and for window systems only.
EXPORTERS = {"core", "VK_KHR_swapchain"}

# The functions above the device that need a stand-in prototype. The first two need no instance.
INSTANCE_PROTOTYPES = """GetInstanceProcAddr CreateInstance DestroyInstance CreateDevice
DestroySurfaceKHR EnumerateDeviceExtensionProperties GetPhysicalDeviceFeatures2""".split()

# Synchronization, queries, markers and the edges of scopes get no zone.
UNTIMED = re.compile(
    r"Cmd(Begin|End|Next|Control|Set|Reset|Wait|PipelineBarrier|Write|Copy(QueryPool|GpaSession))"
)

# These do no work of their own, so a run of dispatches goes on across them.
KEEPS_RUN = re.compile(
    r"Cmd((Set|Reset)Event|SetCheckpoint|Write(Timestamp|(Buffer)?Marker)|(Begin|End)Conditional)"
)

# The first match gives any other command's scope, and the kind of pipeline that names its zone.
# Generated commands may bind pipelines of their own, so none names them.
TIMED = [
    (r"CmdDraw", "SCOPE_DRAW", "PIPELINE_GRAPHICS"),
    (r"CmdTraceRays", "SCOPE_DISPATCH", "PIPELINE_RAY_TRACING"),
    (r"CmdDispatch(Base|Indirect|Tile|$)", "SCOPE_DISPATCH", "PIPELINE_COMPUTE"),
    (r"CmdExecuteGeneratedCommandsNV", "scope_of_bind_point({pipelineBindPoint})", "PIPELINE_NONE"),
    (r"CmdExecuteGeneratedCommandsEXT", "scope_of_stages({shaderStages})", "PIPELINE_NONE"),
    (
        r"Cmd(Copy|Blit|Resolve|Fill|Update|Clear|Decompress|Convert|Build)",
        "SCOPE_TRANSFER",
        "PIPELINE_NONE",
    ),
    (r"Cmd", "SCOPE_DISPATCH", "PIPELINE_NONE"),
]


@dataclass
class Command:
    name: str
    declarations: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)  # C for each one that its zone needs
    types: list[str] = field(default_factory=list)  # C for those that the headers lack

    def signature(self) -> str:
        return f"({', '.join(self.declarations)}), ({', '.join(self.arguments)})"


def command_from_headers(registry: Registry, name: str) -> Command:
    command = Command(name)
    for parameter in children(registry.commands[name], "param"):
        argument = name_of(parameter)
        command.declarations.append(declaration(parameter))
        command.arguments.append(argument)
        if is_count(parameter):
            command.values[argument] = argument
        for member in registry.read_members(parameter):
            command.values[member] = f"{argument}->{member}"
    return command


def command_from_facts(facts: Facts, name: str) -> Command:
    command = Command(name, ["VkCommandBuffer commandBuffer"], ["commandBuffer"])
    for index, parameter in enumerate(facts.work[name], 1):
        letter, *values = parameter.split(":")
        argument = f"p{index}"
        command.declarations.append(f"{C_TYPES[letter]} {argument}")
        command.arguments.append(argument)
        for key, _, before in (each.partition("@") for each in values):
            struct = f"struct {name}_{key}"
            command.values[key] = f"((const {struct} *){argument})->value" if before else argument
            if before:
                command.types.append(f"{struct} {{ {c_members(before)} uint32_t value; }};")
    declared = ", ".join(command.declarations)
    command.types.append(f"typedef void(VKAPI_PTR *{name}_function)({declared});")
    command.types.append(f"#define PFN_vk{name} {name}_function")
    return command


class Names:
    """Which names stand for one function. A promotion changes which of them is the registry's main
    one, so the headers and the facts may differ on that."""

    def __init__(self, registry: Registry, facts: Facts) -> None:
        aliases = [*registry.aliases.items(), *facts.aliases.items()]
        self.extensions = {alias: extension for alias, (_, extension) in aliases}
        self.groups: dict[str, set[str]] = {}
        for alias, (name, _) in aliases:
            group = self.of(alias) | self.of(name)
            self.groups |= dict.fromkeys(group, group)

    def of(self, name: str) -> set[str]:
        return self.groups.get(name, {name})


def work_commands(registry: Registry, facts: Facts, names: Names) -> Iterator[Command]:
    for name, element in registry.commands.items():
        # vkCmdDispatchTileQCOM gained a parameter after it was published.
        if name in facts.work and len(facts.work[name]) >= len(children(element, "param")):
            yield command_from_facts(facts, name)
        elif is_work(element):
            yield command_from_headers(registry, name)
    for name in facts.work:
        if not names.of(name) & registry.commands.keys():
            yield command_from_facts(facts, name)


def alias_rows(members: list[str], names: Names) -> Iterator[str]:
    for member in members:
        aliases = names.of(member)
        # The name that it will have in the core: a KHR command has always moved there unchanged.
        if member.startswith("Cmd") and member.endswith("KHR"):
            aliases = aliases | {member.removesuffix("KHR")}
        for alias in sorted(aliases - set(members)):
            extension = names.extensions.get(alias)
            yield f"X({member}, {alias}, " + (f'"{extension}")' if extension else "NULL)")


def command_row(command: Command) -> str:
    if UNTIMED.match(command.name):
        scope = "SCOPE_NO_WORK" if KEEPS_RUN.match(command.name) else "SCOPE_UNTIMED"
        return f"X({command.name}, COMMANDS, {command.signature()}, {scope}, PIPELINE_NONE, )"
    scope, pipeline = next(rest for pattern, *rest in TIMED if re.match(pattern, command.name))
    counts = " ".join(
        f'COUNT("{key}", {value})'
        for key, value in command.values.items()
        if key not in KIND_MEMBERS.values()
    )
    described = f"{scope.format_map(command.values)}, {pipeline}, {counts}"
    # A draw follows the start of its pass, so it is never a command buffer's first command.
    when = "DRAWS" if scope == "SCOPE_DRAW" else "COMMANDS"
    return f"X({command.name}, {when}, {command.signature()}, {described})"


def prototype_row(registry: Registry, name: str) -> str:
    command = command_from_headers(registry, name)
    returns = registry.commands[name].findtext("proto/type")
    keyword = "" if returns == "void" else "return"
    handle = "NULL" if name in INSTANCE_PROTOTYPES[:2] else command.arguments[0]
    return f"X({name}, {returns}, {keyword}, {handle}, {command.signature()})"


def structure_rows(registry: Registry, facts: Facts) -> list[str]:
    types = {s_type: f"struct {{ {c_members(each)} }}" for s_type, each in facts.structures.items()}
    for s_type, name in registry.chained_structs():
        if name in registry.providers:
            types[s_type] = name
    return [f"X({s_type}, {each})" for s_type, each in sorted(types.items())]


def enumeration_names(registry: Registry, enumeration: str, prefix: str) -> dict[str, str]:
    """Each constant, with its name less what all share, and less its vendor."""
    return {
        name: re.sub(r"(_BIT)?(_(KHR|EXT|NV|AMD|ARM|IMG|QCOM|HUAWEI))?$", "", name[len(prefix) :])
        for name in registry.enumerations[enumeration]
    }


def name_rows(registry: Registry, enumeration: str, prefix: str) -> list[str]:
    names = enumeration_names(registry, enumeration, prefix)
    return [f'X({constant}, "{name}")' for constant, name in names.items()]


def format_in_short(name: str) -> str:
    """As OpenGL would call it: R16G16B16A16_SFLOAT is RGBA16F, and D24_UNORM_S8_UINT is D24S8."""
    name = re.sub(r"_UNORM|_PACK\d+$|(?<=S8)_UINT", "", name)
    name = re.sub(r"_[SU]FLOAT", "F", name).replace("_S8", "S8")
    same_sizes = re.match(r"[RGBA](\d+)(?:[RGBA]\1)+(?![RGBA\d])", name)
    if same_sizes:
        name = re.sub(r"\d", "", same_sizes[0]) + same_sizes[1] + name[same_sizes.end() :]
    return name


def format_rows(registry: Registry) -> list[str]:
    names = enumeration_names(registry, "VkFormat", "VK_FORMAT_")
    return [f'X({each}, "{name}", "{format_in_short(name)}")' for each, name in names.items()]


def macro(name: str, comment: str, rows: list[str]) -> str:
    return f"/* {comment} */\n" + " \\\n    ".join([f"#define {name}(X)"] + rows) + "\n\n"


def generate(registry: Registry, facts: Facts, functions_h: str) -> str:
    hooks = re.findall(r"X\(([A-Z]\w+), [A-Z_]+\)", functions_h)
    calls = re.findall(r"X\(([A-Z]\w+)\)", functions_h)
    names = Names(registry, facts)
    work = [
        each for each in work_commands(registry, facts, names) if not names.of(each.name) & {*hooks}
    ]
    hooked = hooks + [each.name for each in work]
    exported = [each for each in hooked if registry.providers.get("vk" + each) in EXPORTERS]
    structures = structure_rows(registry, facts)
    known = {*registry.commands, *registry.aliases}
    return (
        "/* Generated by generate.py. */\n#pragma once\n\n#include <vulkan/vulkan_core.h>\n\n"
        + "".join(f"#define VULKAN_LACKS_{name}\n" for name in hooks if name not in known)
        + "".join(f"{line}\n" for each in work for line in each.types)
        + macro(
            "VULKAN_ALIASES",
            "X(name, alias, the alias's extension, or NULL if the function was promoted to it)",
            list(alias_rows(hooked + calls, names)),
        )
        + macro(
            "VULKAN_COMMANDS",
            "X(name, when it is hooked, parameters, arguments, scope, pipeline, counts)",
            [command_row(each) for each in work],
        )
        + macro(
            "VULKAN_IDLE_COMMANDS",
            "X(name), of those that do no work, and whose names do not show that",
            [f"X({name})" for name in sorted({*idle_commands(registry), *facts.idle})],
        )
        + macro(
            "VULKAN_PROTOTYPES",
            "X(name, result type, return or nothing, first argument, parameters, arguments)",
            [prototype_row(registry, name) for name in exported + INSTANCE_PROTOTYPES],
        )
        + macro("VULKAN_EXTENSION_STRUCTS", "X(sType, type)", structures)
        + macro("VULKAN_FORMATS", "X(format, name, short name)", format_rows(registry))
        + macro(
            "VULKAN_LAYOUTS",
            "X(layout, name)",
            name_rows(registry, "VkImageLayout", "VK_IMAGE_LAYOUT_"),
        )
        + macro(
            "VULKAN_STAGES",
            "X(bit, name)",
            name_rows(registry, "VkPipelineStageFlagBits2", "VK_PIPELINE_STAGE_2_"),
        )
    )


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    vk_xml, facts_txt, functions_h, output = map(Path, sys.argv[1:])
    registry = Registry(vk_xml)
    if not is_work(registry.commands["CmdDraw"]):
        sys.exit(f"{vk_xml} is too old: it does not say which commands are actions")
    facts = facts_parse(facts_txt.read_text("utf-8"))
    output.write_text(generate(registry, facts, functions_h.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
