package runner

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/resolve"
	"github.com/caliban-hle/caliban/loader"
)

// Inspection is what can be said of a title without running it.
type Inspection struct {
	Title     TitleInfo     `json:"title"`
	Files     []FileInfo    `json:"files"`
	Libraries []LibraryInfo `json:"libraries"`
	Imports   []ImportInfo  `json:"imports"`
}

// TitleInfo identifies a title.
type TitleInfo struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
	Dir     string `json:"dir"`
}

// FileInfo describes the executable or a PRX.
type FileInfo struct {
	Path   string `json:"path"` // within the title's folder
	Format string `json:"format,omitempty"`
	// Starts is "boot", "on request", or "never" if the profile replaces the file.
	Starts    string   `json:"starts,omitempty"`
	Size      uint64   `json:"size"`
	TLSSize   uint64   `json:"tls_size"`
	Imports   int      `json:"imports"`
	Exports   int      `json:"exports"`
	Libraries []string `json:"libraries,omitempty"`
	// Sites counts, by kind, the instructions that cannot run as they are on every host.
	Sites    map[string]int `json:"sites,omitempty"`
	Doubtful []DoubtfulSite `json:"doubtful,omitempty"`
	Error    string         `json:"error,omitempty"`
}

// DoubtfulSite is bytes that look like such an instruction, where no known path of execution leads.
type DoubtfulSite struct {
	Offset      string `json:"offset"`
	Kind        string `json:"kind"`
	TakenAsCode bool   `json:"taken_as_code"`
}

// LibraryInfo counts a library's imports by how well they are provided.
type LibraryInfo struct {
	Library   string           `json:"library"`
	Providers []resolve.Source `json:"providers"`
	Imports   int              `json:"imports"`
	Full      int              `json:"full"`
	Partial   int              `json:"partial"`
	Stub      int              `json:"stub"`
	Missing   int              `json:"missing"`
}

// ImportInfo says who would provide an import.
type ImportInfo struct {
	Library  string         `json:"library"`
	Name     string         `json:"name"`
	NID      nid.NID        `json:"nid"`
	Data     bool           `json:"data,omitempty"`
	Weak     bool           `json:"weak,omitempty"`
	Provider resolve.Source `json:"provider"`
	// From is the providing library, or the title's file.
	From    string          `json:"from,omitempty"`
	Support framework.Level `json:"support"`
	Note    string          `json:"note,omitempty"`
	// Files are those that import it.
	Files []string `json:"files"`
}

// LevelMissing is the support of an import that nobody provides.
const LevelMissing framework.Level = "missing"

// Symbol returns the import's name.
func (i ImportInfo) Symbol() framework.Symbol {
	return framework.Symbol{Library: i.Library, Name: i.Name, NID: i.NID}
}

func titleInfo(title *loader.Title) TitleInfo {
	return TitleInfo{title.Param.TitleID, title.Param.Name, title.Param.ContentVersion, title.Dir}
}

// Inspect surveys the title's code and resolves all its imports.
func (p *Plan) Inspect() Inspection {
	in := Inspection{Title: titleInfo(p.Title), Imports: p.Imports(), Libraries: []LibraryInfo{}}
	in.Files = append(in.Files, p.fileInfo(p.Title.Eboot))
	for _, module := range p.Title.Modules {
		if module.File == nil {
			in.Files = append(in.Files, FileInfo{Path: p.relative(module.Path), Error: module.Err.Error()})
		} else {
			in.Files = append(in.Files, p.fileInfo(module.File))
		}
	}
	for i, imp := range in.Imports {
		if i == 0 || imp.Library != in.Imports[i-1].Library {
			in.Libraries = append(in.Libraries, LibraryInfo{Library: imp.Library, Providers: []resolve.Source{}})
		}
		in.Libraries[len(in.Libraries)-1].count(imp)
	}
	return in
}

func (l *LibraryInfo) count(imp ImportInfo) {
	l.Imports++
	switch imp.Support {
	case framework.LevelFull:
		l.Full++
	case framework.LevelPartial:
		l.Partial++
	case framework.LevelStub:
		l.Stub++
	default:
		l.Missing++
		return
	}
	if !slices.Contains(l.Providers, imp.Provider) {
		l.Providers = append(l.Providers, imp.Provider)
	}
}

func (p *Plan) relative(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		if within, err := filepath.Rel(p.Title.Dir, absolute); err == nil {
			return within
		}
	}
	return path
}

func (p *Plan) starts(file *loader.File) string {
	switch {
	case file == p.Title.Eboot || slices.Contains(p.Boot, file):
		return "boot"
	case p.skips(loader.Stem(file.Path)):
		return "never"
	}
	return "on request"
}

func (p *Plan) fileInfo(file *loader.File) FileInfo {
	info := FileInfo{
		Path: p.relative(file.Path), Format: file.Format, Starts: p.starts(file), Size: file.Size, TLSSize: file.TLS.Size,
		Imports: len(file.Imports), Exports: len(file.Exports), Libraries: file.Libraries, Sites: map[string]int{},
	}
	sites, err := file.Survey()
	if err != nil {
		info.Error = err.Error()
	}
	for _, site := range sites.Code {
		info.Sites[site.Kind.String()]++
	}
	for _, site := range sites.Doubtful {
		info.Doubtful = append(info.Doubtful, DoubtfulSite{fmt.Sprintf("%#x", site.Addr), site.Kind.String(), site.TakenAsCode})
	}
	return info
}

// Imports resolves the imports of every file that may start, as if all had, sorted by library and name.
func (p *Plan) Imports() []ImportInfo {
	p.mu.Lock()
	loaded := &Plan{resolver: p.resolver.Clone(), offered: maps.Clone(p.offered)}
	p.mu.Unlock()
	files := slices.DeleteFunc(files(p.Title), func(file *loader.File) bool { return p.starts(file) == "never" })
	for _, file := range files {
		loaded.offer(file)
	}
	type key struct {
		symbol framework.Symbol
		from   string
	}
	imports, index := []ImportInfo{}, map[key]int{}
	for _, file := range files {
		for _, imp := range file.Imports {
			info := p.importInfo(imp, loaded.decide(file, imp))
			k := key{info.Symbol(), info.From}
			if _, seen := index[k]; !seen {
				index[k], imports = len(imports), append(imports, info)
			}
			imports[index[k]].Files = append(imports[index[k]].Files, p.relative(file.Path))
		}
	}
	slices.SortStableFunc(imports, func(a, b ImportInfo) int {
		return cmp.Or(cmp.Compare(a.Library, b.Library), cmp.Compare(a.Name, b.Name), cmp.Compare(a.NID, b.NID))
	})
	return imports
}

// Missing returns the imports that nobody provides.
func (p *Plan) Missing() []ImportInfo {
	return slices.DeleteFunc(p.Imports(), func(i ImportInfo) bool { return i.Provider != resolve.Missing })
}

func (p *Plan) importInfo(imp loader.Import, d Decision) ImportInfo {
	info := ImportInfo{Library: imp.Library, Name: d.Name, NID: imp.NID, Data: d.Data || imp.Kind == loader.Object, Weak: imp.Weak, Provider: d.Source}
	switch d.Source {
	case resolve.Missing:
		info.Support, info.Note = LevelMissing, modeNote(d.Rule.Mode)
	case resolve.Stub:
		info.Support, info.Note = framework.LevelStub, stubNote(d.Rule)
	case resolve.Title:
		info.Support, info.From = framework.LevelFull, p.relative(d.Offer.File)
	default:
		info.Support, info.Note, info.From = d.Offer.Value.Support.Level, d.Offer.Value.Support.Note, d.Offer.Library
	}
	return info
}
