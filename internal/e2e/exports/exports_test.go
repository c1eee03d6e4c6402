// Package exports_test calls every export of every module with bad arguments.
//
// For each export it first searches for a call that succeeds, with handles from related exports such as
// its Create. It then spoils one argument at a time, and several at random. A call may fail, crash the
// guest or wait; it may not panic, spin, take much memory or touch a file outside the title's folders.
//
//	go test ./internal/e2e/exports -run /libScePad/scePadOpen -v -calls -seed 7 -effort 10
package exports_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/e2e"
	"github.com/caliban-hle/caliban/loader"
	_ "github.com/caliban-hle/caliban/modules/all"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the random arguments")
	effort = flag.Int("effort", 1, "multiplies the number of calls")
	logAll = flag.Bool("calls", false, "log every call")
)

const (
	// searches bounds the attempts to find a call that succeeds.
	searches = 400
	// crashes bounds the calls that end the run, which are the slow ones, in a search or for one argument.
	crashes = 4
	// relatives is how many makers run before an export.
	relatives = 4
)

// Makers are the exports that others are likely to need first, and starters those that makers are.
var (
	makers   = regexp.MustCompile(`(?i)init|create|open|alloc|mount|new|mmap`)
	starters = regexp.MustCompile(`Init(ialize)?\d?$`)
)

// A recipe is a call, after the calls that it needs.
type recipe struct {
	entry  *framework.Entry
	params []framework.Kind
	args   []value
	needs  []*recipe
	result uint64 // when it was found
}

func (r *recipe) String() string { return fmt.Sprintf("%v%v", r.entry.Symbol, r.args) }

func (r *recipe) with(i int, arg value) *recipe {
	changed := *r
	changed.args = slices.Clone(r.args)
	changed.args[i] = arg
	return &changed
}

// outcome is how a call went.
type outcome struct {
	score  score
	result uint64
	args   []uint64
}

// A score guesses how well a call went, since error codes differ between libraries.
type score int

const (
	crashed score = iota
	refused
	doubtful
	succeeded
)

func judge(kind framework.Kind, result uint64) score {
	switch {
	case kind.Class == framework.ClassVoid || kind.Class == framework.ClassFloat:
		return succeeded
	case mayPoint(kind) && result != 0 && result < uint64(memory.Limit):
		return succeeded
	case int32(result) < 0:
		return refused
	case result == 0 && !mayPoint(kind):
		return succeeded
	}
	return doubtful
}

// products returns what later calls may take from a recipe: its result, its buffers, and what it left in them.
func (r *recipe) products() []value {
	product := func(what string, of func(*world, *outcome) uint64) value {
		return value{name: r.entry.Name + what, in: func(w *world) uint64 { return of(w, w.made[r]) }}
	}
	var values []value
	if signatureOf(r.entry).Result.Class != framework.ClassVoid && r.result != 0 {
		values = append(values, product("()", func(_ *world, o *outcome) uint64 { return o.result }))
	}
	for i := range r.params {
		if r.args[i].fields != nil {
			values = append(values, product(fmt.Sprint(".arg", i), func(_ *world, o *outcome) uint64 { return o.args[i] }),
				product(fmt.Sprint(".out", i), func(w *world, o *outcome) uint64 {
					first, _ := memory.Load[uint64](&w.Space().View, framework.Addr(o.args[i]))
					return first
				}))
		}
	}
	return values
}

// A tester tests one library.
type tester struct {
	*testing.T
	home    string
	title   *loader.Title
	library *framework.Library
	makers  []*recipe

	world *world
	last  *recipe
}

func (t *tester) endWorld() {
	if w := t.world; w != nil {
		t.world = nil
		t.report(w.close())
	}
}

func (t *tester) report(err error) {
	if errors.Is(err, errRunaway) {
		panic(fmt.Sprintf("%v after %v: %v", t.last, t.last.needs, err))
	}
	if err != nil && !t.Failed() { // one failure of an export is enough
		t.Errorf("%v after %v: %v", t.last, t.last.needs, err)
	}
}

// try makes a call, in a new world if the last has ended.
func (t *tester) try(r *recipe) *outcome {
	if t.world == nil {
		var err error
		if t.world, err = newWorld(t.home, t.title, t.library.Name); err != nil {
			t.Fatal(err)
		}
	}
	o := t.call(r)
	if *logAll {
		t.Logf("%v = %#x (%d)", r, o.result, o.score)
	}
	switch {
	case t.world.ended():
		t.endWorld()
	case o.score > refused: // it may have used up what it was given
		for _, need := range r.needs {
			if again := t.call(need); again.score >= t.world.made[need].score {
				t.world.made[need] = again
			}
		}
		if t.world.ended() {
			t.endWorld()
		}
	}
	return o
}

func (t *tester) call(r *recipe) *outcome {
	w := t.world
	for _, need := range r.needs {
		if w.made[need] == nil {
			w.made[need] = t.call(need)
		}
	}
	o := &outcome{}
	var words []uint64
	var vectors [][2]uint64
	for i, arg := range r.args {
		if o.args = append(o.args, arg.in(w)); r.params[i].Class == framework.ClassFloat {
			vectors = append(vectors, [2]uint64{o.args[i]})
		} else {
			words = append(words, o.args[i])
		}
	}
	if w.ended() {
		return o
	}
	function, err := w.Bind(r.entry)
	if err != nil {
		t.Fatal(err)
	}
	t.last = r
	// A variadic function finds zeros, not what an earlier call left.
	result, returned, err := w.invoke(function, append(words, make([]uint64, 16-len(words))...), vectors)
	if t.report(err); returned {
		o.result, o.score = result, judge(signatureOf(r.entry).Result, result)
	}
	return o
}

func signatureOf(e *framework.Entry) *framework.Signature {
	return cmp.Or(e.Signature(), &framework.Signature{Params: []framework.Kind{word, word, word}, Result: word})
}

func sharedPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// needsOf returns the makers whose names are most like an export's, in the order in which they were found.
func (t *tester) needsOf(e *framework.Entry) []*recipe {
	others := slices.DeleteFunc(slices.Clone(t.makers), func(m *recipe) bool { return m.entry == e || m.entry.Part != e.Part })
	nearest := slices.SortedStableFunc(slices.Values(others), func(a, b *recipe) int {
		return cmp.Compare(sharedPrefix(b.entry.Name, e.Name), sharedPrefix(a.entry.Name, e.Name))
	})
	return slices.DeleteFunc(others, func(m *recipe) bool { return slices.Index(nearest, m) >= relatives })
}

// search returns the best call that it finds of an export. A new error code suggests that a call has
// passed one more check, so it goes on from such calls, changing one thing at a time.
func (t *tester) search(e *framework.Entry) (*recipe, score, chooser) {
	c := chooser{Rand: rand.New(rand.NewPCG(*seed, uint64(e.NID)))}
	r := &recipe{entry: e, params: signatureOf(e).Params, needs: t.needsOf(e)}
	for _, need := range r.needs {
		c.made = append(c.made, need.products()...)
	}
	var firsts []*recipe
	for _, guess := range guesses {
		first := *r
		for _, kind := range r.params {
			first.args = append(first.args, blank(kind, guess))
		}
		if len(firsts) == 0 || first.String() != firsts[0].String() {
			firsts = append(firsts, &first)
		}
	}
	best, top, leads, seen := firsts[0], crashed, slices.Clone(firsts), map[uint64]bool{}
	for attempt, ended := 0, 0; attempt < searches**effort && ended < crashes**effort; attempt++ {
		if attempt < len(firsts) {
			r = firsts[attempt]
		}
		o := t.try(r)
		if r.result = o.result; o.score > top {
			best, top = r, o.score
		}
		if o.score == crashed {
			ended++
		} else if !seen[o.result] {
			seen[o.result], leads = true, append(leads, r)
		}
		if top == succeeded || len(r.params) == 0 {
			break
		}
		r = pick(c.Rand, leads[c.IntN(len(leads)):])
		for more := true; more; more = c.IntN(2) == 0 {
			i := c.IntN(len(r.params))
			r = r.with(i, c.vary(r.params[i], r.args[i]))
		}
	}
	return best, top, c
}

func (t *tester) findMakers(entries []*framework.Entry) {
	for _, starting := range []bool{true, false} {
		for _, e := range entries {
			if makers.MatchString(e.Name) && starters.MatchString(e.Name) == starting {
				if r, got, _ := t.search(e); got > refused {
					t.makers = append(t.makers, r)
				}
				t.endWorld()
			}
		}
	}
}

// spoil reports whether the calls that it spoilt began from one that worked.
func (t *tester) spoil(e *framework.Entry) bool {
	defer t.endWorld()
	good, got, c := t.search(e)
	for i, kind := range good.params {
		ended := 0
		for _, bad := range c.bad(kind, good.args[i]) {
			if ended < crashes**effort && t.try(good.with(i, bad)).score == crashed {
				ended++
			}
		}
	}
	for round := 0; round < *effort**effort && len(good.params) > 1; round++ {
		r := good
		for i, kind := range good.params {
			r = r.with(i, pick(c.Rand, []value{good.args[i], c.vary(kind, good.args[i]), pick(c.Rand, c.bad(kind, good.args[i]))}))
		}
		t.try(r)
	}
	return got > refused
}

func TestEveryExportWithstandsBadArguments(t *testing.T) {
	title, err := loader.OpenTitle(e2e.Title("hello"))
	if err != nil {
		t.Fatal(err)
	}
	defer title.Close()
	home := confine(t)
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var exports, working int
	for _, library := range framework.Libraries() {
		t.Run(library.Name, func(t *testing.T) {
			tester := &tester{T: t, home: home, title: title, library: library}
			entries := slices.DeleteFunc(library.Entries(), func(e *framework.Entry) bool { return e.IsData })
			tester.findMakers(entries)
			for _, e := range entries {
				t.Run(cmp.Or(e.Name, e.NID.String()), func(t *testing.T) {
					tester.T = t
					if exports++; tester.spoil(e) {
						working++
					}
					checkConfined(t, home)
				})
			}
			if err := errors.Join(os.RemoveAll(filepath.Join(home, "data")), os.RemoveAll(filepath.Join(home, "cache"))); err != nil {
				t.Error(err)
			}
		})
	}
	if t.Logf("found a working call of %d of %d exports", working, exports); exports > 100 && working < exports/2 {
		t.Error("most exports refused every call, so the test reaches too little")
	}
}
