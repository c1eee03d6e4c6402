package vfs

import (
	"crypto/rand"
	"errors"
	"io"
	"path"
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

type transfer func([]byte) (int, framework.Errno)

type device struct {
	read, write transfer
	// stream marks a device that cannot seek.
	stream bool
}

func nothing([]byte) (int, framework.Errno)      { return 0, 0 }
func discard(data []byte) (int, framework.Errno) { return len(data), 0 }

func zeros(into []byte) (int, framework.Errno) {
	clear(into)
	return len(into), 0
}

func random(into []byte) (int, framework.Errno) {
	// By way of Go's memory, since a system call cannot fill a watched page.
	var block [256]byte
	for rest := into; len(rest) > 0; rest = rest[copy(rest, block[:]):] {
		rand.Read(block[:])
	}
	return len(into), 0
}

var devices = map[string]*device{
	"/dev/null":    {read: nothing, write: discard},
	"/dev/zero":    {read: zeros, write: discard},
	"/dev/random":  {read: random, write: discard},
	"/dev/urandom": {read: random, write: discard},
}

func deviceInfo(guest string) framework.FileInfo {
	return framework.FileInfo{Name: path.Base(guest), Mode: framework.ModeDevice | 0o666, Inode: inode(guest), Modified: time.Unix(0, 0)}
}

// standardStreams returns the files of descriptors 0, 1 and 2.
func standardStreams(stdio framework.Stdio, done <-chan struct{}) []*File {
	stream := func(guest string, flags framework.OpenFlags, d device) *File {
		f := newFile(guest, flags)
		d.stream = true
		f.device = &d
		return f
	}
	return []*File{
		stream("/dev/stdin", framework.OpenRead, device{read: input(stdio.In, done)}),
		stream("/dev/stdout", framework.OpenWrite, device{write: output(stdio.Out)}),
		stream("/dev/stderr", framework.OpenWrite, device{write: output(stdio.Err)}),
	}
}

func output(w io.Writer) transfer {
	if w == nil {
		return discard
	}
	var mu sync.Mutex
	return func(data []byte) (int, framework.Errno) {
		mu.Lock()
		defer mu.Unlock()
		n, err := w.Write(data)
		if n == 0 && err != nil {
			return 0, framework.EIO
		}
		return n, 0
	}
}

// input reads on a goroutine of its own, so that a title that waits for a line does not outlast the run.
func input(r io.Reader, done <-chan struct{}) transfer {
	if r == nil {
		return nothing
	}
	const most = 64 << 10
	var mu sync.Mutex
	return func(into []byte) (int, framework.Errno) {
		buffer, result := make([]byte, min(len(into), most)), make(chan error, 1)
		go func() {
			mu.Lock()
			defer mu.Unlock()
			n, err := r.Read(buffer)
			buffer = buffer[:n]
			result <- err
		}()
		select {
		case err := <-result:
			if len(buffer) == 0 && err != nil && !errors.Is(err, io.EOF) {
				return 0, framework.EIO
			}
			return copy(into, buffer), 0
		case <-done:
			return 0, framework.EINTR
		}
	}
}
