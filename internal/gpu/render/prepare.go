package render

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"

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
	r.library.preparer.add(func() {
		state, err := p.likelyState()
		if err == nil {
			_, err = r.library.obtain(&shadercore.Request{State: state, Memory: newSnapshot(r.config.Memory)}, nil)
		}
		if err != nil {
			r.config.Log.Debug().Err(err).Msgf("%s is left until it is used", describe(p.Stage, state.Address))
		}
	}, r.config.Log.GetLevel() <= zerolog.InfoLevel)
}

// WaitPrepared returns once the background has nothing left to do.
func (r *Renderer) WaitPrepared() { r.library.preparer.workers.Wait() }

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

// preparer runs jobs in order, on as many goroutines as there are cores.
type preparer struct {
	workers sync.WaitGroup

	mu      sync.Mutex
	jobs    []func()
	running int
	stopped bool
	bar     progressBar
}

func (p *preparer) add(job func(), show bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	if p.running == 0 {
		if p.bar = (progressBar{due: time.Now().Add(barDelay)}); show && isatty.IsTerminal(os.Stderr.Fd()) {
			p.bar.out = os.Stderr
		}
	}
	p.jobs = append(p.jobs, job)
	if p.bar.total++; p.running < runtime.NumCPU() {
		p.running++
		p.workers.Go(p.work)
	}
}

func (p *preparer) work() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.jobs) > 0 {
		job := p.jobs[0]
		p.jobs = p.jobs[1:]
		p.mu.Unlock()
		job()
		p.mu.Lock()
		p.bar.advance(time.Now())
	}
	if p.running--; p.running == 0 {
		p.bar.erase()
	}
}

// stop drops the jobs that have not begun, and waits for the others.
func (p *preparer) stop() {
	p.mu.Lock()
	p.jobs, p.stopped = nil, true
	p.mu.Unlock()
	p.workers.Wait()
}

// The bar appears only for work that takes a while.
const barDelay, barInterval, barWidth = 300 * time.Millisecond, 100 * time.Millisecond, 30

// progressBar is one line of a terminal. Without out it shows nothing.
type progressBar struct {
	out         io.Writer
	done, total int
	due         time.Time
	shown       bool
}

// eraseLine clears from the cursor on. The bar leaves the cursor at its start, so that other output replaces it.
const eraseLine = "\x1b[K"

func (b *progressBar) advance(now time.Time) {
	if b.done++; b.out == nil || now.Before(b.due) {
		return
	}
	b.due, b.shown = now.Add(barInterval), true
	_, _ = fmt.Fprintf(b.out, "%sPreparing shaders [%-*s] %d/%d\r", eraseLine, barWidth, strings.Repeat("#", barWidth*b.done/b.total), b.done, b.total)
}

func (b *progressBar) erase() {
	if b.shown {
		_, _ = io.WriteString(b.out, eraseLine)
	}
}
