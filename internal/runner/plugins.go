package runner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/plugin"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/framework/resolve"
)

// offerPlugins starts the plugins that the profile uses, and adds their exports to the resolver.
func (p *Plan) offerPlugins() error {
	specs, err := p.pluginSpecs()
	if err != nil {
		return err
	}
	for _, spec := range specs {
		client, err := plugin.Open(*spec)
		if err != nil {
			return err
		}
		p.plugins = append(p.plugins, client)
		for i, e := range client.Exports {
			p.resolver.Add(resolve.Offer[Provider]{
				Source: resolve.Plugin, Library: e.Library, NID: e.NID, Name: e.Name, Data: e.IsData,
				Value: Provider{Support: e.Support, Bind: func(in *process.Process) (framework.Addr, error) { return client.Bind(in, i) }},
			})
		}
	}
	return nil
}

// pluginSpecs groups the libraries by executable, so that one that provides several starts once.
func (p *Plan) pluginSpecs() ([]*plugin.Spec, error) {
	var specs []*plugin.Spec
	for _, library := range slices.Sorted(maps.Keys(p.Profile.Modules)) {
		module := p.Profile.Modules[library]
		if !module.UsesPlugin() {
			continue
		}
		i := slices.IndexFunc(specs, func(s *plugin.Spec) bool { return s.Path == string(module.Plugin) })
		if i < 0 {
			i, specs = len(specs), append(specs, &plugin.Spec{Path: string(module.Plugin), Log: p.logs.of(library)})
		}
		spec := specs[i]
		if len(spec.SHA256) == 0 {
			spec.SHA256 = module.SHA256
		} else if len(module.SHA256) > 0 && !slices.Equal(spec.SHA256, module.SHA256) {
			return nil, fmt.Errorf("plugin %s: the profile pins two different SHA-256 digests for it", spec.Path)
		}
		spec.Libraries = append(spec.Libraries, plugin.Library{Name: library, Options: p.Profile.Options(library)})
	}
	return specs, nil
}
