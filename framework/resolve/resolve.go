// Package resolve decides who provides an import. It maps and starts nothing, so a run and an inspection agree.
package resolve

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/profile"
)

// Source is a kind of provider.
type Source string

// The sources.
const (
	Missing Source = "missing" // nobody
	HLE     Source = "hle"     // a built-in module
	Title   Source = "title"   // a PRX that the title ships
	Plugin  Source = "plugin"  // a module in its own executable
	Stub    Source = "stub"    // the profile, with a constant
)

// An Offer is an export that could satisfy an import. T is whatever the caller needs to bind it.
type Offer[T any] struct {
	Source  Source // HLE, Title or Plugin
	Library string
	NID     nid.NID
	Name    string // empty if unknown
	Data    bool   // a variable
	// File tells a title's PRX files apart, so that none is given its own export for an import.
	File string
	// Constant, if not nil, reports whether the function does nothing but return a constant.
	Constant func() bool
	Value    T
}

// An Import is a symbol that one of a title's files needs.
type Import struct {
	Library string
	NID     nid.NID
	File    string // the importer, as in Offer
}

// A Decision says who provides an import.
type Decision[T any] struct {
	Source Source
	// Library is the library whose settings decided. It differs from the import's if the NID alone matched.
	Library string
	Name    string    // empty if unknown
	Data    bool      // some offer, chosen or not, says that the symbol is a variable
	Offer   *Offer[T] // nil for Missing and Stub
	Rule    profile.Rule
}

// A Resolver holds a profile and the offers. Resolve may be called concurrently once all are added.
type Resolver[T any] struct {
	profile *profile.Profile
	offers  map[nid.NID][]*Offer[T]
	// Catalog, if not nil, makes offers on demand, which count as added first. It suits many exports of which few are imported.
	Catalog func(nid.NID) []*Offer[T]
}

// New returns a resolver with no offers.
func New[T any](p *profile.Profile) *Resolver[T] {
	return &Resolver[T]{profile: p, offers: map[nid.NID][]*Offer[T]{}}
}

// Clone returns a resolver to which offers can be added without affecting r.
func (r *Resolver[T]) Clone() *Resolver[T] {
	return &Resolver[T]{r.profile, maps.Clone(r.offers), r.Catalog}
}

// Add makes an offer. Among equals, the first added wins.
func (r *Resolver[T]) Add(offer Offer[T]) {
	r.offers[offer.NID] = append(slices.Clip(r.offers[offer.NID]), &offer)
}

// Resolve looks for a provider by library and NID, and then by NID alone.
// The profile comes first in both, so a look-up by NID alone never undoes a mode.
func (r *Resolver[T]) Resolve(imp Import) Decision[T] {
	q := query[T]{profile: r.profile, id: imp.NID}
	offers := r.offers[imp.NID]
	if r.Catalog != nil {
		offers = slices.Concat(r.Catalog(imp.NID), offers)
	}
	for _, offer := range offers {
		q.name, q.data = cmp.Or(q.name, offer.Name), q.data || offer.Data
		if offer.Source != Title || offer.File != imp.File {
			q.offers = append(q.offers, offer)
		}
	}
	if q.name == "" {
		q.name = nid.Name(imp.NID)
	}

	own := q.within(imp.Library, q.rule(imp.Library))
	if own.Source != Missing && !own.yields() || own.Rule.Mode == profile.ModeOff || pinnedToPlugin(own.Rule) {
		return own
	}
	// Ours first: another of the title's files may export the NID for a purpose of its own.
	for _, titles := range []bool{false, true} {
		for _, offer := range q.offers {
			if (offer.Source == Title) != titles || titles && own.Source != Missing {
				continue
			}
			rule := q.rule(offer.Library)
			demanded := own.Rule.Mode == profile.ModeHLE || own.Rule.Mode == profile.ModeTitle
			if demanded && rule.Mode != profile.ModeOff && rule.Mode != profile.ModeStub {
				rule = own.Rule
			}
			if other := q.within(offer.Library, rule); other.Source != Missing {
				return other
			}
		}
	}
	return own
}

// yields reports whether the decision is a title's placeholder, which any implementation of ours should replace.
func (d Decision[T]) yields() bool {
	return d.Source == Title && d.Rule.Mode != profile.ModeTitle && d.Offer.Constant != nil && d.Offer.Constant()
}

// pinnedToPlugin is true of an export that the profile hands to a plugin by name. A built-in one must not stand in for
// it, since the two would not know each other's handles.
func pinnedToPlugin(rule profile.Rule) bool { return rule.Mode == profile.ModePlugin && rule.Override }

// A query is the search for one NID.
type query[T any] struct {
	profile *profile.Profile
	id      nid.NID
	name    string
	data    bool
	offers  []*Offer[T]
}

func (q *query[T]) rule(library string) profile.Rule { return q.profile.Rule(library, q.id, q.name) }

// within applies a rule to the offers of one library.
func (q *query[T]) within(library string, rule profile.Rule) Decision[T] {
	d := Decision[T]{Source: Missing, Library: q.profile.LibraryName(library), Name: q.name, Data: q.data, Rule: rule}
	var order []Source
	switch rule.Mode {
	case profile.ModeStub:
		d.Source = Stub
	case profile.ModeAuto:
		order = []Source{Title, HLE}
	case profile.ModeHLE:
		order = []Source{HLE}
	case profile.ModeTitle:
		order = []Source{Title}
	case profile.ModePlugin:
		order = []Source{Plugin, Title, HLE}
		if pinnedToPlugin(rule) {
			order = order[:1]
		}
	}
	for _, source := range order {
		if offer := q.find(source, library); offer != nil {
			d.Source, d.Offer = source, offer
			if !d.yields() {
				break
			}
		}
	}
	return d
}

func (q *query[T]) find(source Source, library string) *Offer[T] {
	i := slices.IndexFunc(q.offers, func(offer *Offer[T]) bool {
		if offer.Source != source {
			return false
		}
		// Aliases are a module's. A title's libc.prx is not libSceLibcInternal, and may well import from it.
		if source == Title {
			return strings.EqualFold(offer.Library, library)
		}
		return q.profile.LibraryName(offer.Library) == q.profile.LibraryName(library)
	})
	if i < 0 {
		return nil
	}
	return q.offers[i]
}

// WantsTitle reports whether the profile leaves any part of a library to the title's own PRX.
func WantsTitle(p *profile.Profile, library string) bool {
	module := p.Module(library)
	for _, export := range module.Exports {
		if export.Mode == profile.ModeTitle || export.Mode == profile.ModeAuto {
			return true
		}
	}
	return !slices.Contains([]profile.Mode{profile.ModeHLE, profile.ModeStub, profile.ModeOff}, module.Mode)
}
