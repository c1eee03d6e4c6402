package profile

import (
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the valid word that is spelt most like word, and whether it is close enough to suggest a slip.
func Nearest(word string, valid []string) (nearest string, slip bool) {
	const longest = 200 // bounds the cost, which is the product of the lengths
	word = strings.ToLower(word[:min(len(word), longest)])
	least := math.MaxInt
	for _, candidate := range valid {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(word))), slices.Sorted(slices.Values([]byte(lower)))) {
			distance = 1 // two letters changed places
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest, least <= min(2, len(word)/3)
}

// fold returns the valid word that equals word, exactly if possible and otherwise in another letter case.
func fold(word string, valid []string) (match string, ok bool) {
	for _, candidate := range valid {
		if candidate == word {
			return candidate, true
		}
		if !ok && strings.EqualFold(candidate, word) {
			match, ok = candidate, true
		}
	}
	return match, ok
}
