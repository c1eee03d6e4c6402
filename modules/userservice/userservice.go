// Package userservice is libSceUserService. The first player is always logged in, and each of the
// other three while their controller is connected.
package userservice

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const library = "libSceUserService"

type options struct {
	Name userName `toml:"name" doc:"The first player's name, up to 16 bytes."`
}

type userName string

// UnmarshalText refuses a name that a title has no room for.
func (n *userName) UnmarshalText(text []byte) error {
	if len(text) == 0 || len(text) >= nameSize {
		return fmt.Errorf("a name has 1 to %d bytes", nameSize-1)
	}
	*n = userName(text)
	return nil
}

var profileOptions = fw.RegisterOptions(library, func() options { return options{Name: "Player"} })

func init() {
	fixed := fw.Partial("the setting cannot be changed")
	fw.Register(library, newUsers,
		fw.Func1("sceUserServiceInitialize", (*users).initialize, fw.Full),
		fw.Func1("sceUserServiceInitialize2", (*users).initializeWithPriority, fw.Full),
		fw.Func0("sceUserServiceTerminate", (*users).terminate, fw.Full),
		fw.Func1("sceUserServiceGetInitialUser", (*users).getFirstUser, fw.Full),
		fw.Func1("sceUserServiceGetForegroundUser", (*users).getFirstUser, fw.Full),
		fw.Func1("sceUserServiceGetLoginUserIdList", (*users).getLoginList, fw.Full),
		fw.Func1("sceUserServiceGetEvent", (*users).getEvent, fw.Full),
		fw.Func3("sceUserServiceGetUserName", (*users).getName, fw.Full),
		fw.Func2("sceUserServiceGetUserNumber", (*users).getNumber, fw.Full),
		fw.Func2("sceUserServiceGetGamePresets", (*users).getGamePresets, fw.Partial("no preset is set")),
		fw.Func2("sceUserServiceGetAgeLevel", setting(adultAge), fixed),
		fw.Func2("sceUserServiceGetAccessibilityVibration", setting(standardStrength), fixed),
		fw.Func2("sceUserServiceGetAccessibilityTriggerEffect", setting(standardStrength), fixed),
		fw.Func2("sceUserServiceGetAccessibilityPressAndHoldDelay", setting(0), fixed),
		fw.Func2("sceUserServiceGetAccessibilityChatTranscription", setting(0), fixed),
		fw.Func2("sceUserServiceGetAccessibilityZoomEnabled", setting(0), fixed),
		fw.Func2("sceUserServiceGetAccessibilityZoomFollowFocus", setting(0), fixed),
		// SharpEmu takes this for a privacy setting, with the arguments of the others.
		fw.Func2("", setting(0), fw.Stubbed("its meaning is unknown; it writes 0")).WithNID("D-CzAxQL0XI"),
	)
}

// The codes and the order of the checks are as recorded on a console, where the recording has
// them, and otherwise KytyPS5's. The layouts are SharpProspero's.
type status uint32

const (
	ok                    status = 0
	errNotInitialized     status = 0x80960002
	errAlreadyInitialized status = 0x80960003
	errInvalidArgument    status = 0x80960005
	errNoEvent            status = 0x80960007
	errNotLoggedIn        status = 0x80960009
	errBufferTooShort     status = 0x8096000a
	errInvalidUser        status = 0x80960105
)

const (
	highestPriority, defaultPriority, lowestPriority = 256, 700, 767

	nameSize         = 17
	adultAge         = 18
	standardStrength = 1

	loginEvent, logoutEvent = 0, 1
)

type event struct {
	Kind int32
	User fw.UserID
}

type gamePresets struct {
	Size uint64
	_    [8]uint32
}

type users struct {
	input   fw.Input
	options options

	mu          sync.Mutex
	initialized bool
	announced   [fw.MaxPlayers]bool // logged in, as far as events have told
}

func newUsers(h fw.Host) (*users, error) {
	input, inputErr := fw.Need[fw.Input](h)
	options, optionsErr := profileOptions.Get(h)
	return &users{input: input, options: options}, errors.Join(inputErr, optionsErr)
}

func (u *users) loggedIn(player fw.Player) bool { return player == 0 || u.input.Pad(player).Connected }

func (u *users) initialize(t *fw.Thread, params fw.Ptr[int32]) status {
	if params == 0 {
		return u.initializeWithPriority(t, defaultPriority)
	}
	priority, _ := params.Load(t) // 0, and so invalid, if it cannot be read
	return u.initializeWithPriority(t, priority)
}

func (u *users) initializeWithPriority(_ *fw.Thread, priority int32) status {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case priority < highestPriority || priority > lowestPriority:
		return errInvalidArgument
	case u.initialized:
		return errAlreadyInitialized
	}
	u.initialized = true
	return ok
}

// locked runs f under the lock, if the service is initialised.
func (u *users) locked(f func() status) status {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.initialized {
		return errNotInitialized
	}
	return f()
}

// withPlayer is locked for a user who is logged in.
func (u *users) withPlayer(user fw.UserID, f func(fw.Player) status) status {
	return u.locked(func() status {
		player, valid := user.Player()
		switch {
		case !valid:
			return errInvalidUser
		case !u.loggedIn(player):
			return errNotLoggedIn
		}
		return f(player)
	})
}

func store[T any](t *fw.Thread, out fw.Ptr[T], value T) status {
	return kit.Store(t, out, value, errInvalidArgument)
}

func (u *users) terminate(*fw.Thread) status {
	return u.locked(func() status {
		u.initialized, u.announced = false, [fw.MaxPlayers]bool{}
		return ok
	})
}

func (u *users) getFirstUser(t *fw.Thread, out fw.Ptr[fw.UserID]) status {
	return u.locked(func() status { return store(t, out, fw.Player(0).User()) })
}

func (u *users) getLoginList(t *fw.Thread, out fw.Ptr[[fw.MaxPlayers]fw.UserID]) status {
	return u.locked(func() status {
		// Users fill the list from its start.
		list, count := [...]fw.UserID{fw.NoUser, fw.NoUser, fw.NoUser, fw.NoUser}, 0
		for player := range fw.Player(fw.MaxPlayers) {
			if u.loggedIn(player) {
				list[count] = player.User()
				count++
			}
		}
		return store(t, out, list)
	})
}

func (u *users) getEvent(t *fw.Thread, out fw.Ptr[event]) status {
	return u.locked(func() status {
		if out.At(t) == nil {
			return errInvalidArgument
		}
		for player := range fw.Player(fw.MaxPlayers) {
			if present := u.loggedIn(player); present != u.announced[player] {
				u.announced[player] = present
				if present {
					return store(t, out, event{loginEvent, player.User()})
				}
				return store(t, out, event{logoutEvent, player.User()})
			}
		}
		return errNoEvent
	})
}

func (u *users) getName(t *fw.Thread, user fw.UserID, out fw.Ptr[[nameSize]byte], size uint64) status {
	return u.withPlayer(user, func(player fw.Player) status {
		if out != 0 && size < nameSize {
			return errBufferTooShort
		}
		var name [nameSize]byte
		if player == 0 {
			copy(name[:], u.options.Name)
		} else {
			copy(name[:], fmt.Sprint("Player ", player+1))
		}
		return store(t, out, name)
	})
}

func (u *users) getNumber(t *fw.Thread, user fw.UserID, out fw.Ptr[int32]) status {
	return u.withPlayer(user, func(player fw.Player) status { return store(t, out, int32(player)+1) })
}

// getGamePresets clears as much of the struct as the title says that it has.
func (u *users) getGamePresets(t *fw.Thread, user fw.UserID, out fw.Ptr[gamePresets]) status {
	const sizeField, full = uint64(unsafe.Sizeof(gamePresets{}.Size)), uint64(unsafe.Sizeof(gamePresets{}))
	return u.withPlayer(user, func(fw.Player) status {
		size, _ := fw.Ptr[uint64](out).Load(t)
		if size < sizeField || size > full {
			size = full
		}
		bytes, writable := fw.Ptr[byte](out).Writable(t, size)
		if !writable {
			return errInvalidArgument
		}
		clear(bytes[sizeField:])
		return ok
	})
}

func setting(value int32) func(*users, *fw.Thread, fw.UserID, fw.Ptr[int32]) status {
	return func(u *users, t *fw.Thread, user fw.UserID, out fw.Ptr[int32]) status {
		return u.withPlayer(user, func(fw.Player) status { return store(t, out, value) })
	}
}
