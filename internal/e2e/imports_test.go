package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/caliban-hle/caliban/"

// mayImport says what else of the project the packages under each folder may import, tests apart.
// A module may also import its own sub-packages, and modules/internal, which holds no state.
var mayImport = map[string][]string{
	"framework":    {},
	"loader":       {"framework"},
	"shadercore":   {},
	"host":         {},
	"configs":      {},
	"guest":        {"framework/nid"},
	"internal/gpu": {"framework", "host", "shadercore"},
	"modules/all":  {"modules"},
	"modules/*":    {"framework", "host", "shadercore", "internal/gpu", "modules/internal"},
}

// foreign says which folder alone may import a host library's binding.
var foreign = map[string]string{"github.com/veandco/go-sdl2": "host"}

func under(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func allowedImports(path string) (allowed []string, limited bool) {
	for folder, others := range mayImport {
		if under(path, folder) {
			return append([]string{folder}, others...), true
		}
	}
	if rest, ok := strings.CutPrefix(path, "modules/"); ok {
		own, _, _ := strings.Cut(rest, "/")
		return append([]string{"modules/" + own}, mayImport["modules/*"]...), true
	}
	return nil, false
}

func TestImportRules(t *testing.T) {
	if err := readSourceFolders(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("go", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	cmd.Dir = Root()
	out, err := cmd.Output()
	if err != nil || !strings.Contains(string(out), module+"modules/all") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		path := strings.TrimPrefix(words[0], module)
		allowed, limited := allowedImports(path)
		for _, imported := range words[1:] {
			ours, isOurs := strings.CutPrefix(imported, module)
			if isOurs && limited && !slices.ContainsFunc(allowed, func(folder string) bool { return under(ours, folder) }) {
				t.Errorf("%s imports %s, but may import only %s", path, ours, strings.Join(allowed, ", "))
			}
			for binding, folder := range foreign {
				if under(imported, binding) && !under(path, folder) {
					t.Errorf("%s imports %s, which only %s may", path, imported, folder)
				}
			}
		}
	}
}
