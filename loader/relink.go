package loader

import (
	"slices"

	"github.com/caliban-hle/caliban/loader/internal/relink"
	"github.com/caliban-hle/caliban/loader/internal/unwind"
)

// SiteKind is why an instruction cannot run on every host as it is.
type SiteKind uint8

// Kinds of site. Those from SiteSSE4a on are missing from some or all Intel processors.
const (
	SiteFSAccess = SiteKind(relink.FSAccess) // any access through FS
	SiteFSBase   = SiteKind(relink.FSBase)   // RDFSBASE or WRFSBASE
	SiteSyscall  = SiteKind(relink.Syscall)
	SiteSSE4a    = SiteKind(relink.SSE4a)
	SiteSHA      = SiteKind(relink.SHA)
	SiteMonitorX = SiteKind(relink.MonitorX)
	SiteMWaitX   = SiteKind(relink.MWaitX)
	SiteCLZero   = SiteKind(relink.CLZero)
	SiteRDPRU    = SiteKind(relink.RDPRU)
)

func (k SiteKind) String() string {
	return [...]string{
		SiteFSAccess: "fs access", SiteFSBase: "fs base", SiteSyscall: "syscall", SiteSSE4a: "sse4a", SiteSHA: "sha",
		SiteMonitorX: "monitorx", SiteMWaitX: "mwaitx", SiteCLZero: "clzero", SiteRDPRU: "rdpru",
	}[k]
}

// Site is one such instruction, prefixes included.
type Site struct {
	Range
	Kind SiteKind
}

// Doubt is a possible site that no known path of execution leads to.
type Doubt struct {
	Site
	// TakenAsCode is set if the bytes around it read as code, so that it is also in Sites.Code.
	// Otherwise they read as data, and were left alone.
	TakenAsCode bool
}

// Sites is what [File.Relink] found, in address order.
type Sites struct {
	Code     []Site // the instructions; an instruction of two kinds is listed twice
	Doubtful []Doubt
}

// Relink moves the code of an image that [File.Copy] filled from FS to GS, since FS stays the
// host's. It also finds, and leaves as they are, raw system calls and AMD's own instructions.
func (f *File) Relink(image []byte) (Sites, error) { return f.RelinkCached(image, "") }

// RelinkCached is [File.Relink] that keeps what it finds in a large file under a folder, unless
// that is "", and uses it again for the same image. A cache that cannot be read or written is passed over.
func (f *File) RelinkCached(image []byte, cacheDir string) (Sites, error) {
	if err := f.checkImage(image); err != nil {
		return Sites{}, err
	}
	return f.relink(image, cacheDir, func() []uint32 { return f.checksums(image) }), nil
}

// CopyAndRelink is [File.Copy] and then [File.RelinkCached], with one pass less over the image.
func (f *File) CopyAndRelink(image []byte, cacheDir string) (Sites, error) {
	sums, err := f.copy(image)
	if err != nil {
		return Sites{}, err
	}
	return f.relink(image, cacheDir, func() []uint32 { return sums }), nil
}

func (f *File) relink(image []byte, cacheDir string, sums func() []uint32) (sites Sites) {
	image = image[:f.Size]
	for _, found := range f.cachedSites(image, cacheDir, sums) {
		site := Site{Range{uint64(found.Addr), uint64(found.Len)}, SiteKind(found.Kind)}
		if found.Verdict != relink.Certain {
			sites.Doubtful = append(sites.Doubtful, Doubt{site, found.Verdict == relink.Likely})
		}
		if found.Verdict != relink.Unlikely {
			relink.Rewrite(image, found)
			sites.Code = append(sites.Code, site)
		}
	}
	return sites
}

func (f *File) analyze(image []byte) (found []relink.Site) {
	functions, roots := f.functions(image), f.roots()
	for _, s := range f.loads {
		if s.Prot&ProtExec != 0 {
			code := &relink.Code{Image: image, Start: int(s.Addr), End: int(s.stored().End()), Functions: functions, Roots: roots}
			found = append(found, findSites(code)...)
		}
	}
	return found
}

// Survey returns what [File.Relink] would, for a caller that has no use for the image.
func (f *File) Survey() (Sites, error) {
	image, release, err := scratch(f.Size)
	if err != nil {
		return Sites{}, fileError(f.Path, err)
	}
	defer release()
	if err := f.Copy(image); err != nil {
		return Sites{}, err
	}
	return f.Relink(image)
}

// EHFrame returns the extent of .eh_frame in an image that [File.Copy] filled. It reads only
// readable pages of a sound file, but a damaged one may lead it anywhere in the image.
func (f *File) EHFrame(image []byte) Range {
	start, end := f.functions(image).Frames()
	if _, ok := f.segmentAt(uint64(start), uint64(end-start)); !ok || start == end {
		return Range{}
	}
	return Range{uint64(start), uint64(end - start)}
}

func (f *File) functions(image []byte) *unwind.Table {
	if f.EHFrameHdr.Size == 0 {
		return unwind.New(image, 0, 0)
	}
	return unwind.New(image, int(f.EHFrameHdr.Addr), int(f.EHFrameHdr.Size))
}

// roots returns the addresses that the file itself says are functions.
func (f *File) roots() []int {
	var roots []int
	for _, addr := range []uint64{f.Entry, f.Init, f.Fini} {
		if addr != 0 {
			roots = append(roots, int(addr))
		}
	}
	for _, e := range f.Exports {
		if e.Kind == Function {
			roots = append(roots, int(e.Addr))
		}
	}
	slices.Sort(roots)
	return roots
}

// findSites only reads the image, so that its goroutines cannot see each other's changes.
func findSites(code *relink.Code) []relink.Site {
	const chunk, batch = 256 << 10, 64
	size := code.End - code.Start
	helpers := uint64(size / (4 * chunk))

	candidates := make([][]int, (size+chunk-1)/chunk)
	parallel(len(candidates), helpers, func(i int) {
		start := code.Start + i*chunk
		candidates[i] = code.Candidates(start, min(start+chunk, code.End))
	})

	batches := slices.Collect(slices.Chunk(code.Units(slices.Concat(candidates...)), batch))
	sites := make([][]relink.Site, len(batches))
	parallel(len(batches), helpers, func(i int) {
		var analyzer relink.Analyzer
		for _, unit := range batches[i] {
			sites[i] = analyzer.Analyze(code, unit, sites[i])
		}
	})
	return slices.Concat(sites...)
}
