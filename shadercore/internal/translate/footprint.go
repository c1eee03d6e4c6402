package translate

import (
	"maps"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// footprint returns the memory that holds the instructions found so far.
func (c *code) footprint() (ranges []abi.Range) {
	for _, address := range slices.Sorted(maps.Keys(c.pages)) {
		for word, size := range c.pages[address].size {
			if size == 0 {
				continue
			}
			start := address + 4*uint64(word)
			if n := len(ranges); n == 0 || ranges[n-1].Address+uint64(ranges[n-1].Size) != start {
				ranges = append(ranges, abi.Range{Address: start})
			}
			ranges[len(ranges)-1].Size += 4 * uint32(size&^lastInBlock)
		}
	}
	return ranges
}
