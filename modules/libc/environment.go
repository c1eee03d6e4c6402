package libc

import (
	"slices"
	"strings"
	"sync"

	"github.com/caliban-hle/caliban/framework"
)

var environmentExports = []export{
	framework.Func1("getenv", (*libc).getenv, full),
	framework.Func3("setenv", (*libc).setenv, full),
	framework.Func1("putenv", (*libc).putenv, full),
	framework.Func1("unsetenv", (*libc).unsetenv, full),
}

// environment is the title's own, and starts empty. It holds "name=value" strings in guest memory,
// because putenv's caller may go on changing its own. None is freed: getenv may have given it out.
type environment struct {
	mu      sync.Mutex
	entries []cString
}

func isEntryFor(t *thread, name string) func(cString) bool {
	return func(entry cString) bool {
		s := entry.Bytes(t)
		return len(s) > len(name) && s[len(name)] == '=' && string(s[:len(name)]) == name
	}
}

func (c *libc) getenv(t *thread, name cString) cString {
	e, key := &c.environment, name.Get(t)
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := slices.IndexFunc(e.entries, isEntryFor(t, key)); i >= 0 {
		return e.entries[i] + cString(len(key)+1)
	}
	return 0
}

// replace removes a variable, and adds the entry unless it is null.
func (e *environment) replace(t *thread, name string, entry cString) int32 {
	if name == "" || strings.Contains(name, "=") {
		return status(t, framework.EINVAL)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.entries = slices.DeleteFunc(e.entries, isEntryFor(t, name)); entry != 0 {
		e.entries = append(e.entries, entry)
	}
	return 0
}

func (c *libc) setenv(t *thread, name, value cString, overwrite int32) int32 {
	if name == 0 {
		return status(t, framework.EINVAL)
	}
	if overwrite == 0 && c.getenv(t, name) != 0 {
		return 0
	}
	entry := c.constant(t, name.Get(t)+"="+value.Get(t))
	if entry == 0 {
		return -1
	}
	return c.environment.replace(t, name.Get(t), entry)
}

func (c *libc) putenv(t *thread, entry cString) int32 {
	name, _, found := strings.Cut(entry.Get(t), "=")
	if !found {
		return status(t, framework.EINVAL)
	}
	return c.environment.replace(t, name, entry)
}

func (c *libc) unsetenv(t *thread, name cString) int32 {
	if name == 0 {
		return status(t, framework.EINVAL)
	}
	return c.environment.replace(t, name.Get(t), 0)
}
