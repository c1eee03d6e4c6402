// Docgen writes the files that derive from the modules' tables: the library support page and the profiles' JSON Schema.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/profile"
	_ "github.com/caliban-hle/caliban/modules/all"
)

//go:generate go run .

// inDemand is how many of the three peers must register a function for it to count towards coverage.
const inDemand = 2

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns each file's content by its path from this folder.
func generate() (map[string][]byte, error) {
	schema, err := profile.Schema(framework.Libraries())
	return map[string][]byte{"../../configs/profile.schema.json": schema, "../../docs/libraries.md": supportPage()}, err
}

type tally struct {
	levels          map[framework.Level]int
	wanted, covered int
}

func (t *tally) row(page *bytes.Buffer, label string) {
	fmt.Fprintf(page, "| %s | %d | %d | %d | %d of %d |\n", label,
		t.levels[framework.LevelFull], t.levels[framework.LevelPartial], t.levels[framework.LevelStub], t.covered, t.wanted)
}

// provider finds a symbol's export as the resolver does: by library and NID, then by NID alone.
func provider(s nid.Symbol) *framework.Entry {
	for _, library := range append([]*framework.Library{framework.FindLibrary(s.Library)}, framework.Libraries()...) {
		if library != nil && library.Find(s.NID) != nil {
			return library.Find(s.NID)
		}
	}
	return nil
}

// tallies counts by library, where "" stands for all that have no module, and in total.
func tallies() (map[string]*tally, *tally) {
	total := &tally{levels: map[framework.Level]int{}}
	byLibrary := map[string]*tally{"": {}}
	for _, library := range framework.Libraries() {
		byLibrary[library.Name] = &tally{levels: map[framework.Level]int{}}
		for _, entry := range library.Entries() {
			byLibrary[library.Name].levels[entry.Support.Level]++
			total.levels[entry.Support.Level]++
		}
	}
	for _, s := range nid.Known() {
		if s.Peers < inDemand {
			continue
		}
		own := byLibrary[""]
		if library := framework.FindLibrary(s.Library); library != nil {
			own = byLibrary[library.Name]
		}
		entry := provider(s)
		for _, t := range [...]*tally{own, total} {
			t.wanted++
			if entry != nil && entry.Support.Level != framework.LevelStub {
				t.covered++
			}
		}
	}
	return byLibrary, total
}

func supportPage() []byte {
	byLibrary, total := tallies()
	page := new(bytes.Buffer)
	fmt.Fprintf(page, `<!-- Generated from the modules' tables by "go generate ./internal/docgen". Do not edit. -->

# Libraries

Every export states its own support. A **full** one does its whole job. With a **partial** one, the usual call has its real
effect and writes every output. Anything less is a **stub**, and its first call is logged. `+"`caliban modules LIBRARY`"+` lists them all.

As a measure of demand, `+"`framework/nid/known.tsv`"+` records how many of KytyPS5, SharpEmu and prosper register each function.
Of the %d that at least two of them do, **%d are full or partial** here.

| Library | Full | Partial | Stub | In demand, and full or partial |
|---|--:|--:|--:|--:|
`, total.wanted, total.covered)
	for _, library := range framework.Libraries() {
		byLibrary[library.Name].row(page, strings.Join(append([]string{library.Name}, library.Aliases...), ", "))
	}
	byLibrary[""].row(page, "Libraries with no module")
	total.row(page, "**Total**")
	for _, library := range framework.Libraries() {
		librarySection(page, library)
	}
	return page.Bytes()
}

// librarySection lists a library's options and its gaps, with exports that lack the same thing in one row.
func librarySection(page *bytes.Buffer, library *framework.Library) {
	var gaps []framework.Support
	names := map[framework.Support][]string{}
	for _, entry := range library.Entries() {
		if entry.Support != framework.Full {
			if names[entry.Support] == nil {
				gaps = append(gaps, entry.Support)
			}
			names[entry.Support] = append(names[entry.Support], "`"+cmp.Or(entry.Name, entry.NID.String())+"`")
		}
	}
	slices.SortStableFunc(gaps, func(a, b framework.Support) int { return cmp.Compare(a.Level, b.Level) })
	options := profile.OptionsOf(library)
	if len(gaps)+len(options) > 0 {
		fmt.Fprintf(page, "\n## %s\n", library.Name)
	}
	if len(options) > 0 {
		page.WriteString("\n| Option | Default | Meaning |\n|---|---|---|\n")
	}
	for _, option := range options {
		fmt.Fprintf(page, "| `%s` | `%s` | %s |\n", option.Name, cell(option.Default), cell(option.Doc))
	}
	if len(gaps) > 0 {
		page.WriteString("\n| Support | What is missing | Exports |\n|---|---|---|\n")
	}
	for _, gap := range gaps {
		fmt.Fprintf(page, "| %s | %s | %s |\n", gap.Level, cell(gap.Note), strings.Join(names[gap], ", "))
	}
}

func cell(text string) string { return strings.ReplaceAll(text, "|", `\|`) }
