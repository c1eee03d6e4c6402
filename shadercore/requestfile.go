package shadercore

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// requestFormat marks a request file.
const requestFormat = "caliban shader request 1"

type requestFile struct {
	Format   string
	State    abi.State
	UserData []uint32
	Memory   abi.Regions
}

// MarshalRequest returns a request as JSON, with the memory that compiling it reads, so that
// it can be compiled again without the title. The compilation need not succeed.
func MarshalRequest(req *Request, target abi.Target) ([]byte, error) {
	recorder := &readRecorder{memory: req.Memory, words: map[uint64]uint32{}}
	recorded := *req
	recorded.Memory = recorder
	if shader, err := Compile(&recorded, target); err == nil && req.UserData != nil {
		shader.Bind(req.UserData, recorder, new(abi.Bindings))
	}
	return json.MarshalIndent(requestFile{requestFormat, req.State, req.UserData, recorder.regions()}, "", "\t")
}

// ErrNotRequest is UnmarshalRequest's error for data that MarshalRequest did not write.
var ErrNotRequest = errors.New("not a shader request file")

// UnmarshalRequest reads what MarshalRequest wrote.
func UnmarshalRequest(data []byte) (*Request, error) {
	if !bytes.Contains(data, []byte(requestFormat)) {
		return nil, ErrNotRequest
	}
	var file requestFile
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &file); err != nil {
		return nil, err
	}
	return &Request{State: file.State, Memory: file.Memory, UserData: file.UserData}, nil
}

// readRecorder is a Memory that remembers what was read.
type readRecorder struct {
	memory abi.Memory
	words  map[uint64]uint32
}

func (r *readRecorder) Read(address uint64, dst []uint32) bool {
	if !r.memory.Read(address, dst) {
		return false
	}
	for i, word := range dst {
		r.words[address+4*uint64(i)] = word
	}
	return true
}

func (r *readRecorder) regions() abi.Regions {
	var regions abi.Regions
	for _, address := range slices.Sorted(maps.Keys(r.words)) {
		if _, continues := r.words[address-4]; !continues || regions == nil {
			regions = append(regions, abi.Region{Address: address})
		}
		last := &regions[len(regions)-1]
		last.Data = binary.LittleEndian.AppendUint32(last.Data, r.words[address])
	}
	return regions
}
