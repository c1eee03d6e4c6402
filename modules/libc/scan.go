package libc

import (
	"slices"

	"github.com/caliban-hle/caliban/modules/libc/internal/number"
	"github.com/caliban-hle/caliban/modules/libc/internal/scanf"
)

var scanExports = slices.Concat(
	variadic1("scanf", scanner[cString]{}.standard),
	variadic1("wscanf", scanner[wideString]{}.standard),
	variadic2("fscanf", scanner[cString]{}.stream),
	variadic2("fscanf_s", scanner[cString]{checked: true}.stream),
	variadic2("fwscanf", scanner[wideString]{}.stream),
	variadic2("sscanf", scanner[cString]{}.buffer),
	variadic2("sscanf_s", scanner[cString]{checked: true}.buffer),
	variadic2("swscanf", scanner[wideString]{}.buffer),
	variadic2("swscanf_s", scanner[wideString]{checked: true}.buffer),
)

// A scanner is to the scanf family what a printer is to printf's.
type scanner[S text] struct{ checked bool }

func (s scanner[S]) scan(c *libc, t *thread, in number.Reader, format S, list varArgs) int32 {
	if s.checked && format == 0 {
		return eof
	}
	return int32(scanf.Scan(in, format.Bytes(t), c.arguments(t, list), scanf.Options{Wide: isWide[S](), Checked: s.checked}))
}

func (s scanner[S]) standard(c *libc, t *thread, format S, list varArgs) int32 {
	return s.stream(c, t, c.standard(stdin), format, list)
}

func (s scanner[S]) stream(c *libc, t *thread, from filePointer, format S, list varArgs) int32 {
	f := c.lock(t, from)
	defer f.unlock(t)
	return s.scan(c, t, f, format, list)
}

func (s scanner[S]) buffer(c *libc, t *thread, from, format S, list varArgs) int32 {
	if s.checked && from == 0 {
		return eof
	}
	return s.scan(c, t, read(c, t, from), format, list)
}
