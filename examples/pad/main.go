// Command pad is Caliban's own libScePad as a plugin. The module's source is the same either way.
package main

import (
	"github.com/caliban-hle/caliban/framework/plugin"
	_ "github.com/caliban-hle/caliban/modules/pad"
)

func main() { plugin.Serve() }
