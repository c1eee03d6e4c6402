package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/caliban-hle/caliban/internal/runner"
)

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// A sheet prints aligned columns. Its cells may hold text from a title.
type sheet struct {
	out   io.Writer
	cells *strings.Builder
}

func newSheet(w io.Writer) sheet { return sheet{w, new(strings.Builder)} }

func (s sheet) row(cells ...any) {
	var texts []string
	for _, cell := range cells {
		texts = append(texts, runner.Printable(fmt.Sprint(cell)))
	}
	fmt.Fprintln(s.cells, strings.Join(texts, "\t"))
}

var trailingSpaces = regexp.MustCompile(`(?m) +$`)

// flush prints the rows.
func (s sheet) flush() error {
	var aligned bytes.Buffer
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, s.cells)
	if err := columns.Flush(); err != nil {
		return err
	}
	_, err := s.out.Write(trailingSpaces.ReplaceAll(aligned.Bytes(), nil))
	return err
}

// section starts a table with columns of its own.
func (s sheet) section(headings ...any) {
	s.row()
	s.row(headings...)
}
