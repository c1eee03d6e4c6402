// Package audioout2 is libSceAudioOut2: contexts that mix their ports a grain at a time.
package audioout2

import (
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const library = "libSceAudioOut2"

func init() {
	const noMastering = "there is no compressor or limiter"
	fw.Register(library, newAudio,
		fw.Func0("sceAudioOut2Initialize", (*audio).initialize, fw.Full),
		fw.Func2("sceAudioOut2UserCreate", (*audio).createUser, fw.Full),
		fw.Func1("sceAudioOut2UserDestroy", (*audio).destroyUser, fw.Full),

		fw.Func1("sceAudioOut2ContextResetParam", (*audio).resetParam, fw.Full),
		fw.Func2("sceAudioOut2ContextQueryMemory", (*audio).queryMemory, fw.Partial("the size is not a console's")),
		fw.Func4("sceAudioOut2ContextCreate", (*audio).createContext, fw.Full),
		fw.Func1("sceAudioOut2ContextDestroy", (*audio).destroyContext, fw.Full),
		fw.Func1("sceAudioOut2ContextAdvance", (*audio).advance, fw.Full),
		fw.Func2("sceAudioOut2ContextPush", (*audio).push, fw.Full),
		fw.Func3("sceAudioOut2ContextGetQueueLevel", (*audio).getQueueLevel, fw.Full),
		fw.Stub[*audio]("sceAudioOut2ContextSetAttributes", 0, "the attributes are ignored"),
		fw.Unimplemented[*audio]("sceAudioOut2ContextBedWrite", "its arguments are not known"),

		fw.Func3("sceAudioOut2PortCreate", (*audio).createPort, fw.Partial("every port is mixed to one stereo output; haptics and the recording feed are silent")),
		fw.Func1("sceAudioOut2PortDestroy", (*audio).destroyPort, fw.Full),
		fw.Func3("sceAudioOut2PortSetAttributes", (*audio).setAttributes, fw.Partial("only samples and gain: an object plays in the centre")),
		fw.Func2("sceAudioOut2PortGetState", (*audio).getPortState, fw.Full),

		fw.Func2("sceAudioOut2GetSpeakerInfo", (*audio).getSpeakerInfo, fw.Full),
		fw.Func3("sceAudioOut2GetSpeakerArrayMemorySize", (*audio).arrayMemorySize, fw.Partial("the size is not a console's")),
		fw.Func2("sceAudioOut2SpeakerArrayCreate", (*audio).createArray, fw.Partial("the ambisonic parameters are ignored")),
		fw.Func1("sceAudioOut2SpeakerArrayDestroy", (*audio).destroyArray, fw.Full),
		fw.Raw("sceAudioOut2GetSpeakerArrayCoefficients", (*audio).coefficients, fw.Partial("pans between two speakers, with no spread")),
		fw.Func4("sceAudioOut2GetSpeakerArrayAmbisonicsCoefficients", (*audio).ambisonicCoefficients, fw.Stubbed("only the channel without a direction is heard")),

		fw.Func1("sceAudioOut2GetSystemState", (*audio).getSystemState, fw.Stubbed("the loudness is always 0")),
		fw.Stub[*audio]("sceAudioOut2Set3DLatency", 0, "the latency is ignored"),
		fw.Stub[*audio]("sceAudioOut2MasteringInit", 0, noMastering),
		fw.Stub[*audio]("sceAudioOut2MasteringSetParam", 0, noMastering),
		fw.Stub[*audio]("sceAudioOut2MasteringTerm", 0, noMastering),
		fw.Func1("sceAudioOut2MasteringGetState", (*audio).getMasteringState, fw.Stubbed("every meter reads 0")),
	)
}

type audio struct {
	sound fw.Sound

	mu       sync.Mutex
	last     handle
	users    map[handle]fw.UserID
	contexts map[handle]*context
	ports    map[handle]*port
	arrays   map[handle]speakerArray
}

func newAudio(h fw.Host) (*audio, error) {
	sound, err := fw.Need[fw.Sound](h)
	return &audio{
		sound: sound, users: map[handle]fw.UserID{}, contexts: map[handle]*context{},
		ports: map[handle]*port{}, arrays: map[handle]speakerArray{},
	}, err
}

// add gives an object a handle, and the title that handle. The caller holds the lock.
func add[T any](a *audio, t *fw.Thread, table map[handle]T, out fw.Ptr[handle], object T) status {
	if !out.Store(t, a.last+1) {
		return errInvalidParam
	}
	a.last++
	table[a.last] = object
	return ok
}

// with runs f on an object, under the lock.
func with[T any](a *audio, table map[handle]T, h handle, f func(T) status) status {
	a.mu.Lock()
	defer a.mu.Unlock()
	object, found := table[h]
	if !found {
		return errInvalidParam
	}
	return f(object)
}

func remove[T any](a *audio, table map[handle]T, h handle) status {
	return with(a, table, h, func(T) status {
		delete(table, h)
		return ok
	})
}

func store[T any](t *fw.Thread, out fw.Ptr[T], value T) status {
	return kit.Store(t, out, value, errInvalidParam)
}

// initialize has nothing to do that the constructor has not.
func (*audio) initialize(*fw.Thread) status { return ok }

func (a *audio) createUser(t *fw.Thread, user fw.UserID, out fw.Ptr[handle]) status {
	a.mu.Lock()
	defer a.mu.Unlock()
	return add(a, t, a.users, out, user)
}

func (a *audio) destroyUser(_ *fw.Thread, h handle) status { return remove(a, a.users, h) }

func (*audio) getSystemState(t *fw.Thread, out fw.Ptr[systemState]) status {
	return store(t, out, systemState{})
}

func (*audio) getMasteringState(t *fw.Thread, states fw.Ptr[uint32]) status {
	version, readable := states.Load(t)
	if !readable {
		return errMasteringParam
	}
	parts := masteringStates[version]
	if parts == nil {
		return errMasteringStatesID
	}
	at := states.Addr() + statesHeaderSize
	clear(t.Writable(states.Addr()+4, statesHeaderSize-4))
	for _, part := range parts {
		clear(t.Writable(at, uint64(part.Size)))
		fw.Ptr[statesPart](at).Set(t, part)
		at += fw.Addr(part.Size)
	}
	return ok
}
