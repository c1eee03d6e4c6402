// Package libkernel registers libkernel, which also answers as libScePosix. Each of its parts is a package under internal.
package libkernel

import (
	"github.com/caliban-hle/caliban/framework"

	// The parts.
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/aio"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/clock"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/equeue"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/eventflag"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/files"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/pthread"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/rtld"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/sema"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/socket"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/system"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/vm"
)

func init() { framework.Alias("libkernel", "libScePosix") }
