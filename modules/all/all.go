// Package all registers every built-in module. A new library adds one blank import here.
package all

import (
	_ "github.com/caliban-hle/caliban/modules/ajm"
	_ "github.com/caliban-hle/caliban/modules/ampr"
	_ "github.com/caliban-hle/caliban/modules/appcontent"
	_ "github.com/caliban-hle/caliban/modules/audio"
	_ "github.com/caliban-hle/caliban/modules/audioout2"
	_ "github.com/caliban-hle/caliban/modules/fiber"
	_ "github.com/caliban-hle/caliban/modules/imedialog"
	_ "github.com/caliban-hle/caliban/modules/keyboard"
	_ "github.com/caliban-hle/caliban/modules/libSceAgc"
	_ "github.com/caliban-hle/caliban/modules/libSceAgcDriver"
	_ "github.com/caliban-hle/caliban/modules/libc"
	_ "github.com/caliban-hle/caliban/modules/libkernel"
	_ "github.com/caliban-hle/caliban/modules/pad"
	_ "github.com/caliban-hle/caliban/modules/playgo"
	_ "github.com/caliban-hle/caliban/modules/random"
	_ "github.com/caliban-hle/caliban/modules/rtc"
	_ "github.com/caliban-hle/caliban/modules/savedata"
	_ "github.com/caliban-hle/caliban/modules/sysmodule"
	_ "github.com/caliban-hle/caliban/modules/systemservice"
	_ "github.com/caliban-hle/caliban/modules/ult"
	_ "github.com/caliban-hle/caliban/modules/userservice"
	_ "github.com/caliban-hle/caliban/modules/videoout"
)
