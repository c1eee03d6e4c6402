package pthread

import (
	"sync"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

type key uint32

// keyTable counts each key's creations and deletions. A thread's value counts only if it was set
// in the current generation, so deleting a key need not visit the threads.
type keyTable struct {
	generations *[abi.MaxKeys]atomic.Uint64

	mu          sync.Mutex
	destructors [abi.MaxKeys]framework.Addr
}

func (k *keyTable) generation(id key) (generation uint64, exists bool) {
	if id < abi.MaxKeys {
		generation = k.generations[id].Load()
	}
	return generation, generation%2 == 1
}

// createKey never gives out 0, which libraries take for "no key yet".
func (m *module) createKey(t *framework.Thread, out framework.Ptr[key], destructor framework.Addr) framework.Errno {
	k := &m.keys
	k.mu.Lock()
	defer k.mu.Unlock()
	for id := key(1); id < abi.MaxKeys; id++ {
		if _, exists := k.generation(id); !exists {
			k.destructors[id] = destructor
			k.generations[id].Add(1)
			out.Set(t, id)
			return 0
		}
	}
	return framework.EAGAIN
}

func (m *module) deleteKey(_ *framework.Thread, id key) framework.Errno {
	k := &m.keys
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, exists := k.generation(id); !exists {
		return framework.EINVAL
	}
	k.generations[id].Add(1)
	return 0
}

func (m *module) setSpecific(t *framework.Thread, id key, value uint64) framework.Errno {
	generation, exists := m.keys.generation(id)
	if !exists {
		return framework.EINVAL
	}
	specific := &m.self(t).local.keys[id]
	specific.value, specific.generation = value, generation
	return 0
}

// destructor returns 0 if the key has none, or has been deleted since that generation.
func (k *keyTable) destructor(id key, generation uint64) framework.Addr {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.generations[id].Load() != generation {
		return 0
	}
	return k.destructors[id]
}

// runDestructors goes round again for values that the destructors set.
func (k *keyTable) runDestructors(th *thread) {
	for round, again := 0, true; again && round < abi.DestructorRounds; round++ {
		again = false
		for id := range key(abi.MaxKeys) {
			specific := &th.local.keys[id]
			if value := specific.value; value != 0 {
				if destructor := k.destructor(id, specific.generation); destructor != 0 {
					specific.value, again = 0, true
					th.guest.Call(destructor, value)
				}
			}
		}
	}
}
