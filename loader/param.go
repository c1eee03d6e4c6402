package loader

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Param is what sce_sys/param.json says about a title. Every field is empty if the file is missing.
// The strings hold no control characters.
type Param struct {
	TitleID        string // such as "PPSA01234"; safe as a file or folder name
	Name           string // in the default language
	ContentID      string
	ContentVersion string
	UserDefined    [4]int32 // userDefinedParam1 to 4
	JSON           []byte   // the whole file, as UTF-8 with no byte-order mark
}

// Retail ids are four letters and five digits, but homebrew is looser.
var validTitleID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$`)

func readParamFile(path string) (Param, error) {
	source, size, err := openRegular(path)
	if err != nil {
		return Param{}, fileError(path, err)
	}
	defer source.Close()
	if size > maxParamSize {
		return Param{}, fileError(path, fmt.Errorf("it has %d bytes; the limit is %d", size, maxParamSize))
	}
	param, err := parseParam(io.LimitReader(source, size))
	if err != nil {
		return Param{}, fileError(path, err)
	}
	return param, nil
}

func parseParam(source io.Reader) (Param, error) {
	text, err := io.ReadAll(transform.NewReader(source, textunicode.BOMOverride(transform.Nop)))
	if err != nil {
		return Param{}, err
	}
	var fields struct {
		TitleID, ContentID, ContentVersion                                         string
		UserDefinedParam1, UserDefinedParam2, UserDefinedParam3, UserDefinedParam4 int64
		LocalizedParameters                                                        map[string]json.RawMessage
	}
	if err := json.Unmarshal(text, &fields); err != nil {
		return Param{}, describeJSONError(text, err)
	}
	if fields.TitleID != "" && !validTitleID.MatchString(fields.TitleID) {
		return Param{}, fmt.Errorf(`titleId %.40q is not an id such as "PPSA01234": use up to 32 letters, digits, "-" and "_"`, fields.TitleID)
	}
	return Param{
		TitleID:        fields.TitleID,
		Name:           withoutControls(titleName(fields.LocalizedParameters)),
		ContentID:      withoutControls(fields.ContentID),
		ContentVersion: withoutControls(fields.ContentVersion),
		UserDefined: [4]int32{int32(fields.UserDefinedParam1), int32(fields.UserDefinedParam2),
			int32(fields.UserDefinedParam3), int32(fields.UserDefinedParam4)},
		JSON: text,
	}, nil
}

func describeJSONError(text []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not valid JSON: line %d: %w", 1+strings.Count(string(text[:syntax.Offset]), "\n"), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "the whole file"), mismatch.Value)
	}
	return err
}

// titleName returns "" if the name is missing or malformed: it is only ever shown.
func titleName(localized map[string]json.RawMessage) string {
	var language string
	if json.Unmarshal(localized["defaultLanguage"], &language) != nil || localized[language] == nil {
		language = "en-US"
	}
	var entry struct{ TitleName string }
	if json.Unmarshal(localized[language], &entry) != nil {
		return ""
	}
	return entry.TitleName
}

func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}
