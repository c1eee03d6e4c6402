package framework

import (
	"fmt"
	"reflect"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework/internal/engine"
	"github.com/caliban-hle/caliban/framework/memory"
)

// Host is a module's link to the run. Its constructor gets one, and may keep it.
type Host struct{ engine engine.Host }

// NewHost is for the framework's own packages.
func NewHost(e engine.Host) Host { return Host{e} }

// Log returns the module's logger.
func (h Host) Log() *zerolog.Logger { return h.engine.Log() }

// Memory gives access to guest memory outside a call. Handlers use their Thread's.
func (h Host) Memory() *memory.View { return h.engine.Memory() }

// Alloc returns zeroed guest memory for the module's own objects and variables.
func (h Host) Alloc(size uint64) (Addr, error) { return h.engine.Alloc(size) }

// Free releases what Alloc returned. It reports false for any other address.
func (h Host) Free(a Addr) bool { return h.engine.Free(a) }

// Stop ends the run with status 126. It is for a module's own goroutines; handlers use their Thread's.
func (h Host) Stop(reason error) { h.engine.Stop(reason) }

// Done is closed when the run ends.
func (h Host) Done() <-chan struct{} { return h.engine.Done() }

// Waiter is for a module whose own work can hang, as a GPU queue's can. If its state has this method,
// reports on a title that hangs include the lines, such as "queue 3 waits for a label". It must not block.
type Waiter interface{ Waiting() []string }

// Need returns the service of type S: one of this package's, or one that another module Provides.
// Ask in the constructor, so that a module that cannot be a plugin is refused at the start.
func Need[S any](h Host) (S, error) {
	service, err := h.engine.Service(reflect.TypeFor[S]())
	s, _ := service.(S)
	return s, err
}

// Path is an option that names a host file. A relative one starts from the profile that sets it.
type Path string

// Options is the handle to a library's typed options.
type Options[T any] struct {
	library  string
	defaults func() T
}

// RegisterOptions declares the struct T as a library's [modules.LIBRARY.options] table; call it from a
// package-level variable. Each field has a `toml` tag with its key and a `doc` tag with its meaning.
func RegisterOptions[T any](library string, defaults func() T) Options[T] {
	lib := libraryNamed(library)
	lib.Options = append(lib.Options, func() any { return defaults() })
	return Options[T]{lib.Name, defaults}
}

// Get returns the defaults, overlaid with what the profile sets.
func (o Options[T]) Get(h Host) (T, error) {
	value := o.defaults()
	if err := h.engine.Options(o.library, &value); err != nil {
		return value, fmt.Errorf("options of %s: %w", o.library, err)
	}
	return value, nil
}
