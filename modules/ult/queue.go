package ult

import (
	"bytes"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// dataPool is room for items, which its queues share.
type dataPool struct {
	free     uint32
	itemSize uint64
	queues   int
	pushers  framework.WaitQueue
}

func (p *dataPool) retire() bool { return p.queues == 0 }

// dataPoolSize is the items' own size and a little for each queue. No console's answer is known.
func (*module) dataPoolSize(_ *framework.Thread, items uint32, itemSize uint64, queues uint32) uint64 {
	return uint64(items)*memory.RoundUp(itemSize, 8) + 8*uint64(queues)
}

func (m *module) createDataPool(_ *framework.Thread, a framework.Addr, _ framework.CString, items uint32, itemSize uint64) status {
	return m.add(a, func() (object, status) { return &dataPool{free: items, itemSize: itemSize}, 0 })
}

type queue struct {
	pool     *dataPool
	itemSize uint64
	items    [][]byte
	poppers  framework.WaitQueue
}

func (q *queue) retire() bool {
	if q.poppers.Len() > 0 {
		return false
	}
	q.pool.queues--
	q.pool.free += uint32(len(q.items))
	q.pool.pushers.WakeAll()
	return true
}

func (m *module) createQueue(_ *framework.Thread, a framework.Addr, _ framework.CString, itemSize uint64, _, poolAt framework.Addr) status {
	return m.add(a, func() (object, status) {
		pool, ok := m.objects[poolAt].(*dataPool)
		if !ok || itemSize > pool.itemSize {
			return nil, errInvalid
		}
		pool.queues++
		return &queue{pool: pool, itemSize: itemSize}, 0
	})
}

func (*module) tryPush(t *framework.Thread, q *queue, item framework.Addr) status {
	switch {
	case item == 0:
		return errNull
	case q.pool.free == 0:
		return errAgain
	}
	q.pool.free--
	q.items = append(q.items, bytes.Clone(t.Readable(item, q.itemSize)))
	q.poppers.WakeOne()
	return 0
}

func (*module) tryPop(t *framework.Thread, q *queue, out framework.Addr) status {
	switch {
	case out == 0:
		return errNull
	case len(q.items) == 0:
		return errAgain
	}
	copy(t.Writable(out, q.itemSize), q.items[0])
	q.items = q.items[1:]
	q.pool.free++
	q.pool.pushers.WakeOne()
	return 0
}

func (m *module) push(t *framework.Thread, q *queue, item framework.Addr) status {
	return m.retry(t, &q.pool.pushers, "room in an Ult queue", func() status { return m.tryPush(t, q, item) })
}

func (m *module) pop(t *framework.Thread, q *queue, out framework.Addr) status {
	return m.retry(t, &q.poppers, "an Ult queue", func() status { return m.tryPop(t, q, out) })
}
