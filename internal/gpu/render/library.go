package render

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// stageKinds has what each stage is called, and where it runs on the host.
var stageKinds = map[abi.Stage]struct {
	name string
	host vulkan.Stages
}{
	abi.Compute:      {"compute", vulkan.ComputeStage},
	abi.Vertex:       {"vertex", vulkan.VertexStage},
	abi.Pixel:        {"pixel", vulkan.FragmentStage},
	abi.LegacyVertex: {"vertex", vulkan.VertexStage},
	abi.Primitive:    {"primitive", vulkan.ComputeStage},
	abi.Hull:         {"hull", vulkan.ComputeStage},
}

func describe(stage abi.Stage, address uint64) string {
	return fmt.Sprintf("the %s program at %#x", stageKinds[stage].name, address)
}

// ShaderStats counts the work of compiling. The times add up over all cores.
type ShaderStats struct {
	// Compiled counts the modules that were translated, and Loaded those that came from disk.
	Compiled, Loaded, Pipelines int
	// Translating is the time to SPIR-V, and Driver the driver's time for pipelines.
	Translating, Driver time.Duration
}

// library has every module and pipeline. Any goroutine may use it.
type library struct {
	device   *vulkan.Device
	target   abi.Target
	log      zerolog.Logger
	validate bool
	store    store
	preparer preparer

	mu              sync.Mutex
	families        map[familyKey]*family
	setLayouts      map[string]*setLayout
	pipelineLayouts map[layoutKey]*vulkan.PipelineLayout
	owned           []stream.Destroyer
	stats           ShaderStats
}

// familyKey is a state, less its address, and the start of the code: its length is known only once it is compiled.
type familyKey struct {
	state       abi.State
	fingerprint [sha256.Size]byte
}

// family is the modules that may serve a key.
type family struct {
	// mu is held while one is compiled, so that a draw waits for the background instead of repeating it.
	mu              sync.Mutex
	loaded, unsaved bool
	modules         []*module
}

// module is a compiled shader.
type module struct {
	*shadercore.Shader
	// address is where the program was, and words what its Code held.
	address uint64
	words   []uint32

	// These are set by admit.
	admitting sync.Mutex
	layout    *setLayout
	compute   *vulkan.Pipeline
}

func newLibrary(device *vulkan.Device, c *Config) (*library, error) {
	l := &library{
		device: device, target: TargetOf(device), log: c.Log, validate: c.ValidateShaders,
		families: map[familyKey]*family{}, setLayouts: map[string]*setLayout{}, pipelineLayouts: map[layoutKey]*vulkan.PipelineLayout{},
	}
	l.preparer.show = c.Log.GetLevel() <= zerolog.InfoLevel
	if _, err := exec.LookPath("spirv-val"); err != nil && l.validate {
		return nil, fmt.Errorf("shaders cannot be validated: %w", err)
	}
	return l, l.openStore(c.CacheDir)
}

func (l *library) close() {
	l.preparer.stop()
	l.closeStore()
	for _, object := range slices.Backward(l.owned) {
		object.Destroy()
	}
	s := l.statistics()
	l.log.Info().Int("compiled", s.Compiled).Int("loaded", s.Loaded).Int("pipelines", s.Pipelines).
		Stringer("translating", s.Translating.Round(time.Millisecond)).Stringer("driver", s.Driver.Round(time.Millisecond)).Msg("shaders")
}

func (l *library) statistics() ShaderStats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stats
}

func (l *library) count(change func(*ShaderStats)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.stats)
}

// fingerprint hashes code up to the first word that looks like s_endpgm.
func fingerprint(memory abi.Memory, address uint64) [sha256.Size]byte {
	const endProgram, maxBytes, stepBytes = 0xbf810000, 64 << 10, 256 // code is aligned to a step
	h, words := sha256.New(), make([]uint32, stepBytes/4)
	for at := address; at < address+maxBytes && memory.Read(at, words); at += stepBytes {
		if end := slices.Index(words, endProgram); end >= 0 {
			h.Write(pm4.Bytes(words[:end]))
			break
		}
		h.Write(pm4.Bytes(words))
	}
	return [sha256.Size]byte(h.Sum(nil))
}

// readCode appends the code that the module would have if its program were at address.
func (m *module) readCode(words []uint32, memory abi.Memory, address uint64) (_ []uint32, mapped bool) {
	for _, r := range m.Code {
		start, n := len(words), int(r.Size/4)
		if words = slices.Grow(words, n)[:start+n]; !memory.Read(r.Address+address-m.address, words[start:]) {
			return words, false
		}
	}
	return words, true
}

// matches reports whether the program at an address is the module's. It reuses scratch.
func (m *module) matches(memory abi.Memory, address uint64, scratch *[]uint32) (same bool) {
	if address != m.address && !m.Movable {
		return false
	}
	*scratch, same = m.readCode((*scratch)[:0], memory, address)
	return same && bytes.Equal(pm4.Bytes(*scratch), pm4.Bytes(m.words))
}

// obtain is find for a module that is about to be used.
func (l *library) obtain(request *shadercore.Request, bindings *abi.Bindings) (*module, error) {
	m, err := l.find(request, bindings)
	if err != nil {
		return nil, err
	}
	return m, l.admit(m, request.Stage)
}

// find returns a module for a request, from memory, the disk or the compiler. With user data it
// is one that has just been bound to bindings.
func (l *library) find(request *shadercore.Request, bindings *abi.Bindings) (*module, error) {
	key := familyKey{request.State, fingerprint(request.Memory, request.Address)}
	key.state.Address = 0
	l.mu.Lock()
	f := l.families[key]
	if f == nil {
		f = new(family)
		l.families[key] = f
	}
	l.mu.Unlock()

	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.loaded {
		f.loaded, f.modules = true, l.loadFamily(&key)
	}
	binds := func(m *module) bool {
		return request.UserData == nil || m.Bind(request.UserData, request.Memory, bindings)
	}
	var scratch []uint32
	for _, m := range f.modules {
		if m.matches(request.Memory, request.Address, &scratch) && binds(m) {
			return m, nil
		}
	}
	m, err := l.compile(request)
	if err != nil {
		return nil, err
	}
	f.modules = append(f.modules, m)
	l.saveLater(&key, f)
	if !binds(m) {
		return nil, errors.New("its descriptors changed while it was compiled")
	}
	return m, nil
}

func (l *library) compile(request *shadercore.Request) (*module, error) {
	start := time.Now()
	shader, err := shadercore.Compile(request, l.target)
	if err != nil {
		return nil, err
	}
	l.count(func(s *ShaderStats) { s.Compiled, s.Translating = s.Compiled+1, s.Translating+time.Since(start) })
	if err := l.checkOldest(request); err != nil {
		return nil, err
	}
	m := &module{Shader: shader, address: request.Address}
	m.words, _ = m.readCode(nil, request.Memory, m.address)
	return m, nil
}

// admit checks a module and makes its Vulkan objects, the first time.
func (l *library) admit(m *module, stage abi.Stage) error {
	m.admitting.Lock()
	defer m.admitting.Unlock()
	if m.layout != nil {
		return nil
	}
	host := m.hostStages(stage)
	if err := errors.Join(checkFeatures(l.device, host, m.SPIRV), checkLimits(l.device, &m.Info), l.checkFeed(m), l.check(m.SPIRV, m.Feed)); err != nil {
		return err
	}
	layout, err := l.setLayout(bindingsOf(&m.Info, host))
	if err != nil {
		return err
	}
	if host&vulkan.ComputeStage != 0 {
		m.compute, err = l.pipeline(layoutKey{layout}, func(p *vulkan.PipelineLayout) (*vulkan.Pipeline, error) {
			return l.device.NewComputePipeline(p, m.SPIRV, l.subgroupSize(m))
		})
	}
	if err == nil {
		m.layout = layout
	}
	return err
}

// check runs spirv-val on modules, if that was asked for. It passes over those that are nil.
func (l *library) check(modules ...[]uint32) error {
	environments := map[abi.Version]string{abi.SPIRV13: "vulkan1.1", abi.SPIRV14: "vulkan1.2", abi.SPIRV15: "vulkan1.2", abi.SPIRV16: "vulkan1.3"}
	for _, spirv := range modules {
		if !l.validate || spirv == nil {
			continue
		}
		environment := environments[abi.Version(spirv[1])]
		cmd := exec.Command("spirv-val", "--target-env", environment, "-")
		cmd.Stdin = bytes.NewReader(pm4.Bytes(spirv))
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("spirv-val refuses its module for %s: %w: %s", environment, err, bytes.TrimSpace(out))
		}
	}
	return nil
}

// checkOldest also validates a program as SPIR-V 1.3, which has no mesh shaders and allows less.
func (l *library) checkOldest(request *shadercore.Request) error {
	if !l.validate {
		return nil
	}
	target := l.target
	target.Version, target.Mesh = abi.SPIRV13, abi.MeshLimits{}
	shader, err := shadercore.Compile(request, target)
	if err != nil {
		return err
	}
	return l.check(shader.SPIRV, shader.Feed)
}

// pipeline has create make a pipeline for some set layouts. The library owns it.
func (l *library) pipeline(sets layoutKey, create func(*vulkan.PipelineLayout) (*vulkan.Pipeline, error)) (*vulkan.Pipeline, error) {
	layout, err := l.pipelineLayout(sets)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	pipeline, err := create(layout)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stats.Pipelines++
	l.stats.Driver += time.Since(start)
	l.owned = append(l.owned, pipeline)
	return pipeline, nil
}

// explain leaves a file with which a request that failed can be compiled again, and names it in the error.
func (l *library) explain(request *shadercore.Request, cause error) error {
	err := fmt.Errorf("%s: %w", describe(request.Stage, request.Address), cause)
	data, problem := shadercore.MarshalRequest(request, l.target)
	if problem != nil {
		return err
	}
	sum := fingerprint(request.Memory, request.Address)
	name := fmt.Sprintf("caliban-%s-%x.json", stageKinds[request.Stage].name, sum[:6])
	path, problem := l.store.leave(name, data)
	if problem != nil {
		return fmt.Errorf("%w (its request could not be saved: %w)", err, problem)
	}
	return fmt.Errorf("%w\nTo compile it again: caliban shader compile %q -o out.spv", err, path)
}

// leave writes a file in the cache's folder or, failing that, under a fresh name among the temporary files.
func (s *store) leave(name string, data []byte) (path string, err error) {
	if dir := filepath.Join(s.dir, "failed"); s.dir != "" && os.MkdirAll(dir, 0o755) == nil {
		if path = filepath.Join(dir, name); os.WriteFile(path, data, 0o644) == nil {
			return path, nil
		}
	}
	file, err := os.CreateTemp("", "*-"+name)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}
