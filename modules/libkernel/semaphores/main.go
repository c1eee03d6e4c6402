// Command semaphores is libkernel's sceKernel*Sema family as a plugin, for use beside the rest of the built-in library.
package main

import (
	"github.com/caliban-hle/caliban/framework/plugin"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/sema"
)

func main() { plugin.Serve() }
