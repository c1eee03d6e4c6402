package sysmodule

import (
	"testing"

	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

func TestLoadsAreCounted(t *testing.T) {
	m := mt.New(t, "libSceSysmodule")
	for suffix, id := range map[string]uint32{"": 0xb4, "Internal": 0x800000b4} {
		load, unload, isLoaded := "sceSysmoduleLoadModule"+suffix, "sceSysmoduleUnloadModule"+suffix, "sceSysmoduleIsLoaded"+suffix
		m.Returns(0x805a1000, load, 0)
		m.Returns(0x805a1001, isLoaded, id)
		m.Returns(0, load, id)
		m.Returns(0, load, id)
		m.Returns(0, unload, id)
		m.Returns(0, isLoaded, id)
		m.Returns(0, unload, id)
		m.Returns(0x805a1001, unload, id)
	}
	m.Writes(4, "", "sceSysmoduleLoadModuleInternalWithArg", 0x80000010, 0, nil, 0)
	m.Returns(0, "sceSysmoduleIsLoadedInternal", 0x80000010)
	m.Returns(0x805a1001, "sceSysmoduleIsLoaded", 0x10)
}
