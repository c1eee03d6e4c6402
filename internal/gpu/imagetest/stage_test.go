package imagetest

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
	"github.com/caliban-hle/caliban/internal/gpu/render"
)

var keep = flag.String("keep", "", "write the texels of both pictures of each scene into this `folder`")

//go:embed testdata/out
var out embed.FS

// built returns a file that generate.py wrote.
func built(name string) string {
	data, err := out.ReadFile("testdata/out/" + name)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// A program is a vertex and a pixel stage, with the register values that their RDNA code expects.
type program struct {
	SPIRV, Wave32, Wave64            [2]string
	Flat                             bool
	Exports                          []uint32
	Params, Inputs, Control, Outputs uint32
	Groups                           *groupedProgram // nil for NGG passthrough
}

var programs = sync.OnceValue(func() (all map[string]*program) {
	if err := json.Unmarshal([]byte(built("programs.json")), &all); err != nil {
		panic(err)
	}
	return all
})

type (
	vec4   = [4]float32
	buffer = plain.Buffer
)

type vertex struct {
	position, coordinates vec4
	colour                uint32
	_                     [3]uint32
}

type constants struct{ scale, offset, perInstance, tint vec4 }

type surface struct {
	plain.Image
	format *format
	mode   uint32
	// over, if not nil, is an earlier surface whose guest memory this one takes.
	over *surface
}

type view struct {
	*surface
	level, levels, slice, slices uint32
	swizzle                      [4]plain.Swizzle
	stencil                      bool
}

func (v view) plain() plain.View {
	if v.surface == nil {
		return plain.View{}
	}
	return plain.View{Image: &v.Image, Level: v.level, Levels: v.levels, Slice: v.slice, Slices: v.slices, Swizzle: v.swizzle, Stencil: v.stencil}
}

// part returns one level of one slice.
func (v view) part(level, slice uint32) view {
	return view{surface: v.surface, level: level, levels: 1, slice: slice, slices: 1}
}

// A draw is described in Vulkan's terms.
type draw struct {
	plain.State
	constants
	program                string
	colors                 [plain.MaxTargets]view
	depth, texture, canvas view
	sampler                plain.Sampler
	storage                *buffer

	vertices                        []vertex
	indices                         []uint32
	first, instances, firstInstance uint32
	baseVertex                      int32

	// The rest is for the title alone. override sets registers after all the others.
	wave64     bool
	indexBytes int
	call       call
	override   func(*title)
}

func (d *draw) programs() *program { return programs()[d.program] }
func (d *draw) anyTarget() view    { return cmp.Or(d.colors[0], d.depth) }
func (d *draw) count() uint32      { return uint32(cmp.Or(len(d.indices), len(d.vertices))) - d.first }

func (d *draw) targets() plain.Targets {
	targets := plain.Targets{Depth: d.depth.plain()}
	for i, v := range d.colors {
		targets.Colors[i] = v.plain()
	}
	return targets
}

func (d *draw) plain() plain.Draw {
	p := plain.Draw{
		Vertex: built(d.programs().SPIRV[0]), Fragment: built(d.programs().SPIRV[1]), State: d.State,
		Count: d.count(), Instances: d.instances, First: d.first, FirstInstance: d.firstInstance, BaseVertex: d.baseVertex,
	}
	p.Constants, p.Bindings[5] = bytesOf(d.constants), &buffer{Bytes: bytesOf(d.vertices...)}
	if g := d.programs().Groups; g != nil {
		p.Control, p.Evaluation, p.Geometry = g.spirv(0), g.spirv(1), g.spirv(2)
	}
	if d.storage != nil {
		p.Bindings[1] = d.storage
	}
	if d.texture.surface != nil {
		p.Bindings[2], p.Bindings[3] = d.texture.plain(), d.sampler
	}
	if d.canvas.surface != nil {
		p.Bindings[4] = plain.StorageImage(d.canvas.plain())
	}
	if d.indices != nil {
		p.Indices = &buffer{Bytes: bytesOf(d.indices...)}
	}
	return p
}

// A rig is the two ways to draw, on one device.
type rig struct {
	device *vulkan.Device
	plain  *plain.Device
	title  *title
}

func newRig(t testing.TB, config render.Config) *rig {
	if config.Device == nil {
		config.Device = vulkantest.Open(t)
	}
	r := &rig{device: config.Device}
	var err error
	r.plain, err = plain.Open(r.device.Name)
	must(t, err)
	t.Cleanup(r.plain.Close)
	r.title = newTitle(t, config)
	return r
}

// A stage is where one scene is drawn.
type stage struct {
	testing.TB
	*rig
	random *rand.Rand
	// slack is that of format.near, and strays is how many texels may differ by more.
	slack  float64
	strays int
	// shown is all that the scene's checks saw from plain Vulkan.
	shown []byte
}

func (r *rig) stage(t testing.TB) *stage {
	r.title.words = nil
	return &stage{TB: t, rig: r, random: rand.New(rand.NewPCG(1, 2)), slack: 1}
}

type scenes map[string]func(*stage)

// play draws each scene, and returns what each showed.
func (r *rig) play(t *testing.T, group string, list scenes) map[string][]byte {
	shown := map[string][]byte{}
	t.Run(group, func(t *testing.T) {
		for _, name := range sortedKeys(list) {
			t.Run(name, func(t *testing.T) {
				s := r.stage(t)
				if list[name](s); s.shown == nil {
					t.Error("the scene checked nothing")
				}
				must(t, r.device.ValidationErrors())
				shown[name] = s.shown
			})
		}
	})
	return shown
}

// contrast plays scenes that must all look different, which shows that each one's feature matters to its picture.
func (r *rig) contrast(t *testing.T, group string, list scenes) {
	seen, shown := map[string]string{}, r.play(t, group, list)
	for _, name := range sortedKeys(shown) {
		if other, ok := seen[string(shown[name])]; ok {
			t.Errorf("%s: %s and %s look the same in plain Vulkan", group, other, name)
		}
		seen[string(shown[name])] = name
	}
}

// size is the width and height of most pictures.
const size = 64

// image returns the whole of a new surface, full of noise. Sizes that the shape leaves out are 1.
func (s *stage) image(name string, mode uint32, shape plain.Image) view {
	f := formats[name]
	shape.Format, shape.Slices, shape.Levels, shape.Samples = f.Format, max(1, shape.Slices), max(1, shape.Levels), max(1, shape.Samples)
	if shape.Samples == 1 {
		shape.Texels = noise(s.random, &shape, f)
	}
	return view{surface: &surface{Image: shape, format: f, mode: mode}, levels: shape.Levels, slices: shape.Slices}
}

func flat(width, height uint32) plain.Image {
	return plain.Image{Kind: plain.Flat, Width: width, Height: height}
}

// target returns a surface tiled as titles' targets are.
func (s *stage) target(name string) view {
	if formats[name].Depth {
		return s.image(name, sw64KZX, flat(size, size))
	}
	return s.image(name, sw64KRX, flat(size, size))
}

// newDraw returns a draw of triangles over the whole of a target, with every test off.
func newDraw(program string, target view, vertices []vertex) *draw {
	d := &draw{program: program, vertices: vertices, instances: 1, indexBytes: 2, sampler: plain.Sampler{MaxLOD: 15}}
	d.scale, d.tint = vec4{1, 1, 1, 1}, vec4{1, 1, 1, 1}
	d.Topology, d.LineWidth, d.SampleMask = plain.Triangles, 1, 0xffff
	if target.Format.Depth {
		d.depth = target
	} else {
		d.colors[0] = target
	}
	for i := range d.Blend {
		d.Blend[i].Mask = 0xf
	}
	width, height, _ := target.Extent(target.level)
	d.Viewports[0] = plain.Viewport{Width: float32(width), Height: float32(height), MaxDepth: 1}
	d.Scissors[0] = plain.Rect{Width: width, Height: height}
	return d
}

func (s *stage) draw(d *draw) { s.drawAs(d, d) }

// drawAs is for what the title does in a way that Vulkan has no words for.
func (s *stage) drawAs(title, reference *draw) {
	s.title.draw(title)
	s.plain.Draws(reference.targets(), reference.plain()).Record()
}

// finish submits the title's packets and waits for its label.
func (s *stage) finish() {
	s.Helper()
	if s.title.words != nil {
		must(s, s.title.run(s.title.fence()))
	}
}

// write has the CPU replace a surface's texels, once the GPU is done with it.
func (s *stage) write(v view, texels []byte) {
	s.finish()
	s.title.write(v.surface, texels)
	s.plain.Write(&v.Image, texels)
}

// need goes on if the device has a feature. If not, the draw must stop with the feature's name, and the scene ends.
func (s *stage) need(has bool, feature string, d *draw) {
	s.Helper()
	if has {
		return
	}
	s.title.draw(d)
	if err := s.title.run(s.title.fence()); err == nil || !strings.Contains(err.Error(), feature) {
		s.Fatalf("the device lacks %s, but the draw ended with: %v", feature, err)
	}
	s.Skipf("the device lacks %s, and the draw says so", feature)
}

// show draws, and checks every target.
func (s *stage) show(d *draw) {
	s.Helper()
	s.draw(d)
	s.checkTargets(d)
}

func (s *stage) checkTargets(d *draw) {
	s.Helper()
	for _, v := range d.colors {
		if v.surface != nil {
			s.check(v)
		}
	}
	if d.depth.surface != nil {
		s.compare(d.depth)
	}
}

// check compares a surface that the scene has drawn to. Two blank pictures do not pass.
func (s *stage) check(v view) {
	s.Helper()
	const fewestValues = 3
	want, n, values := s.compare(v), int(v.Format.Bytes), map[string]bool{}
	for at := 0; at+n <= len(want) && len(values) < fewestValues; at += n {
		if texel := want[at : at+n]; !bytes.Equal(texel, v.Texels[at:at+n]) {
			values[string(texel)] = true
		}
	}
	if len(values) < fewestValues {
		s.Errorf("plain Vulkan drew only %d different texels", len(values))
	}
}

// compare holds a surface in guest memory against plain Vulkan's, which it returns.
func (s *stage) compare(v view) []byte {
	s.Helper()
	s.finish()
	got, want := s.title.read(v.surface), s.plain.Read(&v.Image)
	s.shown = append(s.shown, want...)
	n, stencil := int(v.Format.Bytes), len(want)-stencilBytes(&v.Image)
	var wrong []string
	for at := 0; at < len(want); at += n {
		f, i := v.format, at/n
		if at >= stencil {
			f, n, i = formats["r8ui"], 1, at-stencil
		}
		if a, b := got[at:at+n], want[at:at+n]; !bytes.Equal(a, b) && !f.near(a, b, s.slack) {
			wrong = append(wrong, fmt.Sprintf("(%d,%d) is %x, not %x", i%int(v.Width), i/int(v.Width), a, b))
		}
	}
	if len(wrong) > s.strays {
		s.Errorf("%d texels differ from plain Vulkan's: %s", len(wrong), strings.Join(wrong[:min(4, len(wrong))], "; "))
	}
	s.keep("title", got)
	s.keep("plain", want)
	return want
}

func (s *stage) keep(name string, texels []byte) {
	if *keep != "" {
		must(s, os.WriteFile(filepath.Join(*keep, strings.ReplaceAll(s.Name(), "/", "-")+"."+name), texels, 0o666))
	}
}

func (s *stage) checkBuffer(b *buffer) {
	s.Helper()
	s.finish()
	got, want := s.title.readable(s.title.buffer(b), len(b.Bytes)), s.plain.ReadBuffer(b)
	if s.shown = append(s.shown, want...); bytes.Equal(want, b.Bytes) {
		s.Error("plain Vulkan stored nothing")
	}
	for at := range want {
		if got[at] != want[at] {
			s.Fatalf("the buffer from byte %d is %.16x, not %.16x", at, got[at:], want[at:])
		}
	}
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
