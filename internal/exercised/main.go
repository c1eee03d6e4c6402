// Command exercised fails unless the tests used each export that is in demand and claims to work.
// It takes the file that MODULETEST_RECORD named while they ran, and the output of `caliban modules --json`.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework/nid"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: caliban modules --json | exercised RECORD")
	}
	record, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var exports []struct{ NID, Support string }
	if err := json.NewDecoder(os.Stdin).Decode(&exports); err != nil {
		log.Fatal(err)
	}
	works := map[string]bool{}
	for _, e := range exports {
		works[e.NID] = works[e.NID] || e.Support != "stub"
	}
	used, claimed, untested := strings.Fields(string(record)), 0, 0
	for _, s := range nid.Known() {
		if id := s.NID.String(); s.Peers >= 2 && works[id] {
			if claimed++; !slices.Contains(used, id) {
				untested++
				fmt.Printf("no test uses %s.%s (%s)\n", s.Library, s.Name, id)
			}
		}
	}
	fmt.Printf("tests use %d of the %d exports in demand that are full or partial\n", claimed-untested, claimed)
	if untested > 0 {
		os.Exit(1)
	}
}
