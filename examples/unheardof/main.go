// Command unheardof is a plugin that provides libSceUnheardOf, which the title guest/titles/missing lacks:
//
//	go build -o unheardof ./examples/unheardof
//	caliban run guest/titles/missing --set modules.libSceUnheardOf.mode=plugin --set modules.libSceUnheardOf.plugin=unheardof
package main

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/plugin"
)

func main() { plugin.Serve() }

func init() {
	framework.Register("libSceUnheardOf", newLibrary,
		framework.Func3("sceUnheardOfAdd", (*library).add, framework.Full),
	)
}

type library struct{}

func newLibrary(framework.Host) (*library, error) { return &library{}, nil }

func (*library) add(t *framework.Thread, a, b int32, sum framework.Ptr[int32]) int32 {
	sum.Set(t, a+b)
	return 0
}
