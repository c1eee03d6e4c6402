// Package nid derives and spells the hashes by which titles name their imports.
package nid

import (
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"fmt"
)

// NID is the hash of a symbol's name.
type NID uint64

const suffix = "\x51\x8d\x64\xa6\x35\xde\xd8\xc1\xe6\xb0\x39\xb1\xc3\xe5\x52\x30"

// Digits is the alphabet of NIDs, and of the library and module ids that follow them in a symbol.
const Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-"

var encoding = base64.NewEncoding(Digits).WithPadding(base64.NoPadding).Strict()

// Of returns the NID of a name.
func Of(name string) NID {
	sum := sha1.Sum([]byte(name + suffix))
	return NID(binary.LittleEndian.Uint64(sum[:]))
}

// Parse reads a NID's 11 characters.
func Parse(text string) (NID, error) {
	if len(text) == 11 {
		if raw, err := encoding.DecodeString(text); err == nil && len(raw) == 8 {
			return NID(binary.BigEndian.Uint64(raw)), nil
		}
	}
	return 0, fmt.Errorf("%q is not a NID", text)
}

// String returns the NID as a symbol table spells it.
func (n NID) String() string {
	return encoding.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(n)))
}

// MarshalText makes JSON spell a NID as String does.
func (n NID) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (n *NID) UnmarshalText(text []byte) (err error) {
	*n, err = Parse(string(text))
	return err
}
