package abi

// ProcessID is the title's. Any number below the first thread's would do.
const ProcessID = 100

// Limits that threads have, and that sysconf reports.
const (
	// MaxKeys and DestructorRounds are from FreeBSD's pthread.h.
	MaxKeys          = 256
	DestructorRounds = 4
	// MinStack is one page. A console refuses 0x100 and accepts 0x20000; shadPS4 puts the limit here.
	MinStack = 0x4000
)
