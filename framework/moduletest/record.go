package moduletest

import (
	"fmt"
	"os"
	"sync"

	"github.com/caliban-hle/caliban/framework/nid"
)

var recorded sync.Map

// Record notes that a test uses an export, in the file that MODULETEST_RECORD names, if any.
// The harness does so for each export that it calls.
func Record(id nid.NID) error {
	path := os.Getenv("MODULETEST_RECORD")
	if _, again := recorded.LoadOrStore(id, true); again || path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		defer file.Close()
		_, err = fmt.Fprintln(file, id)
	}
	return err
}
