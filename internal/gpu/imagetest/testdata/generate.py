#!/usr/bin/env python3
"""Compiles each program below twice: to SPIR-V by glslang, and to RDNA code by Mesa's RADV.

Needs glslang-tools, libvulkan-dev and mesa-vulkan-drivers 22.3, but no AMD GPU. Another Mesa may lay
out user data differently; -v prints the assembly, to check it against title_test.go.

usage: generate.py [-v] [PROGRAM...]
"""
import hashlib, json, os, re, subprocess, sys, tempfile
from pathlib import Path

RGBA8, RGBA16F, RGBA32UI, RGBA32I, RGBA32F = 37, 97, 107, 108, 109  # VkFormat
EXPORTS = {0: 0, RGBA8: 4, RGBA16F: 4, RGBA32UI: 9, RGBA32I: 9, RGBA32F: 9}  # what RADV exports for each
# SPI_PS_INPUT_ENA
SAMPLE, CENTER, CENTROID, LINEAR, X, Y, Z, W, FACE, ANCILLARY = (1 << n for n in (0, 1, 2, 5, 8, 9, 10, 11, 12, 13))
# DB_SHADER_CONTROL
DEPTH, KILL, MASK, WRITES, ORDERED = 1, 1 << 6, 1 << 8, 3 << 9, 1 << 16
# PA_CL_VS_OUT_CNTL
POINT_SIZE, LAYER, VIEWPORT, MISC, DISTANCES = (1 << n for n in (16, 18, 19, 21, 22))


def program(*defines, source="colour", targets=(RGBA8,), inputs=CENTER, control=0, outputs=0):
    return dict(defines=defines, source=source, targets=targets, inputs=inputs, control=control, outputs=outputs,
                stages=("", "", ""), waves=(32, 64), culls=False, topology=0 if "POINTS" in defines else 3)  # RADV drops the point size of triangles


def grouped(*defines, domain="", geometry="", wave=32, culls=False, **rest):
    """A program that is not passthrough, in one wave size. geometry is its input, its output and its most vertices."""
    topology = 3
    if geometry:
        given, made, most = geometry.split()
        defines += f"INPUT={given}", f"OUTPUT={made}", f"VERTICES={most}"
        topology = {"points": 0, "lines": 1, "triangles": 3, "lines_adjacency": 6, "triangles_adjacency": 8}[given]
    if domain:
        defines, topology = (*defines, "DOMAIN=" + domain.replace(" ", ",")), 10
    stages = domain and "groups.tesc", domain and "groups.tese", geometry and "groups.geom"
    return program(*defines, **rest) | dict(stages=stages, waves=(wave,), culls=culls, topology=topology)


def texture(kind, read, target=RGBA32F, shadow=""):
    sampler = f"{kind.replace('texture', 'sampler')}{shadow}(image, filtering)"
    return program(f"TYPE={kind}", "READ=" + read.replace("@", sampler), source="texture", targets=(target,))


PROGRAMS = {
    "colour": program(),
    "float": program(targets=(RGBA32F,)),
    "uint": program("RESULT=uvec4", targets=(RGBA32UI,)),
    "sint": program("RESULT=ivec4", targets=(RGBA32I,)),
    "flat": program("INTERPOLATION=flat"),
    "noperspective": program("INTERPOLATION=noperspective", inputs=LINEAR),
    "centroid": program("INTERPOLATION=centroid", inputs=CENTROID),
    "targets": program("TARGETS", targets=(RGBA8, RGBA16F, 0, RGBA32F)),
    "dual": program("DUAL"),
    "discard": program("DISCARDS", control=KILL),
    "derivatives": program("DERIVATIVES"),
    "builtins": program("BUILTINS", inputs=CENTER | X | Y | Z | W | FACE),
    "depth": program("DEPTH", control=DEPTH),
    "samples": program("SAMPLES", "INTERPOLATION=sample", inputs=SAMPLE | ANCILLARY),
    "mask": program("MASKS", control=MASK),
    "paint": program("PAINTS", inputs=CENTER | X | Y, control=WRITES),
    "interlock": program(source="interlock", inputs=CENTER | X | Y, control=WRITES | ORDERED),
    "distances": program("DISTANCES", outputs=DISTANCES | 0b011 | 0b111 << 8),
    "points": program("POINTS", outputs=MISC | POINT_SIZE),
    "layers": program("LAYERS", outputs=MISC | LAYER),
    "viewports": program("VIEWPORTS", outputs=MISC | VIEWPORT),
    "stores": program("STORES"),
    "texture": texture("texture2D", "texture(@, uv.xy)", RGBA8),
    "bias": texture("texture2D", "texture(@, uv.xy, uv.w)", RGBA8),
    "offset": texture("texture2D", "textureLodOffset(@, uv.xy, 0, ivec2(3, -2))"),
    "gather": texture("texture2D", "textureGather(@, uv.xy, 1)"),
    "shadow": texture("texture2D", "textureLod(@, uv.xyz, 0)", shadow="Shadow"),
    "size": texture("texture2DArray", "vec4(textureSize(@, int(uv.w + 0.5)), textureQueryLevels(@))"),
    "1d": texture("texture1D", "textureLod(@, uv.x, uv.w)"),
    "2d": texture("texture2D", "textureLod(@, uv.xy, uv.w)"),
    "2d-uint": texture("utexture2D", "textureLod(@, uv.xy, uv.w)"),
    "2d-sint": texture("itexture2D", "textureLod(@, uv.xy, uv.w)"),
    "array": texture("texture2DArray", "textureLod(@, uv.xyz, uv.w)"),
    "cube": texture("textureCube", "textureLod(@, uv.xyz, uv.w)"),
    "3d": texture("texture3D", "textureLod(@, uv.xyz, uv.w)"),
    "msaa": texture("texture2DMS", "texelFetch(@, ivec2(uv.xy * 64), int(uv.x * 64) & 3)"),
    "culling": grouped(culls=True),
    "culling-wave64": grouped("DISTANCES", culls=True, wave=64, outputs=DISTANCES | 0b011 | 0b111 << 8),
    "geometry": grouped("INVOCATIONS=3", geometry="triangles triangle_strip 3"),
    "geometry-ribbons": grouped("RIBBONS", geometry="points triangle_strip 80", wave=64),
    "geometry-many-invocations": grouped("RIBBONS", "INVOCATIONS=9", geometry="points triangle_strip 30"),
    "geometry-lines": grouped(geometry="lines_adjacency line_strip 4"),
    "geometry-points": grouped("POINTS", geometry="lines points 2", outputs=MISC | POINT_SIZE),
    "geometry-adjacency": grouped("ADJACENT_TRIANGLES", geometry="triangles_adjacency triangle_strip 6"),
    "geometry-layers": grouped("LAYERS", "INVOCATIONS=3", geometry="triangles triangle_strip 3", outputs=MISC | LAYER),
    **{f"{domain}-{spacing}": grouped(domain=f"{domain} {spacing}_spacing cw")
       for domain in ("triangles", "quads", "isolines") for spacing in ("equal", "fractional_odd", "fractional_even")},
    "triangles-ccw": grouped(domain="triangles equal_spacing ccw"),
    "quads-points": grouped("POINTS", domain="quads equal_spacing point_mode", outputs=MISC | POINT_SIZE),
    "quads-geometry": grouped(domain="quads fractional_odd_spacing cw", geometry="triangles triangle_strip 3"),
}

# The registers that RADV chooses for a program that runs in groups: SPI_SHADER_PGM_RSRC2_GS, and those of the geometry engine.
GROUP_REGISTERS = 0xb22c, 0x287fc, 0x28a44, 0x28a6c, 0x28aac, 0x28b38, 0x28b4c, 0x28b54, 0x28b90

# RADV's pointers are 32 bits, and its code supplies a high half that no process can map.
HIGH_HALF = re.compile(r"(s_movk_i32 s\d+, 0x8000 +; b0..)8000")
ARENA = "0003"


def machine_code(listing):
    listing = re.sub(r"(.*\n)\s*\(then repeated (\d+) times\)\n", lambda m: m[1] * (1 + int(m[2])), listing)
    words = " ".join(re.findall(r";((?: [0-9a-f]{8})+)$", HIGH_HALF.sub(r"\g<1>" + ARENA, listing), re.M))
    return b"".join(bytes.fromhex(word)[::-1] for word in words.split())


def registers(packets):
    words, found = [int(word) for word in packets.split()], {}
    while words:
        opcode, length = words[0] >> 8 & 0xff, (words[0] >> 16 & 0x3fff) + 2
        if base := {0x69: 0x28000, 0x76: 0xb000}.get(opcode):
            found |= {base + 4 * ((words[1] & 0xffff) + i): value for i, value in enumerate(words[2:length])}
        words = words[length:]
    return {register: found.get(register, 0) for register in GROUP_REGISTERS}


def store(data, suffix):
    """Names a file by its content, since programs share stages."""
    name = hashlib.sha256(data).hexdigest()[:8] + suffix
    Path("out", name).write_bytes(data)
    return name


def build(name, p, tmp):
    def glslang(source, *extra):
        out = f"{tmp}/{source}.spv"
        subprocess.run(["glslangValidator", "--quiet", "-V", "-g0", f"glsl/{source}", "-o", out,
                        *(f"-D{d}" for d in p["defines"] + extra)], check=True)
        return out

    sources = "scene.vert", p["source"] + ".frag"
    entry = {"SPIRV": [store(Path(glslang(s)).read_bytes(), ".spv") for s in sources]}
    dual = "DUAL" in p["defines"]
    between = [s and glslang(s) for s in p["stages"]]
    modules = [glslang(s, "RDNA") for s in sources] + between
    for wave in p["waves"]:
        flags = "gewave32,pswave32," * (wave == 32) + "nggc" * p["culls"]
        env = os.environ | {"VK_ICD_FILENAMES": "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json", "RADV_PERFTEST": flags,
                            "RADV_FORCE_FAMILY": "navi10", "MESA_SHADER_CACHE_DISABLE": "true"}
        command = [f"{tmp}/radvdump", *modules, str(int(dual)), str(p["topology"]), *map(str, p["targets"])]
        text = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
        if "-v" in sys.argv:
            print("#", name, text)
        packets, *hull, vertex, pixel = re.split(r"^== .*", text, flags=re.M)
        entry[f"Wave{wave}"] = [store(machine_code(stage), ".bin") for stage in (vertex, pixel)]
    if any(between) or p["culls"]:
        entry["Groups"] = {"SPIRV": [m and store(Path(m).read_bytes(), ".spv") for m in between], "Registers": registers(packets),
                           "Hull": "".join(store(machine_code(stage), ".bin") for stage in hull)}
    return entry | {
        "Params": len(set(re.findall(r"attr(\d+)", pixel))),
        "Flat": "v_interp_mov" in pixel,
        "Exports": [EXPORTS[t] for t in p["targets"] * (1 + dual)],
        "Inputs": p["inputs"], "Control": p["control"], "Outputs": p["outputs"],
    }


os.chdir(Path(__file__).parent)
index = Path("out/programs.json")
built = json.loads(index.read_text())
with tempfile.TemporaryDirectory() as tmp:
    subprocess.run(["cc", "-O1", "radvdump.c", "-o", f"{tmp}/radvdump", "-lvulkan"], check=True)
    for name in [arg for arg in sys.argv[1:] if arg != "-v"] or PROGRAMS:
        built[name] = build(name, PROGRAMS[name], tmp)
text = "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(built[name])}" for name in PROGRAMS) + "\n}\n"
index.write_text(text)
for file in Path("out").iterdir():
    if file != index and file.name not in text:
        file.unlink()
