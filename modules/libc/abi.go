package libc

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/calendar"
	"github.com/caliban-hle/caliban/modules/libc/internal/heap"
	"github.com/caliban-hle/caliban/modules/libc/internal/printf"
	"github.com/caliban-hle/caliban/modules/libc/internal/stream"
)

const eof int32 = -1

// fileRecord is FreeBSD's FILE, as far as the macros of its stdio.h read it. With no
// room to read or write, getc and putc always call __srget and __swbuf.
type fileRecord struct {
	_                   addr
	ReadRoom, WriteRoom int32
	Flags               stream.Flags
	Descriptor          int16
	_                   [292]byte
}

// dirent is from FreeBSD 11's sys/dirent.h.
type dirent struct {
	Inode        uint32
	RecordLength uint16
	Type         uint8
	NameLength   uint8
	Name         [256]byte
}

// directoryRecord is a DIR. FreeBSD's starts with the descriptor.
type directoryRecord struct {
	Descriptor framework.FD
	Entry      dirent
}

// longTm is FreeBSD's struct tm. Only libc's own copy has room for the last two fields.
type longTm struct {
	calendar.Tm
	Offset int64
	Zone   cString
}

// lconv is the console's, which is Dinkumware's (AnyPS5 read it from a title's libc.prx).
type lconv struct {
	Monetary     [7]cString
	Formats      [14]int8
	DecimalPoint cString
	Grouping     [4]cString
	False, True  cString
	No, Yes      cString
}

// runeLocale is from FreeBSD's runetype.h.
type runeLocale struct {
	Magic        [8]byte
	Encoding     [32]byte
	_            [2]addr
	Invalid      int32
	Types        [256]uint64
	Lower, Upper [256]int32
	_            [8]uint64
}

// managedSize is the statistics of a heap, as AnyPS5 and homebrew declare them.
type managedSize struct {
	Size, Version         uint16
	_                     uint32
	PeakSystem, NowSystem uint64
	PeakInUse, NowInUse   uint64
}

// traceInfo is the argument of sceLibcHeapGetTraceInfo, as the three peers agree on it.
type traceInfo struct {
	_             [2]uint64
	IDMask, Table addr
}

// globals is libc's static data, in guest memory.
type globals struct {
	streams        [3]fileRecord
	streamPointers [3]filePointer
	one            int32 // __isthreaded, and other variables that are only ever 1

	locale localeData
	tm     longTm
	ctime  [32]byte

	constraintHandler addr
	onceContext       uint64
	traceMask         uint64
	traceTable        [64]uint64
}

func (g *globals) init() {
	g.one = 1
	g.locale.init()
}

// variable makes the row for one of the globals.
func variable[T any](name string, field func(*globals) *T) export {
	return framework.Data(name, func(c *libc) addr { return addressOf(field(c.globals)) }, full)
}

func one(g *globals) *int32 { return &g.one }

// threadState is what libc keeps for each thread.
type threadState struct {
	cache       *heap.Cache
	destructors []exitFunction
	tokens      addr // where strtok goes on
	multibyte   mbState

	// These are here so that printf and strtod need not allocate.
	printer   printf.Printer
	arguments arguments
	output    bufferWriter
	input     stringReader
}
