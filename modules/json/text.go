package json

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
)

// parse takes a terminator too, which a title that passes a buffer's size includes.
func parse(source []byte) (datum, bool) {
	source, _, _ = bytes.Cut(source, []byte{0})
	source = bytes.Clone(bytes.TrimPrefix(source, []byte("\ufeff")))
	if !json.Valid(source) {
		return datum{}, false
	}
	tokens := json.NewDecoder(bytes.NewReader(source))
	tokens.UseNumber()
	return next(tokens), true
}

// next reads one value of valid JSON. Tokens keep the members' order, which a map would lose.
func next(tokens *json.Decoder) (d datum) {
	token, _ := tokens.Token()
	switch token := token.(type) {
	case bool:
		return boolDatum(token)
	case string:
		return datum{kind: text, text: token}
	case json.Number:
		return number(string(token))
	case json.Delim:
		if d.kind = array; token == '{' {
			d.kind = object
		}
		for tokens.More() {
			if d.kind == object {
				d.keys = append(d.keys, next(tokens).text)
			}
			d.members = append(d.members, next(tokens))
		}
		_, _ = tokens.Token() // the closing bracket
	}
	return d
}

func number(digits string) datum {
	if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return datum{kind: unsigned, bits: n}
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return datum{kind: integer, bits: uint64(n)}
	}
	x, _ := strconv.ParseFloat(digits, 64)
	return datum{kind: float, bits: math.Float64bits(x)}
}

func appendQuoted(to []byte, s string) []byte {
	buffer := bytes.NewBuffer(to)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string cannot fail
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

func (d datum) appendJSON(to []byte) []byte {
	switch d.kind {
	case boolean:
		return strconv.AppendBool(to, d.bits != 0)
	case integer:
		return strconv.AppendInt(to, int64(d.bits), 10)
	case unsigned:
		return strconv.AppendUint(to, d.bits, 10)
	case float:
		if digits, err := json.Marshal(math.Float64frombits(d.bits)); err == nil {
			return append(to, digits...)
		}
	case text:
		return appendQuoted(to, d.text)
	case array:
		return append(d.appendMembers(append(to, '[')), ']')
	case object:
		return append(d.appendMembers(append(to, '{')), '}')
	}
	return append(to, "null"...)
}

func (d datum) appendMembers(to []byte) []byte {
	for i, member := range d.members {
		if i > 0 {
			to = append(to, ',')
		}
		if i < len(d.keys) {
			to = append(appendQuoted(to, d.keys[i]), ':')
		}
		to = member.appendJSON(to)
	}
	return to
}
