package bsd

import (
	"net/netip"
	"strings"

	fw "github.com/caliban-hle/caliban/framework"
)

// Route says whether an address can be reached from a console that is offline.
func Route(a netip.Addr) fw.Errno {
	if a.IsLoopback() || a.Unmap().IsUnspecified() {
		return 0
	}
	return fw.ENETUNREACH
}

// addressSizes are the bytes in each family's addresses.
var addressSizes = map[Family]uint64{Inet: 4, Inet6: 16}

// A sockaddr is FreeBSD's sockaddr_in or sockaddr_in6: a size, a family, a port, and the address at an offset.
var sockaddrs = map[Family]struct{ size, offset uint32 }{Inet: {16, 4}, Inet6: {28, 8}}

// LoadAddress reads a sockaddr of a family.
func LoadAddress(t *fw.Thread, family Family, at fw.Addr, size uint32) (netip.AddrPort, fw.Errno) {
	layout, known := sockaddrs[family]
	raw, readable := t.Memory().Readable(at, uint64(min(size, layout.size)))
	switch {
	case !readable:
		return netip.AddrPort{}, fw.EFAULT
	case !known || len(raw) >= 2 && Family(raw[1]) != family:
		return netip.AddrPort{}, fw.EAFNOSUPPORT
	case size < layout.size:
		return netip.AddrPort{}, fw.EINVAL
	}
	a, _ := netip.AddrFromSlice(raw[layout.offset:][:addressSizes[family]])
	return netip.AddrPortFrom(a.Unmap(), uint16(raw[2])<<8|uint16(raw[3])), 0
}

// StoreAddress writes as much of a sockaddr as there is room for, unless it is not wanted.
func StoreAddress(t *fw.Thread, family Family, a netip.AddrPort, at fw.Addr, size fw.Ptr[uint32]) fw.Errno {
	if at == 0 {
		return 0
	}
	layout := sockaddrs[family]
	raw := make([]byte, max(layout.size, 16))
	raw[0], raw[1], raw[2], raw[3] = byte(len(raw)), byte(family), byte(a.Port()>>8), byte(a.Port())
	if wide := a.Addr().As16(); !a.Addr().IsUnspecified() {
		copy(raw[layout.offset:], wide[16-addressSizes[family]:])
	}
	return StoreSized(t, raw, fw.Ptr[byte](at), size)
}

// StoreSized writes as many bytes as size has room for, and sets it to that count.
func StoreSized(t *fw.Thread, data []byte, out fw.Ptr[byte], size fw.Ptr[uint32]) fw.Errno {
	room, readable := size.Load(t)
	into, writable := out.Writable(t, min(uint64(room), uint64(len(data))))
	if !readable || !writable || !size.Store(t, uint32(copy(into, data))) {
		return fw.EFAULT
	}
	return 0
}

// ParseAddress is inet_pton. The result is 1, or 0 for text that is not an address of the family.
func ParseAddress(t *fw.Thread, family Family, in fw.CString, out fw.Ptr[byte]) Result {
	size, known := addressSizes[family]
	text, readable := in.Load(t)
	into, writable := out.Writable(t, size)
	a, err := netip.ParseAddr(text)
	switch {
	case !known:
		return Status(fw.EAFNOSUPPORT)
	case !readable || !writable:
		return Status(fw.EINVAL)
	case err != nil || strings.Contains(text, "%") || uint64(a.BitLen()) != 8*size:
		return 0
	}
	copy(into, a.AsSlice())
	return 1
}

// FormatAddress is inet_ntop.
func FormatAddress(t *fw.Thread, family Family, in, out fw.Ptr[byte], room uint32) fw.Errno {
	size, known := addressSizes[family]
	raw, readable := in.Readable(t, size)
	a, _ := netip.AddrFromSlice(raw)
	text := a.String() + "\x00"
	into, writable := out.Writable(t, uint64(len(text)))
	switch {
	case !known:
		return fw.EAFNOSUPPORT
	case !readable || !writable || int(room) < len(text):
		return fw.ENOSPC
	}
	copy(into, text)
	return 0
}
