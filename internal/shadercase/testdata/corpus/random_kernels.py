#!/usr/bin/env python3
"""Builds cases from seeded random kernels. usage: random_kernels.py OUT FIRST_SEED COUNT [VARIANTS]

Writes OUT/src, OUT/cases and OUT/data. As in generate.py, the expected memory comes from
running the source on this CPU. VARIANTS is how many of a kernel's eight to build.
"""
import itertools, math, pathlib, random, re, sys, tempfile

sys.dont_write_bytecode = True
import generate

GROUP_SIZES = ["32", "64", "64", "128", "192", "256", "8,8", "4,4,6", "16,8", "1", "7", "48", "80", "100", "5,3,3", "512"]
STORES = 6  # dwords of output for each lane, beside the final ones

# In these, {} is any expression, {u} a wave-uniform one, {n} a small number and {v} a variable.
INTEGER = """{} + {}; {} - {}; {} * {}; {} ^ {}; {} & {}; {} | {}; ~{}; {} << ({} & 31); {} >> ({} & 31); {} >> {n}; {} << {n};
    (i32){} >> ({} & 31); MIN({}, {}); MAX((i32){}, (i32){}); {c} ? {} : {}; rotl({}, {}); popcount({}); clz({}); ctz({});
    {} / ({} | 1); {} % (({} >> 3) + 0x1000001); {} % 7; (i32){} / 5; (i8){}; (u16){}; ADDSAT({}, {}); SUBSAT((i32){}, (i32){});
    (u64){} * {} >> 32; ({} & 0xffff) * ({} >> 20); __builtin_bitreverse32({}); __builtin_bswap32({}); {c}; ABS((i32){} >> 1)"""
UNIFORM_ONLY = "table[{} & 15]"
PER_LANE = """in[{} & 255]; table[{} & 15]; ((const GLOBAL i8 *)in)[{} & 1023]; ((const GLOBAL u16 *)in)[{} & 511];
    buf_load(u32, buffer, {} & 0x3fc); buf_load(u8, buffer, {} & 0x3ff); buf_load_scalar(u32, buffer, {u} & 0x3fc);
    {w} >> ({} & 63); {w} >> 32; {w} < {w}; (i64){w} > (i64){w}; ubfe({}, {n}, {n} & 15); alignbit({}, {}, {}); byteperm({}, {}, {} & 0x0f0f0f0f);
    sad_u8({}, {}, {}); (u16)((u16){} * (u32)(u16){}); MAX((i16){}, (i16){}); AS(u32, {f} + 0.125f); (i32){f}; {f} < {f};
    (i32)((f64)(i32){} * 0.25 + (f64){f}); half_bits((f16)(i32)({} & 63) * (f16)0.5f + (f16)1); pack_rtz({f} + 0.0625f, 3.0f);
    __builtin_bit_cast(u32, __builtin_bit_cast(u16x2, {}) + __builtin_bit_cast(u16x2, {})); lookup[{} & 7];
    ((const GLOBAL Loose *)((const GLOBAL u8 *)in + {} % 300 * 3))->word; ((const GLOBAL Loose *)((const GLOBAL u8 *)in + ({} & 511)))->pair"""
# Products of these stay exact, so that fusing makes no difference.
FLOAT = """(f32)({} & 1023); (f32)(i8){} * 0.25f; (f32)(u8){} * (f32)(i8){} + 0.5f; MIN({f}, {f}); MAX({f}, -{f}); FLOOR({f});
    ABS({f}); {c} ? {f} : {f}; saturate({f}); {f} + (f32)({} & 15)"""
WIDE = """{w} + {w}; {w} - {}; {w} * {w}; {w} ^ {w}; {w} << ({} & 63); (i64){w} >> ({} & 63); (u64){} * {} + {w}; (u64){} << 32 | {};
    (i64)(i32){}; {c} ? {w} : {w}; {w} % 1000003; MAX({w}, {w})"""
CONDITION = "{} < {}; (i32){} < (i32){}; {} & 1 << {n}; ({} & 3) == 1; {} % 3 != 0; {c} && {c}; {c} || {c}; !{c}; ({} & 31) == {n}"
# These work whichever lanes are active.
ANY_LANES = """popcount(ballot({c})); mbcnt(ballot({c})); readfirstlane({}); ballot({c}) >> 16; ballot({c}) == ballot(1);
    ballot({c}) != 0; __builtin_ctzl(ballot({c}) | 1ul << 63)"""
ALL_LANES = """readlane({}, {u} % WAVE); writelane({u}, {n}, {}); dpp({v}, {}, 0x111, 15, 15, 0); dpp({v}, {}, 0x4e, 11, 13, 0);
    {v} + dpp(0, {}, 0x114, 15, 15, 1); dpp({v}, {}, 0x140, 15, 15, 1); dpp8({}, 0x3b1d8b); permlanex16({v}, 0x76543210, 0xfedcba98);
    permlane16({v}, 0x1f2e3d4c, 0x5b6a7908); bpermute((LANE & 32) | ({} & 31), {}); permute(LANE ^ {n}, {}); swizzle({}, 0x041f)"""


class Scope:
    """What code may do where it stands."""
    def __init__(self, **allowed):
        self.__dict__ = dict(depth=0, group=False, wave=False, meets=False, loop=False, kernel=False, returns=False) | allowed

    def inner(self, **changes):
        return Scope(**self.__dict__ | dict(depth=self.depth + 1) | changes)

    def divergent(self, **changes):
        return self.inner(group=False, wave=False, **changes)


class Writer:
    def __init__(self, seed):
        self.random, self.names, self.functions = random.Random(seed), itertools.count(), []
        self.size = self.random.choice(GROUP_SIZES)
        self.lanes = math.prod(map(int, self.size.split(",")))
        # Each kernel has only some features, or every one would need the whole wave.
        self.has = {f for f in "waves lds atomics private calls gotos returns".split() if self.random.random() < 0.5}
        self.in_kernel, self.calls = False, 0

    def pick(self, choices):
        return self.random.choice(choices.split(";")).strip()

    def fill(self, template, depth, uniform=False):
        holes = {
            "{}": lambda: self.value(depth, uniform), "{u}": lambda: self.value(depth, True), "{c}": lambda: self.condition(depth, uniform),
            "{n}": lambda: str(self.random.randrange(1, 32)), "{v}": self.variable, "{f}": lambda: self.real(depth), "{w}": lambda: self.wide(depth)}
        return re.sub(r"\{[ucnvfw]?\}", lambda hole: holes[hole[0]](), template)

    def variable(self):
        return f"x{self.random.randrange(4)}"

    def value(self, depth, uniform=False):
        if depth <= 0 or self.random.random() < 0.2:
            if self.random.random() < 0.15:
                return f"{self.random.getrandbits(self.random.choice([3, 6, 16, 32]))}u"
            return self.pick("s0; s1") if uniform or self.random.random() < 0.15 else self.variable()
        special = self.in_kernel and self.random.random() < 0.3
        return f"((u32)({self.fill(self.pick((UNIFORM_ONLY if uniform else PER_LANE) if special else INTEGER), depth - 1, uniform)}))"

    def condition(self, depth, uniform=False):
        return f"(!!({self.fill(self.pick(CONDITION if depth > 0 else CONDITION.split('; {c}')[0]), depth - 1, uniform)}))"

    def real(self, depth):
        return f"({self.fill(self.pick(FLOAT if depth > 0 else FLOAT.split('; MIN')[0]), depth - 1)})"

    def wide(self, depth):
        return f"((u64)({self.fill(self.pick(WIDE), depth - 1)}))" if depth > 0 else self.pick("w0; w1")

    def block(self, scope, most=3):
        return "{\n" + "".join(self.statement(scope) + "\n" for _ in range(self.random.randint(1, most))) + "}"

    def statement(self, s):
        nests, has = s.depth < 3, self.has
        options = [
            (3, self.assign), (nests * 3, self.branch), (nests * 2, self.loop), (nests, self.switch), (s.loop * 2, self.leave),
            (nests * 2 * ("gotos" in has), self.tangle), (s.returns * (s.depth > 0) * 0.5, self.early_return), (s.kernel, self.store),
            (s.meets * 4 * ("waves" in has), self.cross_lane), (s.kernel * 2 * ("atomics" in has), self.atomic),
            (s.group * 3 * ("lds" in has), self.exchange), (s.kernel * ("lds" in has), self.own_lds),
            (s.kernel * 2 * ("private" in has), self.private), (2 * bool(self.functions and self.calls), self.call)]
        return self.random.choices([f for _, f in options], [weight for weight, _ in options])[0](s)

    def assign(self, s):
        return self.fill(self.pick("{v} += {}; {v} ^= {}; {v} += {}; w0 += {w}; w1 ^= {w}" + "; s0 += {u}; s1 ^= {u}" * s.group), 3) + ";"

    def branch(self, s):
        uniform = self.random.random() < 0.3
        inner = s.inner() if uniform else s.divergent()
        return f"if {self.condition(2, uniform)} {self.block(inner)}" + (f" else {self.block(inner)}" if self.random.random() < 0.5 else "")

    def loop(self, s):
        uniform, i = self.random.random() < 0.4, f"n{next(self.names)}"
        # The host finds a wave's lanes by their place in the source, which says nothing about iterations.
        inner = s.inner(loop=False, meets=s.meets and s.group) if uniform else s.divergent(loop=True, meets=False)
        rejoin = "barrier();" if uniform and inner.meets and "waves" in self.has else ""
        return f"for (u32 {i} = {self.value(1, uniform)} % 5; {i}; {i}--) {{ {self.variable()} += {i}; {self.block(inner)} {rejoin} }}"

    def switch(self, s):
        labels = [f"case {n}:" for n in self.random.sample(range(8), self.random.randint(2, 4))] + ["default:"]
        arms = "".join(f"{label} {self.block(s.divergent(meets=False), 1)} {self.random.choice(['break;', 'break;', ''])}\n" for label in labels)
        return f"switch ({self.value(1, self.random.random() < 0.3)} & 7) {{\n{arms}}}"

    def leave(self, s):
        return f"if {self.condition(1)} {self.pick('break; continue')};"

    def tangle(self, s):
        """Blocks that jump to one another at random, so that loops have several entries."""
        name, count, uniform = f"t{next(self.names)}", self.random.randint(2, 4), self.random.random() < 0.4
        def jump(): return f"if ({self.condition(1, uniform)} ^ ({name} & 1)) goto {name}_{self.random.randrange(count)};"
        blocks = "".join(f"{name}_{n}: if (!{name}--) goto {name}_end; {self.block(s.divergent(meets=False), 1)} {jump()}\n" for n in range(count))
        return f"{{ u32 {name} = 3 + {self.value(0, uniform)} % 4; if {self.condition(1, uniform)} goto {name}_{count - 1};\n{blocks}{name}_end:; }}"

    def early_return(self, s):
        return self.fill("if (({} & 7) == 0) { out[id * SLOTS] = {v}; return; }", 1)

    def store(self, s):
        at = f"(id * SLOTS + {self.value(0)} % {STORES})"
        return self.fill(self.pick(f"out[{at}] = {{}}; out[{at}] += {{}}; ((GLOBAL u8 *)out)[{at} * 4 + ({{v}} & 3)] = {{}};"
                                   f"((GLOBAL u16 *)out)[{at} * 2 + 1] = {{}}; ((GLOBAL Loose *)((GLOBAL u8 *)(out + id * SLOTS) + ({{v}} & 15)))->word = {{}}"), 2) + ";"

    def cross_lane(self, s):
        return f"{self.variable()} += {self.fill(self.pick(ALL_LANES if s.wave and self.random.random() < 0.6 else ANY_LANES), 1)};"

    def atomic(self, s):
        return self.fill(self.pick("""atomic(add, totals + ({} & 3), {}); atomic(max, totals + 4 + ({u} & 3), {}); atomic(xor, totals + 8, {});
            atomic(add, (GLOBAL u64 *)totals + 5, {w}); atomic(min, (GLOBAL i32 *)totals + 12, (i32){}); atomic(add, totals + 13, {u});
            {v} += atomic(add, out + id * SLOTS + 1, {}); atomic_inc_wrap(totals + 14, 11)"""), 1) + ";"

    def exchange(self, s):
        if self.random.random() < 0.5:
            return self.fill("shared[t] = {}; barrier(); {v} += shared[{} % LANES]; barrier();", 2)
        return self.fill("shared[t] = 0; barrier(); if {c} atomic(%s, shared + {} %% LANES %% 5, {}); barrier(); {v} ^= shared[t %% 5]; barrier();"
                         % self.pick("add; max; xor"), 1)

    def own_lds(self, s):
        return self.fill(self.pick("own[t * 2 + ({v} & 1)] = {}; {v} += own[t * 2 + ({v} & 1)]; ((LOCAL u8 *)own)[t * 8 + ({v} & 7)] = {}"), 1) + ";"

    def private(self, s):
        return self.fill(self.pick("""stack[{} % 70] += {}; {v} ^= stack[{} % 70]; ((PRIVATE u8 *)stack)[{} % 280] = {}; vector[{u} & 7] += {};
            {v} += vector[{u} & 7]; {v} += vector[{} & 7]"""), 1) + ";"

    def call(self, s):
        self.calls -= 1
        name = self.random.choice(self.functions)
        if s.kernel and self.random.random() < 0.4:
            name = f"((Function)functions[{self.value(1, self.random.random() < 0.5)} % {len(self.functions)}])"
        return self.fill(f"{{v}} += {name}({{}}, {{}}, w0, s0);", 1)

    def function(self):
        self.calls = 1  # calls are inlined, so each level of them multiplies the module's size
        name, body = f"f{len(self.functions)}", self.block(Scope(depth=1))
        self.functions.append(name)
        return (f"FUNC u32 {name}(u32 x0, u32 x1, u64 w0, u32 s0) {{\nu32 x2 = ~x0, x3 = x1 * 9, s1 = s0 >> 3; u64 w1 = x0;\n"
                f"{body}\nreturn fold(x0 ^ x1, x2 + x3) + (w0 ^ w1) % 65521;\n}}\n")

    def kernel(self):
        groups, slots, has = self.random.randint(1, 3), STORES + 6, self.has
        text = f"//! wg={self.size} groups={groups}"
        text += self.random.choice(["", " flatscratch=1"]) + self.random.choice(["", " llc=-amdgpu-atomic-optimizer-strategy=DPP"])
        text += (f'\n#include "kernel.h"\n#define LANES {self.lanes}u\n#define SLOTS {slots}\n'
                 "#ifdef __AMDGCN__\n#define LOCAL __local\n#else\n#define LOCAL\n#endif\n"
                 "typedef struct __attribute__((packed)) { u32 word; u16 pair; } Loose;\nCONSTANT u32 lookup[8] = {3, 141, 59, 2653, 5, 897, 93, 238};\n")
        if "calls" in has:
            text += "".join(self.function() for _ in range(self.random.randint(1, 3)))
            text += f"typedef u32 (*Function)(u32, u32, u64, u32);\nCONSTANT u64 functions[] = {{{', '.join('(u64)' + f for f in self.functions)}}};\n"
        self.in_kernel, self.calls = True, 3
        returns = "returns" in has  # after which a barrier, or a lane that is read, could be missing
        top = Scope(kernel=True, meets=True, returns=returns, group=not returns, wave=not returns and self.lanes % 64 == 0)
        text += (f"KERNEL(INOUT(u32, out, {groups * self.lanes * slots}, i), INOUT(u32, totals, 16, bits()), IN(u32, in, 256, edge()), "
                 "UNIFORM(u32, table, 16, bits()), BUF(u32, buffer, 256, bits(), 0, 700, raw), "
                 f"VAL(u32, seed, {self.random.getrandbits(32)})) {{\n")
        text += ("LDS u32 shared[LANES + 5], own[2 * LANES];\nu32 t = LX + WGX * (LY + WGY * LZ), id = GX * LANES + t, s0 = seed, s1 = table[GX];\n"
                 "u32 x0 = in[id & 255], x1 = id * 0x9e3779b9, x2 = in[~t & 255] + t, x3 = t; u64 w0 = (u64)x1 * x2, w1 = (u64)x0 << 29 ^ -(u64)x1 << 33;\n")
        if "lds" in has:
            text += "own[2 * t] = x0; own[2 * t + 1] = x1;\n"
        if "private" in has:
            text += "u32 stack[70]; u32x8 vector = x1; for (u32 i = 0; i < 70; i++) stack[i] = x0 + i;\n"
        text += "".join(self.statement(top) + "\n" for _ in range(self.random.randint(3, 7)))
        results = "x0", "x1", "x2", "x3", "fold(w0 >> 32, w0) + s0", "fold(w1 >> 32, w1) + s1"
        return text + "".join(f"out[id * SLOTS + {STORES + n}] = {r};\n" for n, r in enumerate(results)) + "}\n"


def host_results(k, tmp):
    """Runs the kernel once for each wave size. Undefined behaviour traps."""
    (tmp / "entry.c").write_text(f'#include "{k.path}"\nvoid host_setup(void) {{}}\nvoid host_entry(void) {{ k({", ".join(k.host_args)}); }}\n')
    generate.run(*generate.HOST, *generate.BUILDS["ref"], *k.flags, tmp / "entry.c", tmp / "host.o", "-o", tmp / "host", "-lm", "-pthread")
    args, results = [], {}
    for r in k.regions:
        (tmp / r["name"]).write_bytes(r["data"])
        args += [r["address"], len(r["data"]), tmp / r["name"], tmp / (r["name"] + ".out")]
    for wave in 32, 64:
        generate.run(tmp / "host", wave, *k.size, *k.groups, *args)
        results[wave] = {r["name"]: (tmp / (r["name"] + ".out")).read_bytes() for r in k.regions}
    return results


def main(out, first, count, variants=2):
    generate.ROOT = pathlib.Path(out).resolve()
    (generate.ROOT / "src").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        tmp = pathlib.Path(name)
        generate.run(*generate.HOST, "-O1", "-c", generate.SRC / "host.c", "-o", tmp / "host.o")
        for seed in range(int(first), int(first) + int(count)):
            writer, path = Writer(seed), generate.ROOT / "src" / f"random_{seed}.cl"
            path.write_text(writer.kernel())
            (generate.ROOT / "data" / path.stem).mkdir(parents=True)
            k = generate.Kernel(path)
            expected = host_results(k, tmp)
            for variant in writer.random.sample(list(itertools.product(("gfx1013", "gfx1030"), (32, 64), (1, 3))), int(variants)):
                try:
                    generate.write_case(k, tmp, *variant, expected)
                except RuntimeError as error:  # LLVM 19 crashes on a few
                    if not str(error).startswith("llc"):
                        raise
                    print(f"{path.stem} {variant}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
