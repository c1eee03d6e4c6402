// Package savedata provides libSceSaveData. A title works on a copy of a save, which replaces the
// original in one step when it commits or unmounts.
package savedata

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
)

func init() {
	full := framework.Full
	noQuota := framework.Partial("a save may outgrow its blocks")
	ownOnly := framework.Partial("other titles' saves are never found")
	noPS4 := framework.Partial("there are never any PS4 saves")
	framework.Register("libSceSaveData", construct,
		framework.Func0("sceSaveDataInitialize", (*module).initialize, full),
		framework.Func0("sceSaveDataInitialize2", (*module).initialize, full),
		framework.Func0("sceSaveDataInitialize3", (*module).initialize, full),
		framework.Func0("sceSaveDataTerminate", (*module).terminate, full),
		framework.Func2("sceSaveDataGetEventResult", (*module).nextEvent, full),

		framework.Func2("sceSaveDataMount", (*module).mount1, noQuota),
		framework.Func2("sceSaveDataMount2", (*module).mount2, noQuota),
		framework.Func2("sceSaveDataMount3", (*module).mount3, noQuota),
		framework.Func2("sceSaveDataTransferringMount", (*module).mountTransferring, ownOnly),
		framework.Func2("sceSaveDataTransferringMountPs4", (*module).mountPS4, noPS4),
		framework.Func1("sceSaveDataUmount", (*module).umount, full),
		framework.Func2("sceSaveDataUmount2", (*module).umount2, full),
		framework.Func2("sceSaveDataGetMountInfo", (*module).mountInfo, full),
		framework.Func0("sceSaveDataCreateTransactionResource", (*module).createResource, full),
		framework.Func1("sceSaveDataDeleteTransactionResource", (*module).deleteResource, full),
		framework.Func2("sceSaveDataPrepare", (*module).prepare, full),
		framework.Func1("sceSaveDataCommit", (*module).commit, full),

		framework.Func4("sceSaveDataSetParam", (*module).setParam, full),
		framework.Func5("sceSaveDataGetParam", (*module).getParam, full),
		framework.Func2("sceSaveDataSaveIcon", (*module).saveIcon, full),
		framework.Func2("sceSaveDataSaveIconByPath", (*module).saveIconByPath, full),
		framework.Func2("sceSaveDataLoadIcon", (*module).loadIcon, full),

		framework.Func2("sceSaveDataDirNameSearch", (*module).search, ownOnly),
		framework.Func2("sceSaveDataDirNameSearchPs4", (*module).searchPS4, noPS4),
		framework.Func1("sceSaveDataDelete", (*module).delete, ownOnly),
		framework.Func1("sceSaveDataBackup", (*module).backup, framework.Stubbed("it reports success without making a copy, since a save is never left broken")),

		framework.Func3("sceSaveDataSetupSaveDataMemory", (*module).setupMemory1, full),
		framework.Func2("sceSaveDataSetupSaveDataMemory2", (*module).setupMemory2, full),
		framework.Func4("sceSaveDataGetSaveDataMemory", (*module).getMemory1, full),
		framework.Func1("sceSaveDataGetSaveDataMemory2", (*module).getMemory2, full),
		framework.Func4("sceSaveDataSetSaveDataMemory", (*module).setMemory1, full),
		framework.Func1("sceSaveDataSetSaveDataMemory2", (*module).setMemory2, full),
		framework.Func1("sceSaveDataSyncSaveDataMemory", (*module).syncMemory, full),
	)
	framework.Alias("libSceSaveData", "libSceSaveData_native")
}

type module struct {
	log    *zerolog.Logger
	title  string
	store  store
	files  framework.Files
	mounts framework.Mounts

	mu sync.Mutex
	// sessions counts initialisations: a title and its plugins may each make one.
	sessions     int
	mounted      [maxMounts]*mounted
	memories     map[key]*saveMemory
	resources    map[resource]bool
	lastResource resource
	events       []event
}

func construct(h framework.Host) (*module, error) {
	title, titleErr := framework.Need[framework.Title](h)
	files, filesErr := framework.Need[framework.Files](h)
	mounts, mountsErr := framework.Need[framework.Mounts](h)
	return &module{
		log: h.Log(), title: title.ID, store: store{filepath.Join(title.DataDir, "savedata")}, files: files, mounts: mounts,
		memories: map[key]*saveMemory{}, resources: map[resource]bool{},
	}, errors.Join(titleErr, filesErr, mountsErr)
}

// Close stores save memory, and gives up what the title never committed.
func (m *module) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.closeMemories()
	for _, s := range m.mounted {
		if s != nil {
			if s.writable {
				m.log.Warn().Str("save", s.name).Msg("the run ended with a save mounted; it stays as it was last committed")
			}
			err = errors.Join(err, s.close())
		}
	}
	return err
}

// ready runs a call that needs the library to be initialised. Calls run one at a time.
func (m *module) ready(f func() status) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sessions == 0 {
		return errNotInitialized
	}
	return f()
}

// withArgs is ready for a call whose parameters are in a struct.
func withArgs[T any](m *module, t *framework.Thread, p framework.Ptr[T], f func(T) status) status {
	return m.ready(func() status {
		args, valid := p.Load(t)
		if !valid {
			return errParameter
		}
		return f(args)
	})
}

// checked is the status of a call whose last step uses the title's pointers.
func checked(valid bool) status {
	if !valid {
		return errParameter
	}
	return ok
}

// statusOf turns a failure of the store into a code, and logs any that the user should know of.
func (m *module) statusOf(k key, err error) status {
	if err == nil {
		return ok
	}
	if errors.Is(err, errAbsent) {
		return errNotFound
	}
	m.log.Error().Str("save", k.name).Err(err).Msg("cannot use a save; what was last committed is untouched")
	switch {
	case errors.Is(err, errInUse):
		return errBusy
	case errors.Is(err, errDamaged):
		return errBroken
	case errors.Is(err, errCutShort), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return errNoSpace
	}
	return errInternal
}

func (m *module) initialize(*framework.Thread) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sessions++
	return ok
}

func (m *module) terminate(*framework.Thread) status {
	return m.ready(func() status {
		if m.sessions == 1 && m.mounted != [maxMounts]*mounted{} {
			return errBusy
		}
		if m.sessions--; m.sessions > 0 {
			return ok
		}
		m.events = nil
		return m.statusOf(key{name: memoryName}, m.closeMemories())
	})
}

func loadText[P ~uint64](t *framework.Thread, p P, size uint64) (string, bool) {
	text, valid := t.Memory().CString(framework.Addr(p), size)
	return string(text), valid
}

// isName reports whether text can be a save's name, and so a folder's.
func isName(text string) bool {
	return fs.ValidPath(text) && text != "." && !strings.ContainsFunc(text, func(r rune) bool { return r == '/' || r == '\\' || unicode.IsControl(r) })
}

// isOwn checks a reference's user and title. It gives errNotFound for another title.
func (m *module) isOwn(t *framework.Thread, ref saveRef) status {
	title, valid := loadText(t, ref.Title, 10)
	switch {
	case ref.User < 0:
		return errInvalidLoginUser
	case ref.Title != 0 && !valid:
		return errParameter
	case title != "" && title != m.title:
		return errNotFound
	}
	return ok
}

func (m *module) keyOf(t *framework.Thread, ref saveRef) (key, status) {
	name, _ := loadText(t, ref.Name, 32)
	if !isName(name) {
		return key{}, errParameter
	}
	return key{ref.User, name}, m.isOwn(t, ref)
}

// announce queues an event, and drops the oldest if the title is not collecting them.
func (m *module) announce(kind eventType, k key) {
	const most = 20
	e := event{Type: kind, User: k.user}
	copy(e.Title[:9], m.title)
	copy(e.Name[:], k.name)
	m.events = append(m.events[max(0, len(m.events)+1-most):], e)
}

func (m *module) nextEvent(t *framework.Thread, _ framework.Addr, out framework.Ptr[event]) status {
	return m.ready(func() status {
		switch {
		case out.At(t) == nil:
			return errParameter
		case len(m.events) == 0:
			return errNotFound
		}
		out.Set(t, m.events[0])
		m.events = m.events[1:]
		return ok
	})
}
