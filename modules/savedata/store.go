package savedata

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// A save is a folder of numbered generations, and the highest is the one that counts. A commit
// builds the next one elsewhere and renames it into place, so it either exists whole or not at all.
const (
	format = 1

	recordFile = "save.json"
	iconFile   = "icon0.png"
	filesDir   = "files"
)

var (
	errAbsent   = errors.New("there is no such save")
	errInUse    = errors.New("another run of this title is using it")
	errDamaged  = errors.New("it is damaged")
	errCutShort = errors.New("the host could not store all that the title wrote")
)

type key struct {
	user framework.UserID
	name string
}

// record is the content of save.json.
type record struct {
	Format    int       `json:"format"`
	Title     string    `json:"title"`
	Subtitle  string    `json:"subtitle"`
	Detail    string    `json:"detail"`
	UserParam uint32    `json:"user_param"`
	Modified  time.Time `json:"modified"`
	Blocks    uint64    `json:"blocks"`
}

// store is one title's saves.
type store struct{ dir string }

func userFolder(user framework.UserID) string { return fmt.Sprintf("%08x", int32(user)) }

func (s store) home(k key) string { return filepath.Join(s.dir, userFolder(k.user), k.name) }

// names lists a user's saves. Some may turn out to have no generation.
func (s store) names(user framework.UserID) ([]string, error) {
	return folderNames(filepath.Join(s.dir, userFolder(user)))
}

func folderNames(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// generations returns a save's numbers, lowest first.
func (s store) generations(k key) (numbers []int, err error) {
	names, err := folderNames(s.home(k))
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil && n > 0 && strconv.Itoa(n) == name {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func (s store) generation(k key, n int) string { return filepath.Join(s.home(k), strconv.Itoa(n)) }

// latest returns the folder and record of what was last committed.
func (s store) latest(k key) (string, record, error) {
	numbers, err := s.generations(k)
	if err != nil {
		return "", record{}, err
	}
	if len(numbers) == 0 {
		return "", record{}, errAbsent
	}
	dir := s.generation(k, slices.Max(numbers))
	r, err := readRecord(filepath.Join(dir, recordFile))
	return dir, r, err
}

// readRecord gives defaults for a save that has only files, as one brought from elsewhere may.
func readRecord(path string) (record, error) {
	r := record{Format: format, Blocks: defaultBlocks, Modified: time.Unix(0, 0)}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &r)
	switch {
	case r.Format > format:
		return r, fmt.Errorf("%q has format %d, which needs a newer Caliban", path, r.Format)
	case err != nil:
		return r, fmt.Errorf("%w: %q: %w", errDamaged, path, err)
	}
	return r, nil
}

// save is one that this run has locked.
type save struct {
	key
	store    store
	lock     *os.File
	writable bool
	// committed is the folder of the latest generation, or empty for a new save.
	committed string
	record    record
	icon      []byte
}

// lock keeps other runs from changing a save, and from reading it too if it is writable.
func (s store) lock(k key, writable bool) (*save, error) {
	v := &save{key: k, store: s, writable: writable}
	if err := os.MkdirAll(v.work(), 0o777); err != nil {
		return nil, err
	}
	var err error
	if v.lock, err = lockFolder(v.work(), writable); err != nil {
		return nil, err
	}
	if err := v.tidy(); err != nil {
		return nil, errors.Join(err, v.lock.Close())
	}
	return v, nil
}

// open locks a save and reads its record and icon. It need not exist yet.
func (s store) open(k key, writable bool) (*save, error) {
	v, err := s.lock(k, writable)
	if err != nil {
		return nil, err
	}
	if v.committed, v.record, err = s.latest(k); err == nil {
		v.icon, err = os.ReadFile(filepath.Join(v.committed, iconFile))
	}
	if err != nil && !errors.Is(err, errAbsent) && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, v.close())
	}
	return v, nil
}

// work returns a path in the folder that holds whatever is not committed.
func (v *save) work(elem ...string) string {
	return filepath.Join(v.store.dir, "work", userFolder(v.user), v.name, filepath.Join(elem...))
}

// tidy empties the work folder, in which a killed run may have left anything.
func (v *save) tidy() error {
	if !v.writable {
		return nil
	}
	names, err := folderNames(v.work())
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(v.work(name)))
	}
	return err
}

func (v *save) close() error { return errors.Join(v.tidy(), v.lock.Close()) }

// copyFiles copies the latest generation's files, if there are any, to a new folder.
func (v *save) copyFiles(to string) error {
	from := filepath.Join(v.committed, filesDir)
	if _, err := os.Stat(from); v.committed == "" || errors.Is(err, fs.ErrNotExist) {
		return os.Mkdir(to, 0o777)
	}
	return copyTree(from, to)
}

// copyTree keeps modification times, by which titles tell their newest file.
func copyTree(from, to string) error {
	source := os.DirFS(from)
	if err := os.CopyFS(to, source); err != nil {
		return err
	}
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chtimes(filepath.Join(to, name), time.Time{}, info.ModTime())
	})
}

// commit makes a new generation, whose folder of files fill creates.
func (v *save) commit(fill func(files string) error) error {
	next := v.work("next")
	defer os.RemoveAll(next)
	v.record.Format, v.record.Modified = format, time.Now().Truncate(time.Second)
	if err := v.build(next, fill); err != nil {
		return err
	}
	old, err := v.store.generations(v.key)
	if err != nil {
		return err
	}
	target := v.store.generation(v.key, slices.Max(append(old, 0))+1)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if err := os.Rename(next, target); err != nil {
		return err
	}
	v.committed = target
	// The rename must reach the disk before the old generation leaves it.
	home := filepath.Dir(target)
	if err := errors.Join(flush(home), flush(filepath.Dir(home))); err != nil {
		return err
	}
	for _, n := range old {
		_ = os.RemoveAll(v.store.generation(v.key, n)) // one that stays does no harm, and goes at the next commit
	}
	return nil
}

func (v *save) build(dir string, fill func(files string) error) error {
	text, err := json.MarshalIndent(v.record, "", "  ")
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, recordFile), append(text, '\n'), 0o666); err != nil {
		return err
	}
	if v.icon != nil {
		if err := os.WriteFile(filepath.Join(dir, iconFile), v.icon, 0o666); err != nil {
			return err
		}
	}
	if err := fill(filepath.Join(dir, filesDir)); err != nil {
		return err
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && !entry.Type().IsRegular() {
			return err
		}
		return flush(path)
	})
}

func flush(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// delete removes a save in one step, even a damaged one, but not one that a newer Caliban wrote.
func (s store) delete(k key) error {
	v, err := s.lock(k, true)
	if err != nil {
		return err
	}
	if _, _, err = s.latest(k); err == nil || errors.Is(err, errDamaged) {
		err = os.Rename(s.home(k), v.work("deleted"))
	}
	return errors.Join(err, v.close())
}

// usage counts each file under a folder as whole blocks.
func usage(files string, blocks uint64) blockInfo {
	var used uint64
	_ = filepath.WalkDir(files, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil { // it may have gone since it was listed
				used += (uint64(info.Size()) + blockSize - 1) / blockSize
			}
		}
		return nil
	})
	return blockInfo{Blocks: blocks, FreeBlocks: blocks - min(used, blocks)}
}
