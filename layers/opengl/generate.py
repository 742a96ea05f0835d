"""Writes the list of OpenGL commands that the layer hooks, from the gl.xml that glad ships.

Each line is COMMAND(role, name, return type, (parameters), (arguments), ...), sorted by name.
Parameters are renamed p0, p1, ..., so that one macro in commands.c serves a whole family.
"""

from __future__ import annotations

import re
import sys
import xml.etree.ElementTree as ElementTree
from importlib import resources
from pathlib import Path

VENDOR = "(ARB|EXT|KHR|OES|NV|AMD|ANGLE|APPLE|OVR)?"

# The first pattern that matches a name, less its vendor, gives the role.
ROLES = [
    (r"(Multi)?Draw(Arrays|Elements|RangeElements|TransformFeedback|MeshTasks)\w*", "DRAW"),
    (r"DrawPixels|CopyPixels|Bitmap|Rect[dfis]v?|EvalMesh[12]", "DRAW"),
    (r"CallLists?", "CALL_LIST"),
    (r"DispatchCompute\w*", "DISPATCH"),
    (r"Clear|ClearBuffer(iv|uiv|fv|fi)|BlitFramebuffer", "CLEAR"),
    (r"ClearNamedFramebuffer\w+", "CLEAR_NAMED"),
    (r"BlitNamedFramebuffer", "BLIT_NAMED"),
    (r"Clear(Named)?Buffer(Sub)?Data|ClearTex(Sub)?Image", "TRANSFER"),
    (r"Finish", "FINISH"),
    (r"Flush", "FLUSH"),
    (r"ClientWaitSync", "CLIENT_WAIT"),
    (r"GetSynciv", "GET_SYNC"),
    (r"FenceSync", "FENCE"),
    (r"SignalSemaphore|GetQueryObjectu?i(64)?v", "ACCESS"),
    (r"Readn?Pixels", "READ_PIXELS"),
    (r"Getn?(Compressed)?Tex(ture)?(Sub)?Image|Get(Named)?BufferSubData", "READ_BACK"),
    (r"Map(Named)?Buffer", "MAP"),
    (r"Map(Named)?BufferRange", "MAP_RANGE"),
    (r"(Compressed|Copy)?(Multi)?Tex(ture)?(Sub)?Image[123]D|Generate\w*Mipmap", "UNTIMED"),
    (r"(Copy)?(Named)?Buffer(Sub)?Data|CopyImageSubData|Wait(Sync|Semaphore)", "UNTIMED"),
    (r"Accum|Draw(Texture|VkImage|Commands\w*)|(Stencil|Cover)\w+Path(Instanced)?", "UNTIMED"),
    (r"CompileShader|SpecializeShader|LinkProgram|ProgramBinary", "COMPILE"),
    (r"Get(Program|Shader|ObjectParameter)iv", "COMPILE_STATUS"),
    (r"CreateShaderProgramv", "CREATE_PROGRAM"),
    (r"Begin", "BEGIN"),
    (r"End", "END"),
    (r"NewList", "NEW_LIST"),
    (r"EndList", "END_LIST"),
    (r"PushDebugGroup", "PUSH_GROUP"),
    (r"PopDebugGroup", "POP_GROUP"),
    (r"PushGroupMarker", "PUSH_MARKER"),
    (r"PopGroupMarker", "POP_MARKER"),
    (r"BindFramebuffer", "BIND_FRAMEBUFFER"),
    (r"DeleteFramebuffers", "DELETE_FRAMEBUFFERS"),
    (r"ObjectLabel", "OBJECT_LABEL"),
    (r"LabelObject", "LABEL_OBJECT"),
    (r"BeginQuery(Indexed)?", "BEGIN_QUERY"),
    (r"QueryCounter", "QUERY_COUNTER"),
    (r"DeleteQueries", "DELETE_QUERIES"),
    (r"IsQuery", "IS_QUERY"),
    (r"Get(Boolean|Integer|Integer64|Float)v", "GET"),
]

WORK_ROLES = {"DRAW", "CALL_LIST", "DISPATCH", "CLEAR", "CLEAR_NAMED", "BLIT_NAMED", "TRANSFER"}
COUNTS = re.compile(r"(instance|prim|draw)?count|num_groups_[xyz]", re.IGNORECASE)
MAX_ARGUMENTS = 3


def role_of(name: str) -> str | None:
    for pattern, role in ROLES:
        if re.fullmatch(f"gl({pattern}){VENDOR}", name):
            return role
    return None


def split(declaration: ElementTree.Element) -> tuple[str, str]:
    """The type and the name of a parameter or a function."""
    name = declaration.findtext("name", "")
    return "".join(declaration.itertext()).rpartition(name)[0].strip(), name


def line_of(command: ElementTree.Element) -> tuple[str, str] | None:
    result, name = split(command[0])
    role = role_of(name)
    if role is None:
        return None
    parameters = [split(parameter) for parameter in command.findall("param")]
    declared = ", ".join(f"{kind} p{i}" for i, (kind, _) in enumerate(parameters)) or "void"
    passed = ", ".join(f"p{i}" for i in range(len(parameters)))
    fields = [role, name, result, f"({declared})", f"({passed})"]
    if role in WORK_ROLES:
        counts = [
            (f'"{key}"', f"(uint32_t)p{i}")
            for i, (kind, key) in enumerate(parameters)
            if COUNTS.fullmatch(key) and kind in ("GLsizei", "GLuint")
        ][:MAX_ARGUMENTS] or [("NULL", "0")]
        fields += [f"({', '.join(column)})" for column in zip(*counts)]
    else:
        fields.append(f"p{len(parameters) - 1}" if parameters else "0")
    return name, f"COMMAND({', '.join(fields)})\n"


def main() -> None:
    registry = ElementTree.fromstring((resources.files("glad.files") / "gl.xml").read_bytes())
    lines = sorted(filter(None, map(line_of, registry.findall("commands/command"))))
    Path(sys.argv[1]).write_text("".join(line for _, line in lines), encoding="ascii")


if __name__ == "__main__":
    main()
