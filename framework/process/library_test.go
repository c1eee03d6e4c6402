package process_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"
	"time"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/probe"
	"github.com/caliban-hle/caliban/framework/moduletest"
)

// lib is the module that these tests call.
type lib struct {
	said    string
	counter framework.Addr
}

type status uint32

var current *lib

func init() {
	full := framework.Full
	framework.Register("libTest", newLib,
		framework.Func2("add", func(_ *lib, _ *framework.Thread, a, b uint64) uint64 { return a + b }, full),
		framework.Func9("registers", (*lib).registers, full),
		framework.Func14("mixed", (*lib).mixed, full),
		framework.Func10("floats", func(_ *lib, _ *framework.Thread, a, b, c, d, e, f, g, h, i float64, j float32) float32 {
			return float32(a+2*b+3*c+4*d+5*e+6*f+7*g+8*h+9*i) + 10*j
		}, full),
		framework.Proc1("variadic", (*lib).variadic, full),
		framework.Raw("pair", func(_ *lib, t *framework.Thread) { t.ReturnPair(12, 34) }, full),
		framework.Func3("open", func(*lib, *framework.Thread, framework.CString, int32, float64) status { return 0x80020002 }, full),
		framework.Func1("load", func(_ *lib, t *framework.Thread, p framework.Ptr[uint64]) uint64 { return p.Get(t) }, full),
		framework.Func1("halve", func(_ *lib, _ *framework.Thread, n int64) int64 { return -n }, full).FastPath(probe.HalveEven),
		framework.Native[*lib, func(uint64, uint64) uint64]("nativeAdd", probe.Add, full),
		framework.Native[*lib, func(framework.Addr, uint64)]("nativeStore", probe.Store, full),
		framework.Assembly[*lib]("assemblyAdd", probe.Add, full),
		framework.Proc0("sleep", func(_ *lib, t *framework.Thread) { t.Sleep(time.Now().Add(time.Hour)) }, full),
		framework.Proc0("bug", func(l *lib, _ *framework.Thread) { _ = l.said[len(l.said)] }, full),
		framework.Proc1("exit", func(_ *lib, t *framework.Thread, code int32) { t.ExitProcess(int(code)) }, full),
		framework.Stub[*lib]("stub", -1, "it does nothing"),
		framework.Unimplemented[*lib]("later", "the whole of it"),
		framework.Data("counter", func(l *lib) framework.Addr { return l.counter }, full),
	)
}

func newLib(h framework.Host) (*lib, error) {
	counter, err := h.Alloc(8)
	current = &lib{counter: counter}
	return current, err
}

// registers takes all that the gate passes without an adapter. Its frame is large, so that its arguments are spilled while the stack grows.
func (l *lib) registers(t *framework.Thread, a int8, b float32, c uint16, d bool, e float64, f int32, g, h int64, i float64) int16 {
	var room [1 << 16]byte
	room[t.Arg(0)&0xff] = 1
	l.said = fmt.Sprint(a, b, c, d, e, f, g, h, i, bytes.IndexByte(room[:], 1))
	return -2
}

func (l *lib) mixed(_ *framework.Thread, a int8, b float32, c uint16, d bool, e int32, f float64, g, h int64, i int32, j float64, k uint8, m, n, o int64) int32 {
	l.said = fmt.Sprint(a, b, c, d, e, f, g, h, i, j, k, m, n, o)
	return math.MinInt32
}

// variadic reads an integer for each i in kinds, and a double for each f.
func (l *lib) variadic(t *framework.Thread, kinds framework.CString) {
	args := t.VarArgs(1)
	for _, kind := range kinds.Get(t) {
		if kind == 'i' {
			l.said += fmt.Sprint(int32(args.Int()), " ")
		} else {
			l.said += fmt.Sprint(args.Float(), " ")
		}
	}
}

func start(tb testing.TB, options ...moduletest.Option) *moduletest.Module {
	return moduletest.New(tb, "libTest", options...)
}

func code(p unsafe.Pointer) framework.Addr { return framework.Addr(uintptr(p)) }

// run calls native code as the guest.
func run(th *moduletest.Thread, function unsafe.Pointer, args ...uint64) (result uint64) {
	th.Do(func(t *framework.Thread) { result = t.Call(code(function), args...) })
	return result
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}
