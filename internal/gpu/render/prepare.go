package render

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/defaults"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Register is an entry of a shader header's register list.
type Register = gpu.Register

// Program is a shader as a title registers it.
type Program struct {
	Stage abi.Stage
	// Shader and Context are its registers, with the code's address patched in.
	Shader, Context []Register
	// Wave32 is needed for a compute or vertex program, whose wave size is in neither list.
	Wave32 bool
}

// Prepare starts to compile a program in the background. Any goroutine may call it.
// A program that fails here is compiled again, and reported, if it is used.
func (r *Renderer) Prepare(p Program) {
	l := r.library
	l.preparer.add(translating, func() {
		var m *module
		state, err := p.likelyState()
		if err == nil {
			m, err = l.find(&shadercore.Request{State: state, Memory: newSnapshot(r.config.Memory)}, nil)
		}
		if err != nil {
			l.log.Debug().Err(err).Msgf("%s is left until it is used", describe(p.Stage, state.Address))
			return
		}
		l.preparer.add(admitting, func() { _ = l.admit(m, state.Stage) })
	})
}

var registerPool = sync.Pool{New: func() any { return new(gpu.Registers) }}

// likelyState guesses what the registers will be when the program is used.
func (p *Program) likelyState() (abi.State, error) {
	g := registerPool.Get().(*gpu.Registers)
	defer registerPool.Put(g)
	g.Context, g.Shader = defaults.State().Context, defaults.State().Shader
	for i := range uint32(len(abi.PixelState{}.InputControl)) {
		g.Context[regs.PSInputControl0+i] = i
	}
	for _, r := range p.Shader {
		g.Shader[r.Offset%uint32(len(g.Shader))] = r.Value
	}
	for _, r := range p.Context {
		g.Context[r.Offset%uint32(len(g.Context))] = r.Value
	}
	var initiator uint32
	if g.Context[regs.ShaderStagesEnable] = regs.NGGPassthrough; p.Wave32 {
		g.Context[regs.ShaderStagesEnable] |= regs.NGGWave32
		initiator = regs.DispatchWave32
	}
	switch p.Stage {
	case abi.Compute:
		return regs.ComputeProgramState(g, initiator), nil
	case abi.Pixel:
		return regs.PixelProgramState(g, new(regs.Outputs)), nil
	}
	return regs.VertexProgramState(g)
}

// phase is a step of preparing. Each has the cores only when the earlier ones have no jobs, since
// the driver can be a hundred times slower than the compiler.
type phase int

const (
	translating phase = iota
	saving
	admitting
	phases
)

// preparer runs the jobs of each phase in order, on as many goroutines as there are cores.
type preparer struct {
	workers sync.WaitGroup
	// show allows a progress bar.
	show bool

	mu      sync.Mutex
	jobs    [phases][]func()
	running int
	stopped bool
	bar     progressBar
}

func (p *preparer) add(in phase, job func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped && in != saving {
		return
	}
	if p.running == 0 {
		if p.bar = (progressBar{due: time.Now().Add(barDelay)}); p.show && isatty.IsTerminal(os.Stderr.Fd()) {
			p.bar.out = os.Stderr
		}
	}
	if p.jobs[in] = append(p.jobs[in], job); in == translating {
		p.bar.total++
	}
	if p.running < runtime.NumCPU() {
		p.running++
		p.workers.Go(p.work)
	}
}

func (p *preparer) work() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		in := slices.IndexFunc(p.jobs[:], func(jobs []func()) bool { return len(jobs) > 0 })
		if in < 0 {
			break
		}
		job := p.jobs[in][0]
		p.jobs[in] = p.jobs[in][1:]
		p.mu.Unlock()
		job()
		p.mu.Lock()
		p.bar.advance(phase(in), time.Now())
	}
	if p.running--; p.running == 0 {
		p.bar.erase()
	}
}

// stop drops the compiling that has not begun, and waits for the rest.
func (p *preparer) stop() {
	p.mu.Lock()
	p.jobs[translating], p.jobs[admitting], p.stopped = nil, nil, true
	p.mu.Unlock()
	p.workers.Wait()
}

// The bar appears only for work that takes a while.
const barDelay, barInterval, barWidth = 300 * time.Millisecond, 100 * time.Millisecond, 30

// progressBar is one line of a terminal. Without out it shows nothing.
type progressBar struct {
	out   io.Writer
	done  [phases]int
	total int
	due   time.Time
	shown bool
}

// eraseLine clears from the cursor on. The bar leaves the cursor at its start, so that other output replaces it.
const eraseLine = "\x1b[K"

func (b *progressBar) advance(in phase, now time.Time) {
	if b.done[in]++; b.out == nil || in == saving || now.Before(b.due) {
		return
	}
	b.due, b.shown = now.Add(barInterval), true
	what, done := [phases]string{translating: "Translating shaders", admitting: "Building pipelines"}[in], min(b.done[in], b.total)
	_, _ = fmt.Fprintf(b.out, "%s%s [%-*s] %d/%d\r", eraseLine, what, barWidth, strings.Repeat("#", barWidth*done/b.total), done, b.total)
}

func (b *progressBar) erase() {
	if b.shown {
		_, _ = io.WriteString(b.out, eraseLine)
	}
}
