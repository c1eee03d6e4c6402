package profile

import (
	"encoding/hex"
	"errors"
	"strings"
)

// CPU says how guest code is fitted to the host's processor.
type CPU struct {
	LowerAMD bool `toml:"lower_amd" doc:"Replace AMD's own instructions even on a processor that has them. For tests."`
}

// Patch replaces bytes of one of the title's files as it is loaded.
type Patch struct {
	File   string `toml:"file" doc:"The file's name without its folder. The default is eboot.bin."`
	Offset uint64 `toml:"offset" doc:"The offset in the loaded image, as crash reports give it."`
	Old    Bytes  `toml:"old" doc:"The bytes that must be there, in hexadecimal."`
	New    Bytes  `toml:"new" doc:"As many bytes to put in their place."`
}

// Bytes is written as pairs of hexadecimal digits, with or without spaces.
type Bytes []byte

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	if *b, err = hex.DecodeString(strings.Join(strings.Fields(string(text)), "")); err != nil {
		return errors.New(`want pairs of hexadecimal digits, such as "74 05"`)
	}
	return nil
}
