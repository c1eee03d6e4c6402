package servicetest

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/libkernel"
)

var opened, called = map[string]bool{}, map[string]bool{}

func TestMain(m *testing.M) {
	code := m.Run()
	if code == 0 && flag.Lookup("test.run").Value.String()+flag.Lookup("test.skip").Value.String()+flag.Lookup("test.list").Value.String() == "" {
		for library := range opened {
			for _, e := range fw.FindLibrary(library).Entries() {
				if e.Support.Level != fw.LevelStub && !called[e.Name] {
					fmt.Println("no test calls", e.Symbol)
					code = 1
				}
			}
		}
	}
	os.Exit(code)
}

const (
	user      = 0x10000000
	minusOne  = 0xffffffff
	untouched = mt.Poison * 0x0101010101010101
)

// A caller names exports without their library's prefix.
type caller struct {
	*mt.Module
	t      *testing.T
	prefix string
}

func open(t *testing.T, library string, options ...mt.Option) caller {
	return caller{Module: mt.New(t, library, options...), t: t}.in(library)
}

// in turns to another library of the same run. The prefix of libSceFoo is sceFoo.
func (c caller) in(library string) caller {
	opened[library] = true
	return c.prefixed("sce" + strings.TrimPrefix(library, "libSce"))
}

func (c caller) prefixed(prefix string) caller {
	c.prefix = prefix
	return c
}

func (c caller) name(export string) string {
	called[c.prefix+export] = true
	return c.prefix + export
}

func (c caller) call(export string, args ...any) mt.Result {
	c.t.Helper()
	return c.Call(c.name(export), args...)
}

func (c caller) is(want uint32, export string, args ...any) {
	c.t.Helper()
	c.Returns(want, c.name(export), args...)
}

func (c caller) ok(export string, args ...any) {
	c.t.Helper()
	c.is(0, export, args...)
}

// id calls an export that must return a positive number.
func (c caller) id(export string, args ...any) int32 {
	c.t.Helper()
	id := c.call(export, args...).Int32()
	if id <= 0 {
		c.t.Fatalf("%s%s%x = %#x", c.prefix, export, args, uint32(id))
	}
	return id
}

type output struct{}

// out marks where the output goes among the arguments of get. Without it, the output comes last.
var out output

// get calls an export that must succeed, and returns what it wrote to a poisoned T.
func get[T any](c caller, export string, args ...any) T {
	c.t.Helper()
	p, placed := mt.Out[T](c.Module), false
	for i, arg := range args {
		if _, marked := arg.(output); marked {
			args[i], placed = p, true
		}
	}
	if !placed {
		args = append(args, p)
	}
	c.ok(export, args...)
	return mt.Get(c.Module, p)
}

// gives is get that checks the output.
func gives[T any](c caller, want T, export string, args ...any) {
	c.t.Helper()
	equal(c.t, c.prefix+export, get[T](c, export, args...), want)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func in[T any](c caller, values ...T) fw.Ptr[T] { return mt.In(c.Module, values...) }

// pack lays fixed-size values end to end. A string brings no NUL, and an int stands for so many zero bytes.
func pack(fields ...any) (data []byte) {
	for _, field := range fields {
		switch field := field.(type) {
		case string:
			data = append(data, field...)
		case int:
			data = append(data, make([]byte, field)...)
		default:
			var err error
			if data, err = binary.Append(data, binary.LittleEndian, field); err != nil {
				panic(err)
			}
		}
	}
	return data
}

// field is text that is padded with zeros.
func field(text string, size int) []byte { return pack(text, size-len(text)) }

func poison(size int) []byte { return bytes.Repeat([]byte{mt.Poison}, size) }

// holds checks guest memory against packed fields.
func (c caller) holds(at fw.Addr, fields ...any) {
	c.t.Helper()
	want := pack(fields...)
	if got := c.Bytes(at, uint64(len(want))); !bytes.Equal(got, want) {
		c.t.Errorf("memory holds\n%q, want\n%q", got, want)
	}
}

func (c caller) text(s string) fw.Addr { return c.Copy(pack(s, 1)) }

func (c caller) title() fw.Title { return mt.Need[fw.Title](c.Module) }

func (c caller) logged(text string) {
	c.t.Helper()
	if !strings.Contains(c.Log(), text) {
		c.t.Errorf("the log lacks %q:\n%s", text, c.Log())
	}
}

func writeFile(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

// recorder returns a guest function that notes its first arguments, as 32-bit numbers.
func (c caller) recorder(arguments int) (fw.Addr, *[][]int32) {
	calls := new([][]int32)
	return c.Callback(func(t *fw.Thread) {
		var args []int32
		for i := range arguments {
			args = append(args, int32(t.Arg(i)))
		}
		*calls = append(*calls, args)
	}), calls
}
