package shadercase_test

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/internal/shadercase/reference"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

var strict = flag.Bool("strict", false, "on Vulkan, also compare what the driver is free to do otherwise")

var mnemonic = regexp.MustCompile(`(?:^|; )(\w+?)(?:_sdwa|_dpp)?\b`)

// opcodes lists the opcodes that a probe names.
func (p *probe) opcodes() (ops []isa.Op) {
	for _, match := range mnemonic.FindAllStringSubmatch(p.code, -1) {
		if op := isa.Lookup(match[1]); op != isa.Invalid {
			ops = append(ops, op)
		}
	}
	return ops
}

func translated(op isa.Op) bool { return shadercore.Untranslated(op) == "" }

// endingProbes stop the wave in some rows, so each gets a kernel of its own.
func endingProbes() (probes []probe) {
	for _, end := range []string{"s_endpgm", "s_endpgm_saved", "s_endpgm_ordered_ps_done", "s_setkill 1"} {
		probes = append(probes, scalarProbe("s_cbranch_scc0 1; %s", end))
	}
	return probes
}

// batches packs probes into kernels, leaving out those with opcodes that are not translated.
// Where a probe allows either wave size, parity picks one.
func batches(probes []probe, size, parity int) (all []*batch) {
	type key struct {
		scalar bool
		target isa.Target
		wave   int
	}
	open := map[key]*batch{}
	for _, p := range probes {
		ops := p.opcodes()
		if slices.ContainsFunc(ops, func(op isa.Op) bool { return !translated(op) }) {
			continue
		}
		k := key{scalar: p.scalar, wave: p.wave}
		if slices.ContainsFunc(ops, func(op isa.Op) bool { return !op.On(isa.GFX1013) }) {
			k.target = isa.GFX1030
		}
		if b := open[k]; b == nil || len(b.probes) == size {
			open[k] = &batch{target: k.target, wave: p.wave}
			if p.wave == 0 {
				open[k].wave = 32 << ((len(all) + parity) % 2)
			}
			all = append(all, open[k])
		}
		open[k].probes = append(open[k].probes, p)
	}
	return all
}

// trial is a batch, with its case and the reference's result once they are needed.
type trial struct {
	*batch
	name   string
	c      *shadercase.Case
	oracle reference.Machine
	want   abi.Regions
}

func trials() (list []*trial) {
	for _, group := range []struct {
		name   string
		probes []probe
		size   int
	}{
		{"scalar", scalarProbes(), 24}, {"end", endingProbes(), 1}, {"vector", vectorProbes(), 24},
		{"wave", crossLaneProbes(), 8}, {"memory", memoryProbes(), 8}, {"program", randomProbes(), 1},
		{"shortcut", shortcutProbes(), 32},
	} {
		packed := batches(group.probes, group.size, 0)
		if *all && group.probes[0].wave == 0 {
			packed = append(packed, batches(group.probes, group.size, 1)...)
		}
		for i, b := range packed {
			list = append(list, &trial{batch: b, name: fmt.Sprint(group.name, i)})
		}
	}
	return list
}

// opcodes lists the opcodes that the trial is sure to run.
func (tr *trial) opcodes() (ops []isa.Op) {
	for _, p := range tr.probes {
		if !strings.HasPrefix(p.name, "program") {
			ops = append(ops, p.opcodes()...)
		}
	}
	return ops
}

func (tr *trial) prepare(t *testing.T) {
	c := tr.build(t)
	want, err := tr.oracle.Run(c)
	if err != nil {
		t.Fatal("reference:", err)
	}
	tr.c, tr.want = c, want
	for _, op := range tr.opcodes() {
		if !tr.oracle.Executed[op] {
			t.Errorf("%v never ran", op)
		}
	}
}

// TestOpcodes runs the probes, and compares their results with those of package reference.
func TestOpcodes(t *testing.T) {
	list := trials()
	runAll := func(t *testing.T, backend shadercase.Backend, trusted reference.Doubt) {
		for i, tr := range list {
			// Lavapipe is slow to compile, memory accesses above all, and the CPU back end has run the same IR.
			sampled := i%24 == 0 || i%4 == 0 && !strings.HasPrefix(tr.name, "memory") || strings.HasPrefix(tr.name, "shortcut")
			if _, onGPU := backend.(shadercase.Vulkan); onGPU && !*all && !sampled {
				continue
			}
			t.Run(tr.name, func(t *testing.T) {
				if tr.c == nil {
					tr.prepare(t)
				}
				got, err := backend.Run(tr.c)
				if err != nil {
					t.Fatal(err)
				}
				(&verdict{got, tr.want, tr.oracle.Doubts, trusted}).check(t, tr.batch)
			})
		}
	}
	t.Run("cpu", func(t *testing.T) { runAll(t, cpu, reference.HostDependent) })
	t.Run("vulkan", func(t *testing.T) {
		trusted := reference.Certain
		if *strict {
			trusted = reference.HostDependent
		}
		runAll(t, openVulkan(t), trusted)
	})
}

func TestEveryTranslatedOpcodeIsExecuted(t *testing.T) {
	tested := map[isa.Op]bool{isa.S_TRAP: true, isa.S_CODE_END: true} // by TestFaults
	tested[isa.S_SETPRIO] = true                                      // it separates the probes
	for _, tr := range trials() {
		for _, op := range tr.opcodes() {
			tested[op] = true
		}
	}
	for op := range isa.Ops() {
		enc := op.Info().Enc
		graphics := enc == isa.MIMG || enc == isa.EXP || op.Info().Src[1] == isa.Attr
		if translated(op) && !graphics && !tested[op] {
			t.Errorf("%v is translated, and has no execution test", op)
		}
	}
}
