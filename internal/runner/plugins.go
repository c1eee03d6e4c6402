package runner

import "fmt"

// offerPlugins adds the exports of the plugins that the profile uses to the resolver.
func (p *Plan) offerPlugins() error {
	for library, module := range p.Profile.Modules {
		if module.UsesPlugin() {
			return fmt.Errorf("%s: plugin %s: this build cannot start plugins", library, module.Plugin)
		}
	}
	return nil
}
