package ampr

import (
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// amprWrite is the protection that lets a command write where the processor may not.
const amprWrite memory.Prot = 0x80

// comparisons are by the number that a wait gives, as AnyPS5 has them.
var comparisons = [...]func(word, reference uint64) bool{
	func(w, r uint64) bool { return w == r },
	func(w, r uint64) bool { return w > r },
	func(w, r uint64) bool { return w < r },
	func(w, r uint64) bool { return w != r },
	func(w, r uint64) bool { return int64(w-r) >= 0 },
	func(w, r uint64) bool { return int64(w) > int64(r) },
	func(w, r uint64) bool { return int64(w) < int64(r) },
}

// reader is where the last read of a buffer ended.
type reader struct {
	file fileID
	fd   framework.FD
	open bool
	into framework.Addr
	from uint64
}

func (m *module) ended() bool {
	select {
	case <-m.done:
		return true
	default:
		return false
	}
}

// run reports the first failure at once and then goes on, so that the title still gets the completion that it waits for.
func (m *module) run(commands []byte, result outcome) {
	var r reader
	defer m.closeFile(&r)
	failed := false
	for at := 0; at < len(commands) && !m.ended(); {
		c, known := decode(commands[at:])
		e := framework.EINVAL
		if known {
			e = m.execute(c, &r)
		}
		if e != 0 && !failed {
			failed = true
			m.log.Warn().Int("offset", at).Str("file", m.catalog.path(r.file)).Stringer("error", e).Msg("a command failed")
			result.set(&m.space.View, e, uint32(at))
		}
		if !known {
			return
		}
		at += c.op.size()
	}
}

func (m *module) execute(c command, r *reader) framework.Errno {
	switch c.op {
	case opRead, opGatherNear, opGather, opScatter, opGatherScatter:
		return m.read(c, r)
	case opWriteAddress:
		word := m.word(c.addr())
		if word == nil || !m.mayWrite(c.addr(), 8) {
			return framework.EFAULT
		}
		atomic.StoreUint64(word, c.operands[value])
		m.space.MarkChanged(c.addr(), 8)
	case opEvent:
		if !m.events.Post(framework.EventQueue(c.operands[target]), eventKey(uint32(c.operands[kind])), int64(c.operands[value])) {
			return framework.ENOENT
		}
	case opWait:
		return m.await(c)
	case opMap, opMapDirect, opUnmap:
		return m.mapper.execute(c)
	}
	return 0
}

func (m *module) word(a framework.Addr) *uint64 {
	m.space.Recall(a, 8)
	if bytes, _ := m.space.Backing(a, 8); len(bytes) == 8 && isWord(a) {
		return (*uint64)(unsafe.Pointer(&bytes[0]))
	}
	return nil
}

// await polls, since a plain store by the title can end the wait.
func (m *module) await(c command) framework.Errno {
	const shortest, longest = 20 * time.Microsecond, time.Millisecond
	if c.operands[kind] >= uint64(len(comparisons)) {
		return framework.EINVAL
	}
	for pause := shortest; !m.ended(); pause = min(2*pause, longest) {
		word := m.word(c.addr())
		if word == nil {
			return framework.EFAULT
		}
		if comparisons[c.operands[kind]](atomic.LoadUint64(word), c.operands[value]) {
			break
		}
		time.Sleep(pause)
	}
	return 0
}

func (m *module) mayWrite(a framework.Addr, size uint64) bool {
	var allowed uint64
	for _, region := range m.space.Regions(a, a.Add(size)) {
		if region.Prot&(memory.Write|amprWrite) != 0 {
			allowed += region.Size
		}
	}
	return allowed == size
}

func (m *module) closeFile(r *reader) {
	if r.open {
		m.files.Close(r.fd)
	}
	r.open = false
}

// read takes from the command whatever its layout has, and the rest from the read before. It stops at the end of the file.
func (m *module) read(c command, r *reader) framework.Errno {
	layout := layouts[c.op]
	if file := fileID(c.operands[target]); layout[target] != 0 && file != r.file {
		m.closeFile(r)
		r.file = file
	}
	if layout[address] != 0 {
		r.into = c.addr()
	}
	if layout[offset] != 0 {
		r.from = c.operands[offset]
	}
	into, from := r.into, r.from
	r.into, r.from = into.Add(c.size()), from+c.size()
	if !r.open {
		var e framework.Errno
		if r.fd, e = m.files.Open(m.catalog.path(r.file), framework.OpenRead, 0); e != 0 {
			return e
		}
		r.open = true
	}
	if !m.mayWrite(into, c.size()) {
		return framework.EFAULT
	}
	m.space.Recall(into, c.size())
	defer m.space.MarkChanged(into, c.size())
	for done := uint64(0); done < c.size(); {
		part, _ := m.space.Backing(into.Add(done), c.size()-done)
		n, e := m.files.ReadAt(r.fd, part, int64(from+done))
		if n == 0 {
			return e
		}
		done += uint64(n)
	}
	return 0
}
