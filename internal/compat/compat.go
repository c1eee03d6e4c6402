// Package compat finds the titles in a folder, and turns their runs' reports into one HTML page.
package compat

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"html/template"
	"image"
	"image/png"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/internal/runner"
)

const thumbnailWidth = 480

//go:embed page.html
var page string

// Find returns the folders at or below dir that hold an eboot.bin. A link to such a folder counts.
func Find(dir string) ([]string, error) {
	var titles []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			if name == "." {
				return err
			}
			return nil // such as lost+found
		}
		path := filepath.Join(dir, name)
		inside, _ := os.ReadDir(path) // nothing, for a file
		if !slices.ContainsFunc(inside, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "eboot.bin") }) {
			return nil
		}
		if titles = append(titles, path); entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return titles, err
}

// Result is one title's run.
type Result struct {
	Folder string
	runner.Report
	Thumbnail template.URL
}

// NewResult keeps a small copy of the screenshot, which is a PNG or nil.
func NewResult(folder string, report runner.Report, screenshot []byte) Result {
	result := Result{Folder: folder, Report: report}
	var small bytes.Buffer
	if picture, err := png.Decode(bytes.NewReader(screenshot)); err == nil && png.Encode(&small, shrink(picture)) == nil {
		result.Thumbnail = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(small.Bytes()))
	}
	return result
}

func shrink(picture image.Image) image.Image {
	size := picture.Bounds().Size()
	step := max(1, size.X/thumbnailWidth)
	small := image.NewRGBA(image.Rectangle{Max: size.Div(step)})
	for y := range small.Rect.Dy() {
		for x := range small.Rect.Dx() {
			small.Set(x, y, picture.At(x*step, y*step))
		}
	}
	return small
}

// Reached says how far the title got.
func (r Result) Reached() string {
	switch {
	case r.End.Kind == runner.EndCannotStart:
		return "does not load"
	case r.End.Kind == runner.EndExit:
		return "runs to its end"
	case r.End.Kind == runner.EndClosed:
		return "shows every frame asked for"
	case r.Flips > 0:
		return "shows frames"
	}
	return "starts"
}

// A gap is a missing function and the titles that import it.
type gap struct {
	runner.ImportInfo
	Titles []string
}

func rankGaps(results []Result) []*gap {
	byNID := map[nid.NID]*gap{}
	for _, result := range results {
		for _, missing := range result.Missing {
			g := cmp.Or(byNID[missing.NID], &gap{ImportInfo: missing})
			if byNID[missing.NID] = g; !slices.Contains(g.Titles, result.Folder) {
				g.Titles = append(g.Titles, result.Folder)
			}
		}
	}
	return slices.SortedFunc(maps.Values(byNID), func(a, b *gap) int {
		return cmp.Or(cmp.Compare(len(b.Titles), len(a.Titles)), cmp.Compare(a.Symbol().String(), b.Symbol().String()))
	})
}

// Write writes the page, which needs no other file.
func Write(w io.Writer, results []Result) error {
	t, err := template.New("page").Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, struct {
		Version string
		Host    runner.Host
		Results []Result
		Gaps    []*gap
	}{runner.Version(), runner.ThisHost(), results, rankGaps(results)})
}
