package system

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

// These figures, and the strings and numbers of kern below, are those that AnyPS5 quotes from a console.
const (
	processors    = 16
	physicalPages = 139888
	argumentBytes = 262144
)

// configuration is keyed by the _SC_ numbers of FreeBSD's unistd.h.
var configuration = map[int32]int64{
	1:   argumentBytes,        // ARG_MAX
	3:   128,                  // CLK_TCK
	47:  memory.PageSize,      // PAGESIZE
	50:  math.MaxInt32,        // SEM_VALUE_MAX
	57:  processors,           // NPROCESSORS_CONF
	58:  processors,           // NPROCESSORS_ONLN
	85:  abi.DestructorRounds, // THREAD_DESTRUCTOR_ITERATIONS
	86:  abi.MaxKeys,          // THREAD_KEYS_MAX
	93:  abi.MinStack,         // THREAD_STACK_MIN
	121: physicalPages,        // PHYS_PAGES
	122: 8,                    // CPUSET_SIZE
}

func (m *module) sysconf(t *framework.Thread, name int32) int64 {
	value, ok := configuration[name]
	if !ok {
		m.host.Log().Warn().Int32("name", name).Msg("sysconf does not know this name")
		t.SetErrno(framework.EINVAL)
		return -1
	}
	return value
}

type node struct {
	name  string
	mib   [2]int32
	value func() []byte
}

// nodes has no hw.physmem or hw.realmem, because a console has none.
var nodes = []node{
	{"kern.ostype", [2]int32{1, 1}, text("FreeBSD")},
	{"kern.osrelease", [2]int32{1, 2}, text("0.0-prototype")},
	{"kern.osrevision", [2]int32{1, 3}, number(199506)},
	{"kern.argmax", [2]int32{1, 8}, number(argumentBytes)},
	{"kern.hostname", [2]int32{1, 10}, text("")},
	{"kern.osreldate", [2]int32{1, 24}, number(900000)},
	{"kern.rng_pseudo", [2]int32{1, 50}, func() []byte { return random(64) }},
	{"hw.machine", [2]int32{6, 1}, text("amd64")},
	{"hw.model", [2]int32{6, 2}, text(fmt.Sprintf("%-47s", "100-000001020"))},
	{"hw.ncpu", [2]int32{6, 3}, number(processors)},
	{"hw.pagesize", [2]int32{6, 7}, number(memory.PageSize)},
}

func text(s string) func() []byte { return func() []byte { return append([]byte(s), 0) } }

func number(n uint32) func() []byte {
	return func() []byte { return binary.LittleEndian.AppendUint32(nil, n) }
}

func (m *module) sysctl(t *framework.Thread, name framework.Ptr[int32], length uint32, out framework.Addr, size framework.Ptr[uint64], replacement framework.Addr, _ uint64) framework.Errno {
	const maxLength = 24
	if length < 2 || length > maxLength {
		return framework.EINVAL
	}
	mib, ok := name.Readable(t, uint64(length))
	if !ok {
		return framework.EFAULT
	}
	i := slices.IndexFunc(nodes, func(n node) bool { return slices.Equal(n.mib[:], mib) })
	if i < 0 {
		m.host.Log().Info().Ints32("name", mib).Msg("sysctl has no such node")
		return framework.ENOENT
	}
	return nodes[i].read(t, out, size, replacement)
}

func (m *module) sysctlByName(t *framework.Thread, name framework.CString, out framework.Addr, size framework.Ptr[uint64], replacement framework.Addr, _ uint64) framework.Errno {
	wanted := name.Get(t)
	i := slices.IndexFunc(nodes, func(n node) bool { return n.name == wanted })
	if i < 0 {
		m.host.Log().Info().Str("name", wanted).Msg("sysctlbyname has no such node")
		return framework.ENOENT
	}
	return nodes[i].read(t, out, size, replacement)
}

// read gives a short buffer as much as fits, with ENOMEM.
func (n node) read(t *framework.Thread, out framework.Addr, size framework.Ptr[uint64], replacement framework.Addr) framework.Errno {
	if replacement != 0 {
		return framework.EPERM
	}
	value := n.value()
	if out != 0 {
		room, _ := size.Load(t)
		buffer, ok := t.Memory().Writable(out, min(room, uint64(len(value))))
		if !ok {
			return framework.EFAULT
		}
		if copy(buffer, value) < len(value) {
			return framework.ENOMEM
		}
	}
	return abi.StoreOptional(t, size, uint64(len(value)))
}
