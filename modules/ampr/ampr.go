// Package ampr provides libSceAmpr, whose command buffers read files (APR) and map memory (AMM) in the
// background. It also provides libkernel's sceKernelApr calls, since they run the buffers that it encodes.
//
// No console recording covers these calls. Prototypes and codes are those that KytyPS5 and AnyPS5 agree on.
package ampr

import (
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

func init() {
	full := framework.Full
	atStart := framework.Partial("the write always follows the commands before it, even if it asks not to wait")
	framework.Register("libSceAmpr", construct,
		framework.Provides(func(m *module) *module { return m }), // for the calls under libkernel's name
		framework.Func1("sceAmprCommandBufferConstructor", (*module).constructBuffer, full),
		framework.Func3("sceAmprAprCommandBufferConstructor", (*module).constructApr, full),
		framework.Func0("sceAmprAmmCommandBufferConstructor", (*module).noState, full),
		framework.Func0("sceAmprCommandBufferDestructor", (*module).noState, full),
		framework.Func0("sceAmprAprCommandBufferDestructor", (*module).noState, full),
		framework.Func0("sceAmprAmmCommandBufferDestructor", (*module).noState, full),
		framework.Func3("sceAmprCommandBufferSetBuffer", (*module).setBuffer, full),
		framework.Func1("sceAmprCommandBufferClearBuffer", (*module).clearBuffer, full),
		framework.Func1("sceAmprCommandBufferReset", (*module).reset, full),
		getter("sceAmprCommandBufferGetSize", func(b buffer) uint32 { return b.Size }),
		getter("sceAmprCommandBufferGetCurrentOffset", func(b buffer) uint32 { return b.Offset }),
		getter("sceAmprCommandBufferGetNumCommands", func(b buffer) uint32 { return b.Commands }),
		getter("sceAmprCommandBufferGetBufferBaseAddress", func(b buffer) framework.Addr { return b.Base }),

		framework.Func7("sceAmprAprCommandBufferReadFile", (*module).readFile, full),
		framework.Func5("sceAmprAprCommandBufferReadFileGather", (*module).gather, full),
		framework.Func5("sceAmprAprCommandBufferReadFileScatter", (*module).scatter, full),
		framework.Func6("sceAmprAprCommandBufferReadFileGatherScatter", (*module).gatherScatter, full),
		framework.Func1("sceAmprAprCommandBufferResetGatherScatterState", (*module).resetGather, full),
		framework.Func3("sceAmprCommandBufferWriteAddressOnCompletion", (*module).writeAddress, full),
		framework.Func3("sceAmprCommandBufferWriteAddress_04_00", (*module).writeAddress, atStart),
		framework.Func4("sceAmprCommandBufferWriteKernelEventQueueOnCompletion", (*module).writeEvent, full),
		framework.Func4("sceAmprCommandBufferWriteKernelEventQueue_04_00", (*module).writeEvent, atStart),
		framework.Func4("sceAmprCommandBufferWaitOnAddress_04_00", (*module).waitOnAddress, full),
		framework.Func5("sceAmprAmmCommandBufferMap", (*module).mapAuto, full),
		framework.Func6("sceAmprAmmCommandBufferMapDirect", (*module).mapDirect, full),
		framework.Func3("sceAmprAmmCommandBufferUnmap", (*module).unmap, full),

		measure("sceAmprMeasureCommandSizeReadFile", opRead),
		framework.Func2("sceAmprMeasureCommandSizeReadFileGather", (*module).measureGather, full),
		measure("sceAmprMeasureCommandSizeReadFileScatter", opScatter),
		measure("sceAmprMeasureCommandSizeReadFileGatherScatter", opGatherScatter),
		measure("sceAmprMeasureCommandSizeResetGatherScatterState", opResetGather),
		measure("sceAmprMeasureCommandSizeWriteAddressOnCompletion", opWriteAddress),
		measure("sceAmprMeasureCommandSizeWriteAddress_04_00", opWriteAddress),
		measure("sceAmprMeasureCommandSizeWriteKernelEventQueueOnCompletion", opEvent),
		measure("sceAmprMeasureCommandSizeWriteKernelEventQueue_04_00", opEvent),
		measure("sceAmprMeasureCommandSizeWaitOnAddress_04_00", opWait),
		measure("sceAmprAmmMeasureAmmCommandSizeMap", opMap),
		measure("sceAmprAmmMeasureAmmCommandSizeMapDirect", opMapDirect),
		measure("sceAmprAmmMeasureAmmCommandSizeUnmap", opUnmap),

		framework.Func6("sceAmprAmmGiveDirectMemory", (*module).giveMemory, full),
		framework.Proc4("sceAmprAmmGetVirtualAddressRanges", (*module).addressRanges, framework.Partial("the ranges' sizes and places are not a console's")),
		framework.Func2("sceAmprAmmSubmitCommandBuffer", (*module).submitAmm, full),
		framework.Func5("sceAmprAmmSubmitCommandBuffer2", (*module).submitAmmWithResult, full),
		framework.Func4("sceAmprAmmSubmitCommandBuffer3", (*module).submitAmmWithID, full),
		framework.Func1("sceAmprAmmWaitCommandBufferCompletion", (*module).waitAmm, full),
	)
	asAmpr := framework.Partial("it is the same as the plain AMPR event, whose filter it has")
	framework.Register("libkernel", framework.Need[*module],
		framework.Func4("sceKernelAprResolveFilepathsToIds", (*module).resolveIDs, full),
		framework.Func5("sceKernelAprResolveFilepathsToIdsAndFileSizes", (*module).resolveSizes, full),
		framework.Func5("sceKernelAprResolveFilepathsWithPrefixToIds", (*module).resolvePrefixedIDs, full),
		framework.Func6("sceKernelAprResolveFilepathsWithPrefixToIdsAndFileSizes", (*module).resolve, full),
		framework.Func2("sceKernelAprGetFileSize", (*module).fileSize, full),
		framework.Func2("sceKernelAprGetFileStat", (*module).fileStat, full),
		framework.Func2("sceKernelAprSubmitCommandBuffer", (*module).submitApr, full),
		framework.Func3("sceKernelAprSubmitCommandBufferAndGetId", (*module).submitAprWithID, full),
		framework.Func4("sceKernelAprSubmitCommandBufferAndGetResult", (*module).submitAprWithResult, full),
		framework.Func1("sceKernelAprWaitCommandBuffer", (*module).waitApr, full),
		framework.Func3("sceKernelAddAmprEvent", (*module).addEvent, full),
		framework.Func2("sceKernelDeleteAmprEvent", (*module).deleteEvent, full),
		framework.Func3("sceKernelAddAmprSystemEvent", (*module).addEvent, asAmpr),
		framework.Func2("sceKernelDeleteAmprSystemEvent", (*module).deleteEvent, asAmpr),
	)
}

type module struct {
	log     *zerolog.Logger
	done    <-chan struct{}
	space   *memory.Space
	files   framework.Files
	events  framework.EventQueues
	catalog catalog
	mapper  mapper
	running sync.WaitGroup

	mu sync.Mutex
	// tails holds, for each queue, a channel that closes when all that was submitted to it has run.
	tails    map[queue]chan struct{}
	issued   submitID
	pending  map[submitID]bool
	finished framework.WaitQueue
}

func construct(h framework.Host) (*module, error) {
	space, spaceErr := framework.Need[*memory.Space](h)
	files, filesErr := framework.Need[framework.Files](h)
	events, eventsErr := framework.Need[framework.EventQueues](h)
	direct, directErr := framework.Need[framework.DirectMemory](h)
	return &module{
		log: h.Log(), done: h.Done(), space: space, files: files, events: events,
		catalog: catalog{ids: map[string]fileID{}}, mapper: mapper{direct: direct, taken: map[framework.Addr]uint64{}},
		tails: map[queue]chan struct{}{}, pending: map[submitID]bool{},
	}, errors.Join(spaceErr, filesErr, eventsErr, directErr)
}

// Close waits for the queues, which stop at the end of the run, to leave guest memory alone.
func (m *module) Close() error {
	m.running.Wait()
	return nil
}

// posix gives a result as the sceKernelApr calls do, unlike the rest of libkernel's sce calls.
func posix(t *framework.Thread, e framework.Errno) int32 {
	if e != 0 {
		t.SetErrno(e)
		return -1
	}
	return 0
}

// storeIf writes an output that the title may leave out.
func storeIf[T any](t *framework.Thread, out framework.Ptr[T], value T) bool {
	return out == 0 || out.Store(t, value)
}

// filterAmpr is EVFILT_AMPR as ampr_emu, which runs on consoles, has it.
const filterAmpr framework.EventFilter = -25

func eventKey(id uint32) framework.EventKey {
	return framework.EventKey{Ident: uint64(id), Filter: filterAmpr}
}

func (m *module) addEvent(_ *framework.Thread, q framework.EventQueue, id uint32, userData uint64) framework.KernelError {
	return m.events.Add(q, eventKey(id), userData).Kernel()
}

func (m *module) deleteEvent(_ *framework.Thread, q framework.EventQueue, id uint32) framework.KernelError {
	return m.events.Delete(q, eventKey(id)).Kernel()
}
