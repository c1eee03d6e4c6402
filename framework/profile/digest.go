package profile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// Digest is a SHA-256, or empty.
type Digest []byte

// UnmarshalText reads hexadecimal digits.
func (d *Digest) UnmarshalText(text []byte) error {
	sum, err := hex.DecodeString(string(text))
	if err != nil || len(sum) != sha256.Size && len(sum) != 0 {
		return errors.New("want the 64 hexadecimal digits that sha256sum prints")
	}
	*d = sum
	return nil
}
