// Package avcodec decodes audio with FFmpeg's libavcodec. It loads the library at run time, and needs none of its headers.
package avcodec

// #cgo LDFLAGS: -ldl
// #include <stdlib.h>
// #include "avcodec.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"unsafe"
)

// The major versions that Load looks for: from FFmpeg 5.1's to a few beyond 63, the newest that has been tried.
const oldest, newest = 59, 66

// Library is a loaded libavcodec.
type Library struct{ functions C.av_library }

// Load loads the library at a path, or if that is empty, the newest that the system has.
func Load(path string) (*Library, error) {
	if path != "" {
		return load(path)
	}
	var err error
	for major := newest; major >= oldest; major-- {
		var lib *Library
		if lib, err = load(fmt.Sprintf("libavcodec.so.%d", major)); err == nil {
			return lib, nil
		}
	}
	return nil, err
}

func load(path string) (*Library, error) {
	runtime.LockOSThread() // the loader's message belongs to the thread
	defer runtime.UnlockOSThread()
	text := C.CString(path)
	defer C.free(unsafe.Pointer(text))
	lib := new(Library)
	if why := C.caliban_av_load(&lib.functions, text); why != nil {
		return nil, fmt.Errorf("cannot load FFmpeg's libavcodec (%s): install FFmpeg 5.1 or later, as with `apt install ffmpeg`", C.GoString(why))
	}
	return lib, nil
}

// Stream says what a decoder will be given.
type Stream struct {
	Decoder    string // FFmpeg's name for one whose output is planar floats
	Extradata  []byte
	BlockAlign int
}

// Decoder decodes one stream. One goroutine may use it at a time.
type Decoder struct{ c C.av_decoder }

// Open starts a decoder.
func (lib *Library) Open(s Stream) (*Decoder, error) {
	name := C.CString(s.Decoder)
	defer C.free(unsafe.Pointer(name))
	d := &Decoder{C.av_decoder{av: lib.functions}}
	status := C.caliban_av_open(&d.c, name, (*C.uint8_t)(unsafe.SliceData(s.Extradata)), C.int(len(s.Extradata)), C.int(s.BlockAlign))
	if status >= 0 {
		return d, nil
	}
	if d.Close(); status == -C.int(syscall.ENOENT) {
		return nil, fmt.Errorf("this libavcodec was built without its %s decoder: install a complete FFmpeg", s.Decoder)
	}
	return nil, fmt.Errorf("libavcodec's %s decoder refused the stream's parameters (error %d)", s.Decoder, status)
}

// ErrData reports a packet that could not be decoded.
var ErrData = errors.New("invalid audio data")

// Decode appends a packet's interleaved samples to out.
func (d *Decoder) Decode(out []float32, packet []byte) ([]float32, error) {
	if len(packet) == 0 || C.caliban_av_send(&d.c, (*C.uint8_t)(&packet[0]), C.int(len(packet))) < 0 {
		return out, ErrData
	}
	for {
		switch status := C.caliban_av_receive(&d.c); {
		case status == -C.int(syscall.EAGAIN):
			return out, nil
		case status < 0:
			return out, ErrData
		}
		start, channels, samples := len(out), d.Channels(), int(d.c.frame.samples)
		out = slices.Grow(out, channels*samples)[:start+channels*samples]
		for channel, plane := range unsafe.Slice(d.c.frame.planes, channels) {
			for i, sample := range unsafe.Slice(plane, samples) {
				out[start+i*channels+channel] = float32(sample)
			}
		}
	}
}

// Channels returns how many channels the last packet had.
func (d *Decoder) Channels() int { return int(d.c.channels) }

// Rate returns the last packet's sample rate.
func (d *Decoder) Rate() int { return int(d.c.rate) }

// Close frees the decoder.
func (d *Decoder) Close() { C.caliban_av_close(&d.c) }
