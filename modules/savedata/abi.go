package savedata

import "github.com/caliban-hle/caliban/framework"

// The layouts are those of SharpProspero's bindings, or where it has none, those that KytyPS5 and shadPS4 agree on.

type status uint32

// The codes are KytyPS5's.
const (
	ok                  status = 0
	errParameter        status = 0x809f0000
	errNotInitialized   status = 0x809f0001
	errOutOfMemory      status = 0x809f0002
	errBusy             status = 0x809f0003
	errNotMounted       status = 0x809f0004
	errExists           status = 0x809f0007
	errNotFound         status = 0x809f0008
	errNoSpace          status = 0x809f000a
	errInternal         status = 0x809f000b
	errMountFull        status = 0x809f000c
	errBadMounted       status = 0x809f000d
	errFileNotFound     status = 0x809f000e
	errBroken           status = 0x809f000f
	errInvalidLoginUser status = 0x809f0011
	errMemoryNotReady   status = 0x809f0012
)

// Sizes in blocks are as SharpEmu and AnyPS5 have them; no console recording covers them.
const (
	blockSize     = 64 << 10
	defaultBlocks = 16384
	maxMounts     = 16
	maxIcon       = 776 * 436 * 4
)

type mountMode uint32

const (
	modeReadOnly     mountMode = 0x01
	modeReadWrite    mountMode = 0x02
	modeCreate       mountMode = 0x04 // it must not exist
	modeCopyIcon     mountMode = 0x10
	modeOpenOrCreate mountMode = 0x20
)

// A resource names the transaction that Commit ends.
type resource int32

type (
	// A dirName points to at most 32 bytes of text, a titleID to 10 and a mountPoint to 16.
	dirName    framework.Addr
	titleID    framework.Addr
	mountPoint framework.Addr
)

// saveRef is how the parameters of a delete, a backup, a search and some mounts begin.
type saveRef struct {
	User  framework.UserID
	_     int32
	Title titleID
	Name  dirName
}

type mount1 struct {
	saveRef
	Fingerprint framework.Addr
	Blocks      uint64
	Mode        mountMode
}

type mount2 struct {
	User   framework.UserID
	_      int32
	Name   dirName
	Blocks uint64
	Mode   mountMode
}

type mount3 struct {
	User                 framework.UserID
	_                    int32
	Name                 dirName
	Blocks, SystemBlocks uint64
	Mode                 mountMode
	_                    int32
	Resource             resource
}

type mountResult struct {
	Point          [16]byte
	RequiredBlocks uint64
	_              uint32
	Created        uint32
	_              [32]byte
}

type blockInfo struct {
	Blocks, FreeBlocks uint64
	_                  [32]byte
}

type transaction struct {
	Resource resource
	Mode     uint32
}

// The flags that ask for a backup, and so for an event.
const (
	commitWithBackup = 1
	umountWithBackup = 1 << 16
)

type param struct {
	Title, Subtitle [128]byte
	Detail          [1024]byte
	UserParam       uint32
	_               uint32
	Modified        int64
	_               [32]byte
}

type paramType uint32

const (
	paramAll paramType = iota
	paramTitle
	paramSubtitle
	paramDetail
	paramUser
	paramModified
)

type icon struct {
	Buffer         framework.Addr
	Capacity, Size uint64
}

type sortKey uint32

const (
	byName       sortKey = 0
	byUserParam  sortKey = 1
	byBlocks     sortKey = 2
	byModified   sortKey = 3
	byFreeBlocks sortKey = 5
)

type searchCondition struct {
	saveRef
	Key        sortKey
	Descending uint32
}

type searchResult struct {
	Hits           uint32
	_              uint32
	Names          framework.Ptr[[32]byte]
	Capacity, Kept uint32
	Params         framework.Ptr[param]
	Infos          framework.Ptr[blockInfo]
}

type eventType uint32

const (
	eventUmountBackup eventType = iota + 1
	eventBackup
	eventMemorySync
	eventCommitBackup
)

type event struct {
	Type  eventType
	Error status
	User  framework.UserID
	_     uint32
	Title [16]byte
	Name  [32]byte
	_     [40]byte
}

type memorySetup struct {
	Option         uint32
	User           framework.UserID
	Size, IconSize uint64
	Param          framework.Ptr[param]
	Icon           framework.Ptr[icon]
	Slot           uint32
}

type memorySetupResult struct {
	ExistedSize uint64
	_           [16]byte
}

type memoryRange struct {
	Buffer       framework.Addr
	Size, Offset uint64
	_            [40]byte
}

// memoryAccess is how the parameters of a get and a set begin.
type memoryAccess struct {
	User   framework.UserID
	_      uint32
	Ranges framework.Ptr[memoryRange]
	Param  framework.Ptr[param]
	Icon   framework.Ptr[icon]
}

type memoryGet struct {
	memoryAccess
	Slot uint32
}

type memorySet struct {
	memoryAccess
	Count, Slot uint32
}

type memorySync struct {
	User framework.UserID
	Slot uint32
}
