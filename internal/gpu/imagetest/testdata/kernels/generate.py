#!/usr/bin/env python3
"""Builds the compute corpus's heavy kernels at real sizes, and their GLSL twins in this folder.

Needs clang-19, llc-19, ld.lld-19 and glslang-tools.
"""
import importlib.util, json, struct, subprocess, sys, tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
spec = importlib.util.spec_from_file_location("corpus", HERE / "../../../../shadercase/testdata/corpus/generate.py")
corpus = importlib.util.module_from_spec(spec)
spec.loader.exec_module(corpus)

# The corpus has its small sizes in the source.
RESIZE = {
    "bc1": {"LY * 16": "(GY * 8 + LY) * 1024", "(LY * 4 + t / 4) * 64": "((GY * 8 + LY) * 4 + t / 4) * 4096"},
    "blur": {},
    "light_cull": {"y * 16": "y * 3840", "GY * 2": "GY * 480"},
    "matmul": {"* 32": "* 1024"},
    "raymarch": {"y * 16": "y * 1920", "x - 7.5f, 5.5f - y, 14": "x - 959.5f, 400.5f - y, 1200"},
    "skinning": {},
    "tonemap": {"LY) / 7.5f": "LY) / 259200.0f"},
}


def build(name, tmp):
    text = (corpus.SRC / f"heavy_{name}.cl").read_text()
    for small, real in RESIZE[name].items():
        assert small in text, (name, small)
        text = text.replace(small, real)
    (tmp / "k.cl").write_text(text)
    kernel = corpus.Kernel(tmp / "k.cl")
    subprocess.run(["glslangValidator", "--quiet", "-V", "-g0", HERE / f"{name}.comp", "-o", HERE / f"out/{name}.spv"], check=True)
    entry = {"GroupSize": kernel.size, "Resources": {}}
    for wave in 32, 64:
        sections, symbols = corpus.compile_gpu(kernel, tmp, "gfx1013", wave, 3)
        code = sections[".text"][1]
        if sections.get(".tables", (0, b""))[1]:
            code = code.ljust(sections[".tables"][0] - corpus.CODE, b"\0") + sections[".tables"][1]
        lds, private, _, rsrc1, rsrc2, _ = struct.unpack("<III36xIIH6x", sections[".kd"][1])
        assert symbols["k"] == corpus.CODE and not private
        (HERE / f"out/{name}.w{wave}.bin").write_bytes(code)
        entry["Resources"][wave] = [rsrc1, rsrc2 | -(-lds // 512) << 15]
    return entry


with tempfile.TemporaryDirectory() as tmp:
    rows = [f"{json.dumps(name)}: {json.dumps(build(name, Path(tmp)))}" for name in RESIZE]
(HERE / "out/kernels.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
