package files

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

type iovec struct {
	Base framework.Addr
	Size uint64
}

// maxVectors is FreeBSD's UIO_MAXIOV.
const maxVectors = 1024

// motion says which way a transfer goes, and whether it has an offset of its own.
type motion struct {
	write, positioned bool
	offset            int64
}

func (how motion) move(t *framework.Thread, f *vfs.File, v iovec) (int, framework.Errno) {
	access := t.Memory().Writable
	if how.write {
		access = t.Memory().Readable
	}
	switch bytes, ok := access(v.Base, v.Size); {
	case int64(v.Size) < 0:
		return 0, framework.EINVAL
	case !ok:
		return 0, framework.EFAULT
	case how.write && how.positioned:
		return f.WriteAt(bytes, how.offset)
	case f.Endpoint() != nil && how.write:
		return f.Endpoint().Write(t, bytes)
	case f.Endpoint() != nil:
		return f.Endpoint().Read(t, bytes)
	case how.write:
		return f.Write(bytes)
	case how.positioned:
		return f.ReadAt(bytes, how.offset)
	default:
		return f.Read(bytes)
	}
}

// transfer stops at the first buffer that it cannot finish, and fails only if it moved nothing.
func (m *module) transfer(t *framework.Thread, fd framework.FD, how motion, vectors ...iovec) abi.Result {
	f, e := m.fs.Get(fd)
	if e != 0 {
		return abi.Status(e)
	}
	defer f.Release()
	var total abi.Result
	for _, v := range vectors {
		n, e := how.move(t, f, v)
		if e != 0 && total == 0 {
			return abi.Status(e)
		}
		total, how.offset = total+abi.Result(n), how.offset+int64(n)
		if uint64(n) < v.Size {
			break
		}
	}
	return total
}

func (m *module) transferList(t *framework.Thread, fd framework.FD, how motion, list framework.Ptr[iovec], count int32) abi.Result {
	if count < 0 || count > maxVectors {
		return abi.Status(framework.EINVAL)
	}
	vectors, ok := list.Readable(t, uint64(count))
	if !ok {
		return abi.Status(framework.EFAULT)
	}
	return m.transfer(t, fd, how, vectors...)
}

func (m *module) read(t *framework.Thread, fd framework.FD, buffer framework.Addr, size uint64) abi.Result {
	return m.transfer(t, fd, motion{}, iovec{buffer, size})
}

func (m *module) write(t *framework.Thread, fd framework.FD, buffer framework.Addr, size uint64) abi.Result {
	return m.transfer(t, fd, motion{write: true}, iovec{buffer, size})
}

func (m *module) pread(t *framework.Thread, fd framework.FD, buffer framework.Addr, size uint64, offset int64) abi.Result {
	return m.transfer(t, fd, motion{positioned: true, offset: offset}, iovec{buffer, size})
}

func (m *module) pwrite(t *framework.Thread, fd framework.FD, buffer framework.Addr, size uint64, offset int64) abi.Result {
	return m.transfer(t, fd, motion{write: true, positioned: true, offset: offset}, iovec{buffer, size})
}

func (m *module) readv(t *framework.Thread, fd framework.FD, list framework.Ptr[iovec], count int32) abi.Result {
	return m.transferList(t, fd, motion{}, list, count)
}

func (m *module) writev(t *framework.Thread, fd framework.FD, list framework.Ptr[iovec], count int32) abi.Result {
	return m.transferList(t, fd, motion{write: true}, list, count)
}

func (m *module) preadv(t *framework.Thread, fd framework.FD, list framework.Ptr[iovec], count int32, offset int64) abi.Result {
	return m.transferList(t, fd, motion{positioned: true, offset: offset}, list, count)
}

func (m *module) pwritev(t *framework.Thread, fd framework.FD, list framework.Ptr[iovec], count int32, offset int64) abi.Result {
	return m.transferList(t, fd, motion{write: true, positioned: true, offset: offset}, list, count)
}
