package imagetest

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/e2e"
	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
)

var (
	twinFolder = flag.String("twin", "", "keep the demo's recorder and SPIR-V in this `folder`, to run where there are no compilers")
	caliban    = flag.String("caliban", "", "the `binary` that runs the demo, instead of building one")
)

const recordedFrames = 140

// buildTwin returns a folder with the demo's shaders as SPIR-V, and the demo itself built with testdata/recorder.c for its GPU.
func buildTwin(t testing.TB) string {
	dir := *twinFolder
	if dir == "" {
		dir = t.TempDir()
	}
	if _, err := os.Stat(filepath.Join(dir, "eboot.bin")); err == nil {
		return dir
	}
	src := e2e.Root("guest", "demo", "src")
	sources, err := filepath.Glob(filepath.Join(src, "*.c"))
	must(t, err)
	sources = slices.DeleteFunc(sources, func(path string) bool { return filepath.Base(path) == "gpu.c" })
	flags := guesttest.Flags("-ffreestanding", "-mavx2", "-mfma", "-fno-math-errno", "-I"+src, fmt.Sprint("-DFRAMES=", recordedFrames))
	must(t, os.CopyFS(dir, os.DirFS(guesttest.Build(t, "testdata/recorder.c", guesttest.Sources(sources...), flags))))
	shaders, err := filepath.Glob(filepath.Join(src, "shaders", "*.glsl"))
	must(t, err)
	for _, path := range shaders {
		name, stages := strings.TrimSuffix(filepath.Base(path), ".glsl"), map[string]string{"vert": "VERTEX", "frag": "PIXEL"}
		switch name {
		case "common", "vulkan":
			continue
		case "move":
			stages = map[string]string{"comp": "COMPUTE"}
		}
		for stage, macro := range stages {
			out, err := exec.Command("glslangValidator", "-V", "-S", stage, "-D"+macro, "-D"+strings.ToUpper(name),
				filepath.Join(src, "shaders", "vulkan.glsl"), "-o", filepath.Join(dir, name+"."+stage)).CombinedOutput()
			if err != nil {
				t.Fatalf("glslangValidator: %v\n%s", err, out)
			}
		}
	}
	return dir
}

// A record is a line of the recorder's. Objects are known by their guest addresses, and numbers are gpu.h's.
type record struct {
	Call, Program, Hex                   string
	ID                                   uint64
	Width, Height, Levels, Repeats       uint32
	Depth, Blend, Cull, Count, Instances uint32
	Buffers                              [3][2]uint64
	Images                               [2]uint64
}

// A twin plays the recorder's calls in plain Vulkan.
type twin struct {
	testing.TB
	*plain.Device
	dir     string
	memory  map[uint64][]byte
	buffers map[[2]uint64]*buffer
	images  map[uint64]twinImage

	target uint64
	draws  []plain.Draw
	passes []*plain.Pass
	// times has each frame's on the GPU.
	times []time.Duration
}

type twinImage struct {
	plain.Texture
	depth plain.View
}

func (w *twin) spirv(name string) string {
	code, err := os.ReadFile(filepath.Join(w.dir, name))
	must(w, err)
	return string(code)
}

// buffer returns a part of one of the demo's.
func (w *twin) buffer(span [2]uint64) *buffer {
	for start, bytes := range w.memory {
		if w.buffers[span] == nil && span[0]-start < uint64(len(bytes)) {
			w.buffers[span] = &buffer{Bytes: bytes[span[0]-start:][:span[1]]}
		}
	}
	return w.buffers[span]
}

func (w *twin) resources(r *record) (set plain.Resources) {
	set.Constants = w.memory[r.Buffers[0][0]]
	for i, span := range r.Buffers[1:] {
		if span[1] != 0 {
			set.Bindings[1+i] = w.buffer(span)
		}
	}
	for i, id := range r.Images {
		if id != 0 {
			set.Bindings[3+i] = w.images[id].Texture
		}
	}
	return set
}

func (w *twin) addImage(r *record, texels []byte) {
	whole := func(format string, texels []byte) plain.View {
		image := &plain.Image{Format: formats[format].Format, Kind: plain.Flat, Width: r.Width, Height: r.Height, Slices: 1, Levels: r.Levels, Samples: 1, Texels: texels}
		return plain.View{Image: image, Levels: r.Levels, Slices: 1}
	}
	image := twinImage{Texture: plain.Texture{View: whole("rgba8", texels), Sampler: trilinear}}
	if r.Repeats == 0 {
		image.Wrap = [3]plain.Wrap{plain.ClampToEdge, plain.ClampToEdge}
	}
	if r.Depth != 0 {
		image.depth = whole("d32", nil)
	}
	w.images[r.ID] = image
}

func (w *twin) addDraw(r *record) {
	const depthOff, depthReplace, depthLess = 0, 1, 3
	kept := [...]plain.Factor{plain.FactorZero, plain.FactorOne, plain.SrcAlpha, plain.InvSrcAlpha}
	d := plain.Draw{
		Vertex: w.spirv(r.Program + ".vert"), Fragment: w.spirv(r.Program + ".frag"), Count: r.Count, Instances: r.Instances, Resources: w.resources(r),
		State: newDraw("", view{surface: &surface{Image: *w.images[w.target].Image}}, nil).State,
	}
	d.Cull, d.Blend[0] = plain.Cull(r.Cull), blending(plain.FactorOne, kept[r.Blend], plain.Add)
	d.Blend[0].Enable = bit(r.Blend != 0, 0)
	if d.DepthTest, d.DepthWrite, d.DepthCompare = r.Depth != depthOff, r.Depth != depthLess, plain.Less; r.Depth == depthReplace {
		d.DepthCompare = plain.Always
	}
	w.draws = append(w.draws, d)
}

func (w *twin) endPass() {
	if target := w.images[w.target]; w.draws != nil {
		w.passes = append(w.passes, w.Draws(plain.Targets{Colors: [plain.MaxTargets]plain.View{target.View}, Depth: target.depth}, w.draws...))
	}
	w.draws = nil
}

// play draws so many frames, and returns the last.
func (w *twin) play(recording string, frames int) []byte {
	for line := range strings.Lines(recording) {
		var r record
		if line[0] != '{' { // the game's own words
			continue
		}
		must(w, json.Unmarshal([]byte(line), &r))
		bytes, err := hex.DecodeString(r.Hex)
		must(w, err)
		switch r.Call {
		case "image":
			w.addImage(&r, bytes)
		case "buffer":
			w.memory[r.ID] = bytes
		case "move":
			w.passes = append(w.passes, w.Dispatch(plain.Dispatch{Program: w.spirv("move.comp"), Resources: w.resources(&r), Groups: [3]uint32{r.Count, 1, 1}}))
		case "pass":
			w.endPass()
			w.target = r.ID
		case "draw":
			w.addDraw(&r)
		case "show":
			w.endPass()
			w.Finish() // the uploads, which are not timed
			for _, pass := range w.passes {
				pass.Record()
			}
			if w.times, w.passes = append(w.times, w.Finish()), nil; len(w.times) == frames {
				return w.Read(w.images[r.ID].Image)
			}
		}
	}
	w.Fatalf("the recording ends after %d frames", len(w.times))
	return nil
}

// runDemo returns the real demo's time on the GPU.
func runDemo(t testing.TB, u *e2e.User, size string, frames int, flags ...string) time.Duration {
	flags = append(flags, "--headless", "--log-format=json", fmt.Sprint("--frames=", frames), "--set=modules.libSceAgcDriver.options.time_gpu=true")
	r := u.Run(slices.Concat([]string{"demo", size}, flags)...).WantStatus(0)
	for line := range strings.Lines(r.Stderr) {
		var entry struct {
			Busy time.Duration `json:"busy_ns"`
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Busy != 0 {
			return entry.Busy
		}
	}
	t.Fatalf("no time in %s", r)
	return 0
}

// BenchmarkDemo compares the GPU's time for a frame of the demo with that for the same calls in plain
// Vulkan, once the two pictures agree. The first frames are left out. Run it with -benchtime=1x.
func BenchmarkDemo(b *testing.B) {
	device, dir, u := vulkantest.Open(b), buildTwin(b), e2e.NewUser(b)
	size, first, last := "3840x2160", 20, recordedFrames
	if device.Type == vulkan.CPU {
		size, first, last = "320x180", 3, 8
	}
	var err error
	if dir, err = filepath.Abs(dir); err == nil && *caliban != "" {
		u.Binary, err = filepath.Abs(*caliban)
	}
	must(b, err)
	w := &twin{TB: b, dir: dir, memory: map[uint64][]byte{}, buffers: map[[2]uint64]*buffer{}, images: map[uint64]twinImage{}}
	w.Device, err = plain.Open(device.Name)
	must(b, err)
	defer w.Close()
	want := w.play(u.Run("run", dir, "--headless", "--", size).WantStatus(0).Stdout, last)
	var reference time.Duration
	for _, frame := range w.times[first:] {
		reference += frame
	}

	screenshot := filepath.Join(u.Home, "last.png")
	runDemo(b, u, size, last, "--screenshot", screenshot)
	got, wrong := e2e.ReadPNG(b, screenshot).Pix, 0
	for at := 0; at < len(want); at += 4 {
		if want[at+3] = 0xff; !formats["rgba8"].near(got[at:], want[at:], 4) {
			wrong++
		}
	}
	if share := float64(wrong) / float64(len(want)/4); share > 0.01 {
		b.Errorf("%.1f%% of the pixels differ", 100*share)
	}
	for _, mode := range sortedKeys(memoryModes) {
		b.Run(mode, func(b *testing.B) {
			option, frames := fmt.Sprint("--set=modules.libSceAgcDriver.options.copy_memory=", memoryModes[mode].CopyMemory), time.Duration(last-first)
			report(b, "µs/frame", time.Microsecond, (runDemo(b, u, size, last, option)-runDemo(b, u, size, first, option))/frames, reference/frames)
		})
	}
}
