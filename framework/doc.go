// Package framework is what a module is written against. A module provides one of the console's
// libraries: it registers a constructor and one table of exports when its package is imported.
//
//	func init() {
//		framework.Register("libSceFoo", New,
//			framework.Func2("sceFooRead", (*Foo).Read, framework.Full),
//			framework.Stub[*Foo]("sceFooSetColour", 0, "the colour is ignored"),
//		)
//	}
//
//	func New(h framework.Host) (*Foo, error) { return &Foo{}, nil }
//
//	func (f *Foo) Read(t *framework.Thread, h Handle, out framework.Ptr[Data]) Status {
//		if !out.Store(t, Data{}) {
//			return ErrInvalidArg
//		}
//		return OK
//	}
//
// Start with [Register] and [Export], then [Thread] and [Ptr] for the handlers, and [Host] and
// [Need] for the constructor. Handlers run on many threads at once. Package moduletest calls them
// without a title, and package plugin serves them from an executable of their own.
package framework
