package plugin

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/plugin/internal/mailbox"
)

// stackArguments is how far above the stack pointer a typed handler's arguments can lie.
const stackArguments = 128

// worker serves one guest thread's calls in the plugin. It is the engine behind that framework.Thread.
type worker struct {
	server *server
	box    *mailbox.Box
	view   *memory.View
	frame  *gate.Frame
	public *framework.Thread
	jump   uint64
}

// unwound is the panic that leaves a handler that the guest will not return to.
type unwound struct{}

func (s *server) attach(request attachRequest) (none, error) {
	box, context := memory.At[mailbox.Box](s.view, request.Box), memory.At[gate.Context](s.view, request.TCB)
	if box == nil || context == nil {
		return false, errors.New("cannot map a guest thread")
	}
	w := &worker{server: s, box: box, view: s.view.Fork(), frame: &context.Frame}
	w.public = framework.NewThread(context, w.view, w)
	go func() {
		debug.SetPanicOnFault(true)
		w.await()
	}()
	return false, nil
}

// await serves calls until Caliban answers the handler that is waiting, if one is.
func (w *worker) await() {
	for {
		if w.box.Await(mailbox.Callee) != nil {
			runtime.Goexit()
		}
		switch w.box.Op {
		case opAnswer:
			return
		case opUnwind:
			panic(unwound{})
		case opDetach:
			w.box.Pass()
			runtime.Goexit()
		}
		w.serve(w.server.handlers[w.box.Words[0]])
		if w.jump == 0 {
			w.send(opReturn)
		} else {
			w.box.Words[0], w.jump = w.jump, 0
			w.send(opJump)
		}
	}
}

func (w *worker) serve(handler framework.Handler) {
	defer func() {
		if r := recover(); r != nil && r != (unwound{}) {
			reason := fmt.Errorf("panic: %v\n%s", r, debug.Stack())
			w.serve(func(*framework.Thread) { w.Stop(reason) })
		}
	}()
	// Handlers read their return address and stack arguments unchecked, so map them now.
	w.view.Readable(memory.Addr(w.frame.SP), 1)
	w.view.Readable(memory.Addr(w.frame.SP+stackArguments), 1)
	handler(w.public)
}

func (w *worker) send(op uint32) {
	w.view.Flush()
	w.box.Op = op
	w.box.Pass()
}

func (w *worker) ask(op uint32) {
	w.send(op)
	w.await()
}

func (w *worker) Call(function uint64, args []uint64, vectors [][2]uint64) gate.Result {
	words := &w.box.Words
	if len(args) > len(words)-invokeArgs {
		w.Stop(fmt.Errorf("a plugin can pass a guest function at most %d arguments", len(words)-invokeArgs))
	}
	vectors = vectors[:min(len(vectors), len(w.frame.Vector))]
	words[0], words[1], words[2] = function, uint64(copy(words[invokeArgs:], args)), uint64(len(vectors))
	for i, v := range vectors {
		copy(words[invokeVectors+2*i:], v[:])
	}
	w.ask(opInvoke)
	return gate.Result{AX: words[0], DX: words[1], XMM0: words[2], XMM1: words[3]}
}

// Park happens in Caliban, so that the thread can be interrupted and shows up in reports.
func (w *worker) Park(what string, deadline time.Time) bool {
	w.box.SetText(what)
	w.box.Words[0] = 0
	if !deadline.IsZero() {
		w.box.Words[0], w.box.Words[1] = 1, uint64(time.Until(deadline))
	}
	w.ask(opPark)
	return w.box.Words[0] != 0
}

func (w *worker) Jump(function uint64) { w.jump = function }
func (w *worker) Unpark()              { unparkService.call(w.server, w.public.ID()) }
func (w *worker) Name() string         { return nameService.call(w.server, w.public.ID()) }
func (w *worker) SetName(name string)  { setNameService.call(w.server, threadName{w.public.ID(), name}) }
func (w *worker) Exit()                { w.ask(opExit) }

func (w *worker) Stop(reason error) {
	w.box.SetText(reason.Error())
	w.ask(opStop)
}

func (w *worker) Crash(reason error) {
	w.box.SetText(reason.Error())
	w.ask(opCrash)
}

func (w *worker) ExitProcess(status int) {
	w.box.Words[0] = uint64(status)
	w.ask(opExitProcess)
}
