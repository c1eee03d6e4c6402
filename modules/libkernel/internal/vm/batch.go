package vm

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

type batchOperation int32

const (
	batchMapDirect batchOperation = iota
	batchUnmap
	batchProtect
	batchMapFlexible
	batchTypeProtect
)

type batchEntry struct {
	Start        framework.Addr
	Offset, Size uint64
	Prot, Type   uint8
	_            uint16
	Operation    batchOperation
}

// runBatch applies entries until one fails, and tells the title how many succeeded.
func runBatch[E any](t *framework.Thread, entries framework.Ptr[E], count int32, done framework.Ptr[int32], apply func(framework.Ptr[E], E) abi.Result) (result abi.Result) {
	if entries == 0 || count < 0 {
		return abi.Status(framework.EINVAL)
	}
	var i int32
	for ; i < count; i++ {
		at := entries.Index(int(i))
		result = abi.Status(framework.EFAULT)
		if entry, ok := at.Load(t); ok {
			result = apply(at, entry)
		}
		if result != 0 {
			break
		}
	}
	if !storeIf(t, done, i) {
		return abi.Status(framework.EFAULT)
	}
	return result
}

func (m *module) batchMap(t *framework.Thread, entries framework.Ptr[batchEntry], count int32, done framework.Ptr[int32]) abi.Result {
	return m.batchMap2(t, entries, count, done, mapFixed)
}

func (m *module) batchMap2(t *framework.Thread, entries framework.Ptr[batchEntry], count int32, done framework.Ptr[int32], flags mapFlags) abi.Result {
	return runBatch(t, entries, count, done, func(at framework.Ptr[batchEntry], e batchEntry) abi.Result {
		start, prot := framework.Ptr[framework.Addr](at), memory.Prot(e.Prot)
		switch {
		case e.Size == 0:
		case e.Operation == batchMapDirect:
			return m.mapDirect(t, start, e.Size, prot, flags, e.Offset, 0)
		case e.Operation == batchUnmap:
			return m.munmap(t, e.Start, e.Size)
		case e.Operation == batchProtect:
			return m.mprotect(t, e.Start, e.Size, prot)
		case e.Operation == batchMapFlexible:
			return m.mapFlexible(t, start, e.Size, prot, flags)
		case e.Operation == batchTypeProtect:
			return m.mtypeprotect(t, e.Start, e.Size, memoryType(e.Type), prot)
		}
		return abi.Status(framework.EINVAL)
	})
}
