package framework

// ProcessTime is a moment as sceKernelGetProcessTime and sceKernelGetProcessTimeCounter give it.
type ProcessTime struct{ Microseconds, Ticks uint64 }

// ProcessClock is the service by which other modules stamp what titles compare with libkernel's time.
type ProcessClock interface {
	ProcessTime() ProcessTime
}
