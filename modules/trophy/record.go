package trophy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// format changes whenever an older Caliban could misread a record.
const format = 1

// A record is what one user has earned in one set.
type record struct {
	Format   int                    `json:"format"`
	Unlocked map[trophyID]time.Time `json:"unlocked"`
	Stats    map[statID]uint64      `json:"stats"`
}

func emptyRecord() record { return record{format, map[trophyID]time.Time{}, map[statID]uint64{}} }

func (r record) has(id trophyID) bool {
	_, unlocked := r.Unlocked[id]
	return unlocked
}

// merge takes what a file has and the record lacks, such as what another run has earned meanwhile.
func (r record) merge(path string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var stored record
	if err := json.Unmarshal(text, &stored); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if stored.Format != format {
		return fmt.Errorf("%s has format %d, and this Caliban knows only %d", path, stored.Format, format)
	}
	for id, at := range stored.Unlocked {
		r.Unlocked[id] = at
	}
	for id, value := range stored.Stats {
		if _, known := r.Stats[id]; !known {
			r.Stats[id] = value
		}
	}
	return nil
}

// save replaces the file in one step. It leaves one that it cannot read as it is.
func (r record) save(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	folder, err := lockFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := r.merge(path); err != nil {
		return err
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	next, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	_, err = next.Write(append(text, '\n'))
	if err = errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	return errors.Join(os.Rename(next.Name(), path), folder.Sync())
}
