package nid

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

// Symbol is a function or variable that titles are known to import.
type Symbol struct {
	Library string
	Name    string // empty where only the NID is known
	NID     NID
	// Peers is how many of KytyPS5, SharpEmu and prosper register the symbol: a measure of demand.
	Peers int
}

//go:embed known.tsv
var table string

var known = sync.OnceValue(func() []Symbol {
	rows := strings.Split(strings.TrimSpace(table), "\n")[1:]
	symbols := make([]Symbol, len(rows))
	for i, row := range rows {
		// The table is ours, and a test checks every row.
		cells := strings.Split(row, "\t")
		id, _ := Parse(cells[2])
		peers, _ := strconv.Atoi(cells[3])
		symbols[i] = Symbol{cells[0], cells[1], id, peers}
	}
	return symbols
})

var byNID = sync.OnceValue(func() map[NID]Symbol {
	index := make(map[NID]Symbol, len(known()))
	for _, s := range known() {
		if _, seen := index[s.NID]; !seen {
			index[s.NID] = s
		}
	}
	return index
})

// Known returns every known symbol, sorted by library and name. Callers must not change it.
func Known() []Symbol { return known() }

// Lookup returns what is known of a NID.
func Lookup(n NID) (Symbol, bool) {
	s, ok := byNID()[n]
	return s, ok
}

// Name returns the name behind a NID, or "" if it is unknown.
func Name(n NID) string { return byNID()[n].Name }
