// Package sysmodule is libSceSysmodule. Every library is linked before the title starts, so it
// only counts loads. Titles do rely on the count: some initialise a library only if it was not loaded.
package sysmodule

import (
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
)

func init() {
	anyID := fw.Partial("every id but 0 is taken to exist")
	fw.Register("libSceSysmodule", newModules,
		fw.Func1("sceSysmoduleLoadModule", load[publicID], anyID),
		fw.Func1("sceSysmoduleUnloadModule", unload[publicID], fw.Full),
		fw.Func1("sceSysmoduleIsLoaded", isLoaded[publicID], fw.Full),
		fw.Func1("sceSysmoduleLoadModuleInternal", load[internalID], anyID),
		fw.Func5("sceSysmoduleLoadModuleInternalWithArg", (*modules).loadWithArguments, fw.Partial("the arguments are not used")),
		fw.Func1("sceSysmoduleUnloadModuleInternal", unload[internalID], fw.Full),
		fw.Func1("sceSysmoduleIsLoadedInternal", isLoaded[internalID], fw.Full),
	)
}

// The codes and the arguments are shadPS4's.
type status uint32

const (
	ok           status = 0
	errInvalidID status = 0x805a1000
	errNotLoaded status = 0x805a1001
)

type (
	publicID   uint16
	internalID uint32
	moduleID   interface{ publicID | internalID }
)

type modules struct {
	mu    sync.Mutex
	loads map[internalID]int
}

func newModules(fw.Host) (*modules, error) { return &modules{loads: map[internalID]int{}}, nil }

// count adds to a module's loads. Only a load succeeds on a module that has none.
func (m *modules) count(id internalID, change int) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case id == 0:
		return errInvalidID
	case change <= 0 && m.loads[id] == 0:
		return errNotLoaded
	}
	m.loads[id] += change
	return ok
}

func load[ID moduleID](m *modules, _ *fw.Thread, id ID) status     { return m.count(internalID(id), 1) }
func unload[ID moduleID](m *modules, _ *fw.Thread, id ID) status   { return m.count(internalID(id), -1) }
func isLoaded[ID moduleID](m *modules, _ *fw.Thread, id ID) status { return m.count(internalID(id), 0) }

func (m *modules) loadWithArguments(t *fw.Thread, id internalID, _ int32, _ fw.Addr, reserved uint64, started fw.Ptr[int32]) status {
	if reserved != 0 {
		return errInvalidID
	}
	s := m.count(id, 1)
	if s == ok && started != 0 {
		started.Set(t, 0)
	}
	return s
}
