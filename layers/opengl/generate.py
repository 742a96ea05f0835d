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

VENDOR = "(ARB|EXT|KHR|OES|NV|AMD|ANGLE|APPLE|OVR|IMG)?"

# The first pattern that matches a name, less its vendor, gives the role.
ROLES = [
    (r"(Multi)?Draw(Arrays|Elements|RangeElements|TransformFeedback|MeshTasks)\w*", "DRAW"),
    (r"DrawPixels|CopyPixels|Bitmap|Rect[dfis]v?|EvalMesh[12]", "DRAW"),
    (r"CallLists?", "CALL_LIST"),
    (r"DispatchCompute\w*", "DISPATCH"),
    (r"MemoryBarrier(ByRegion)?|TextureBarrier", "BARRIER"),
    (r"Clear", "CLEAR"),
    (r"ClearBuffer(iv|uiv|fv|fi)", "CLEAR_BUFFER"),
    (r"BlitFramebuffer", "BLIT"),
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
    (r"(Copy)?(Multi)?Tex(ture)?Image[123]D", "UPLOAD_IMAGE"),
    (r"Tex(ture)?(Image|Storage(Mem|Attribs)?)[123]D(Multisample)?", "DEFINE_IMAGE"),
    (r"EGLImageTarget(Texture2D|Tex(ture)?Storage|RenderbufferStorage)", "DEFINE_IMAGE"),
    (r"(Named)?RenderbufferStorage(Multisample(Advanced|Coverage)?)?", "DEFINE_IMAGE"),
    (r"TextureView", "TEXTURE_VIEW"),
    (r"ActiveTexture", "ACTIVE_TEXTURE"),
    (r"Bind(Texture|Renderbuffer)", "BIND_IMAGE"),
    (r"BindMultiTexture", "BIND_MULTI_TEXTURE"),
    (r"BindTextureUnit", "BIND_TEXTURE_UNIT"),
    (r"BindTextures", "BIND_TEXTURES"),
    (r"CreateTextures", "CREATE_TEXTURES"),
    (r"DeleteTextures", "DELETE_TEXTURES"),
    (r"DeleteRenderbuffers", "DELETE_RENDERBUFFERS"),
    (r"(Compressed|Copy)?(Multi)?Tex(ture)?(Sub)?Image[123]D|Generate\w*Mipmap", "UNTIMED"),
    (r"(Copy)?(Named)?Buffer(Sub)?Data|CopyImageSubData|Wait(Sync|Semaphore)", "UNTIMED"),
    (r"Accum|Draw(Texture|VkImage|Commands\w*)|(Stencil|Cover)\w+Path(Instanced)?", "UNTIMED"),
    (r"CreateShader(Object)?", "CREATE_SHADER"),
    (r"ShaderSource", "SHADER_SOURCE"),
    (r"ShaderBinary", "SHADER_BINARY"),
    (r"CompileShader(Include)?", "COMPILE"),
    (r"SpecializeShader", "SPECIALIZE"),
    (r"CreateProgram(Object)?", "CREATE_PROGRAM"),
    (r"Attach(Shader|Object)", "ATTACH_SHADER"),
    (r"Detach(Shader|Object)", "DETACH_SHADER"),
    (r"LinkProgram", "LINK"),
    (r"ProgramBinary", "PROGRAM_BINARY"),
    (r"CreateShaderProgramv", "MAKE_PROGRAM"),
    # With a vendor, glGetProgramiv is about assembly programs, and APPLE's call about other objects.
    (r"Get(Program|Shader)iv$|GetObjectParameteriv(?=ARB)", "COMPILE_STATUS"),
    (r"Delete(Shader|Program|Object)", "DELETE_PROGRAM"),
    (r"UseProgram(Object)?", "USE_PROGRAM"),
    (r"BindProgramPipeline", "BIND_PIPELINE"),
    (r"UseProgramStages", "USE_STAGES"),
    (r"DeleteProgramPipelines", "DELETE_PIPELINES"),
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
    (r"(Named)?Framebuffer(Texture\w*|Renderbuffer)", "ATTACH_IMAGE"),
    (r"((Named)?Framebuffer)?DrawBuffer", "DRAW_BUFFER"),
    (r"((Named)?Framebuffer)?DrawBuffers", "DRAW_BUFFERS"),
    (r"(Invalidate|Discard)Framebuffer|InvalidateNamedFramebufferData", "INVALIDATE"),
    (r"PushAttrib", "PUSH_ATTRIBUTES"),
    (r"PopAttrib", "POP_ATTRIBUTES"),
    (r"ObjectLabel", "OBJECT_LABEL"),
    (r"LabelObject", "LABEL_OBJECT"),
    (r"BeginQuery(Indexed)?", "BEGIN_QUERY"),
    (r"QueryCounter", "QUERY_COUNTER"),
    (r"DeleteQueries", "DELETE_QUERIES"),
    (r"IsQuery", "IS_QUERY"),
    (r"Get(Boolean|Integer|Integer64|Float)v", "GET"),
]

WORK_ROLES = {"DRAW", "CALL_LIST", "DISPATCH", "BARRIER", "TRANSFER"}
WORK_ROLES |= {"CLEAR", "CLEAR_BUFFER", "CLEAR_NAMED", "BLIT", "BLIT_NAMED"}
COUNTS = re.compile(r"(instance|prim|draw)?count|num_groups_[xyz]|barriers", re.IGNORECASE)
MAX_ARGUMENTS = 3

# These roles' macros get their parameters by name, each as 0 where a command lacks it.
IMAGE = "target texunit texture|renderbuffer level internalformat width height (coverage)?samples"
PICKED = {
    "UPLOAD_IMAGE": IMAGE,
    "DEFINE_IMAGE": IMAGE,
    "ATTACH_IMAGE": "target framebuffer attachment textarget|renderbuffertarget "
    "texture|renderbuffer level layer|zoffset|face|baseViewIndex samples",
    "DRAW_BUFFER": "framebuffer buf|mode",
    "DRAW_BUFFERS": "framebuffer n bufs",
    "INVALIDATE": "target framebuffer numAttachments attachments",
}


def role_of(name: str) -> str | None:
    for pattern, role in ROLES:
        if re.fullmatch(f"gl({pattern}){VENDOR}", name):
            return role
    return None


def split(declaration: ElementTree.Element) -> tuple[str, str]:
    """The type and the name of a parameter or a function."""
    name = declaration.findtext("name", "")
    return "".join(declaration.itertext()).rpartition(name)[0].strip(), name


def picked(name: str, role: str, keys: list[str]) -> list[str]:
    implied = {
        "target": "GL_RENDERBUFFER" if "NamedRenderbuffer" in name else "0",
        "height": "1" if "1D" in name else "0",
    }
    found = []
    for pattern in PICKED[role].split():
        places = [f"p{i}" for i, key in enumerate(keys) if re.fullmatch(pattern, key, re.I)]
        found.append(places[0] if places else implied.get(pattern, "0"))
    if role.startswith("DRAW_BUFFER"):
        found.insert(0, "0" if "Framebuffer" in name else "GL_DRAW_FRAMEBUFFER")
    return found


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
            if COUNTS.fullmatch(key) and kind in ("GLsizei", "GLuint", "GLbitfield")
        ][:MAX_ARGUMENTS] or [("NULL", "0")]
        fields += [f"({', '.join(column)})" for column in zip(*counts)]
    elif role in PICKED:
        fields += picked(name, role, [key for _, key in parameters])
    else:
        fields.append(f"p{len(parameters) - 1}" if parameters else "0")
    return name, f"COMMAND({', '.join(fields)})\n"


def main() -> None:
    registry = ElementTree.fromstring((resources.files("glad.files") / "gl.xml").read_bytes())
    lines = sorted(filter(None, map(line_of, registry.findall("commands/command"))))
    Path(sys.argv[1]).write_text("".join(line for _, line in lines), encoding="ascii")


if __name__ == "__main__":
    main()
