// Package runner puts a profile, the loader, the modules and the front end together into a run.
package runner

import (
	"os"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/configs"
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/plugin"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/framework/resolve"
	"github.com/caliban-hle/caliban/loader"
)

// Layers are the parts of a profile that come from the command line.
type Layers struct {
	Files []string // --profile
	Sets  []string // --set
}

// A Provider is an export that an import can be bound to: either Bind or File is set.
type Provider struct {
	Support framework.Support
	Bind    func(*process.Process) (framework.Addr, error)

	File   *loader.File
	Export loader.Export
}

// Decision says who provides an import.
type Decision = resolve.Decision[Provider]

// A Plan is everything about a run that is settled before any memory is mapped.
type Plan struct {
	Title   *loader.Title
	Profile *profile.Profile
	// Boot holds the title's PRX files that start before the executable, in order.
	Boot []*loader.File

	logs    logs
	plugins []*plugin.Client

	mu       sync.Mutex // a PRX may be loaded by any guest thread
	resolver *resolve.Resolver[Provider]
	offered  map[*loader.File]bool
}

// NewPlan opens a title and its profile, and logs the profile's warnings. The caller closes the plan.
func NewPlan(path string, layers Layers) (*Plan, error) {
	title, err := loader.OpenTitle(path)
	if err != nil {
		return nil, err
	}
	p := &Plan{Title: title, offered: map[*loader.File]bool{}}
	if err := p.prepare(layers); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Plan) prepare(layers Layers) (err error) {
	if p.Profile, err = LoadProfile(p.Title, layers); err != nil {
		return err
	}
	p.logs = newLogs(p.Profile)
	if p.Boot, err = p.Title.StartOrder(p.Title.Eboot, p.skips); err != nil {
		return err
	}
	p.resolver = resolve.New[Provider](p.Profile)
	p.resolver.Catalog = builtIn
	for _, file := range append(slices.Clone(p.Boot), p.Title.Eboot) {
		p.offer(file)
	}
	return p.offerPlugins()
}

func builtIn(id nid.NID) (offers []*resolve.Offer[Provider]) {
	for _, entry := range framework.FindEntries(id) {
		offers = append(offers, &resolve.Offer[Provider]{
			Source: resolve.HLE, Library: entry.Library, NID: entry.NID, Name: entry.Name, Data: entry.IsData,
			Value: Provider{Support: entry.Support, Bind: func(in *process.Process) (framework.Addr, error) { return in.Bind(entry) }},
		})
	}
	return offers
}

// Close releases the title's files.
func (p *Plan) Close() {
	for _, client := range p.plugins {
		client.Close()
	}
	_ = p.Title.Close() // they were only read
}

// files returns the executable, and then each of the title's PRX files that can be read.
func files(title *loader.Title) []*loader.File {
	files := []*loader.File{title.Eboot}
	for _, module := range title.Modules {
		if module.File != nil {
			files = append(files, module.File)
		}
	}
	return files
}

// skips reports whether the profile replaces every library of the PRX whose file, less its extension, has a name.
func (p *Plan) skips(name string) bool {
	libraries := []string{name}
	if module := p.Title.Module(name + ".prx"); module != nil && module.File != nil && len(module.File.Libraries) > 0 {
		libraries = module.File.Libraries
	}
	return !slices.ContainsFunc(libraries, func(library string) bool { return resolve.WantsTitle(p.Profile, library) })
}

// offer makes the exports of one of the title's files available to later imports.
func (p *Plan) offer(file *loader.File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.offered[file] {
		return
	}
	p.offered[file] = true
	for _, export := range file.Exports {
		p.resolver.Add(resolve.Offer[Provider]{
			Source: resolve.Title, Library: export.Library, NID: export.NID, Data: export.Kind == loader.Object, File: file.Path,
			Constant: sync.OnceValue(func() bool { return file.ReturnsConstant(export) }),
			Value:    Provider{File: file, Export: export},
		})
	}
}

// decide says who provides one of a file's imports.
func (p *Plan) decide(importer *loader.File, imp loader.Import) Decision {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.resolver.Resolve(resolve.Import{Library: imp.Library, NID: imp.NID, File: importer.Path})
}

// LoadProfile merges all the layers for a title, which may be nil.
func LoadProfile(title *loader.Title, layers Layers) (*profile.Profile, error) {
	sources := profile.Sources{
		Embedded: configs.FS, UserDir: configDir(), Files: layers.Files, Environ: os.Environ(), Sets: layers.Sets,
		Libraries: framework.Libraries(),
	}
	if title != nil {
		symbols := map[string][]nid.NID{}
		for _, file := range files(title) {
			for _, imp := range file.Imports {
				symbols[imp.Library] = append(symbols[imp.Library], imp.NID)
			}
			for _, export := range file.Exports {
				symbols[export.Library] = append(symbols[export.Library], export.NID)
			}
		}
		sources.Title = &profile.Title{ID: title.Param.TitleID, Symbols: symbols}
	}
	p, err := profile.Load(sources)
	if err != nil {
		return nil, err
	}
	log := newLogs(p).own
	for _, warning := range p.Warnings() {
		log.Warn().Msg(warning)
	}
	return p, nil
}
