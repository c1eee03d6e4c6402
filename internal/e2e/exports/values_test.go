package exports_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/moduletest"
)

// A value is an argument that can be made again in any world.
type value struct {
	name string
	in   func(*world) uint64
	// fields are the first words of the buffer, if it is a record.
	fields []value
}

func (v value) String() string { return v.name }

func number(n uint64) value {
	return value{name: fmt.Sprintf("%#x", n), in: func(*world) uint64 { return n }}
}

func numbers(ns ...uint64) (values []value) {
	for _, n := range ns {
		values = append(values, number(n))
	}
	return values
}

func holding(name string, data []byte) value {
	return value{name: name, in: func(w *world) uint64 { return w.buffer(slices.Clone(data)) }}
}

func text(s string) value { return holding(fmt.Sprintf("%.40q", s), []byte(s)) }

// record is a buffer whose words are other values.
func record(fields ...value) value {
	return value{name: fmt.Sprintf("&%v", fields), fields: fields, in: func(w *world) uint64 {
		var data []byte
		for _, field := range fields {
			data = binary.LittleEndian.AppendUint64(data, field.in(w))
		}
		return w.buffer(data)
	}}
}

var (
	zeros    = record(numbers(0, 0, 0, 0, 0, 0)...)
	ones     = holding("ones", bytes.Repeat([]byte{0xff}, bufferSize))
	readOnly = value{name: "read-only", in: func(w *world) uint64 { return uint64(w.returnZero) }}
	lastByte = value{name: "last byte", in: func(w *world) uint64 {
		w.write(w.arena+arenaSize-1, []byte{'x'})
		return uint64(w.arena + arenaSize - 1)
	}}
	hostPath = value{name: "the canary's host path", in: func(w *world) uint64 { return w.buffer([]byte(filepath.Join(w.home, canary))) }}

	small = numbers(0, 0, 1, 1, 2, 3, 4, 8, 32, 64, 256, memory.PageSize, 48000, uint64(framework.SystemUser), uint64(framework.Player(0).User()))
	huge  = numbers(math.MaxUint64, math.MaxInt32, 1<<31, 1<<36, math.MaxInt64, 1<<63)

	badPointers = []value{number(0), number(uint64(moduletest.Unmapped)), readOnly, number(math.MaxUint64 - 7), lastByte, ones}
	goodTexts   = []value{text("name"), text("/app0"), text("/app0/file"), text("/download0/file"), text("w"), text("r"), text("12")}
	badTexts    = []value{
		text(""), text("../" + canary), text("/app0/../" + canary), text("/download0/../../" + canary), hostPath,
		text("%s%n%*d%9$s"), holding("a long name", bytes.Repeat([]byte("x"), bufferSize-1)),
	}
	floats = numbers(math.Float64bits(math.NaN()), math.Float64bits(math.MaxFloat64), uint64(math.Float32bits(math.MaxFloat32)), math.MaxUint64)
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// A chooser draws arguments. made are what earlier calls produced, such as handles.
type chooser struct {
	*rand.Rand
	made []value
}

// guesses are what to try first for a word that may be a size or a pointer. A size of 0 would leave the pointers unused.
var guesses = []value{number(64), zeros, number(0)}

// blank is the first argument to try.
func blank(kind framework.Kind, guess value) value {
	switch {
	case kind.Class == framework.ClassString:
		return goodTexts[0]
	case kind.Class == framework.ClassAddress:
		return zeros
	case mayPoint(kind):
		return guess
	}
	return number(0)
}

func (v value) withField(i int, field value) value {
	fields := slices.Clone(v.fields)
	fields[i] = field
	return record(fields...)
}

// vary returns another argument that a call might accept.
func (c chooser) vary(kind framework.Kind, old value) value {
	switch {
	case kind.Class == framework.ClassString:
		return pick(c.Rand, goodTexts)
	case kind.Class != framework.ClassFloat && len(c.made) > 0 && c.IntN(3) == 0:
		return pick(c.Rand, c.made)
	case old.fields != nil && c.IntN(4) > 0:
		return old.withField(c.IntN(len(old.fields)), c.vary(word, number(0)))
	case kind.Class == framework.ClassAddress:
		return pick(c.Rand, []value{zeros, zeros, readOnly, number(0)})
	case mayPoint(kind) && c.IntN(3) == 0:
		return pick(c.Rand, []value{zeros, readOnly, goodTexts[0]})
	}
	return pick(c.Rand, small)
}

// bad returns the arguments that every call must withstand in place of a good one. The first matter most.
func (c chooser) bad(kind framework.Kind, good value) []value {
	var rest []value
	switch {
	case kind.Class == framework.ClassFloat:
		return floats
	case !mayPoint(kind) && kind.Class != framework.ClassString:
		return append(numbers(0), huge[:3]...)
	case kind.Class == framework.ClassString:
		return slices.Concat(badPointers[:2], badTexts, badPointers[3:])
	case kind.Class == framework.ClassAddress:
		rest = slices.Clone(badPointers[4:])
	default:
		rest = slices.Clone(huge)
	}
	for i := range good.fields {
		rest = append(rest, good.withField(i, pick(c.Rand, huge)), good.withField(i, pick(c.Rand, badPointers)))
	}
	c.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return slices.Concat(badPointers[:3], rest, badPointers[3:4])
}

// word is the kind of an argument of which nothing is known.
var word = framework.Kind{Class: framework.ClassUnsigned, Bytes: 8}

func mayPoint(kind framework.Kind) bool {
	return kind.Class == framework.ClassAddress || kind.Class == framework.ClassUnsigned && kind.Bytes == 8
}
