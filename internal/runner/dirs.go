package runner

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/caliban-hle/caliban/loader"
)

// xdgDir returns Caliban's folder under an XDG base directory. The specification says to ignore a relative one.
func xdgDir(variable, underHome string) string {
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			home = filepath.Join(os.TempDir(), fmt.Sprint("caliban-", os.Getuid()))
		}
		base = filepath.Join(home, underHome)
	}
	return filepath.Join(base, "caliban")
}

func configDir() string { return xdgDir("XDG_CONFIG_HOME", ".config") }
func dataDir() string   { return xdgDir("XDG_DATA_HOME", ".local/share") }
func cacheDir() string  { return xdgDir("XDG_CACHE_HOME", ".cache") }

// CheckFolders returns where saves and caches go, or why one of the folders cannot be written.
func CheckFolders() (saves, caches string, err error) {
	for _, dir := range []string{dataDir(), cacheDir()} {
		failed := os.MkdirAll(dir, 0o777)
		if failed == nil {
			probe := filepath.Join(dir, fmt.Sprint(".probe-", os.Getpid()))
			failed = cmp.Or(os.WriteFile(probe, []byte{0}, 0o666), os.Remove(probe))
		}
		err = cmp.Or(err, failed)
	}
	return dataDir(), cacheDir(), err
}

// folderName names a title's own folders. Titles without an id are told apart by where they are.
func folderName(title *loader.Title) string {
	if title.Param.TitleID != "" {
		return title.Param.TitleID
	}
	return fmt.Sprintf("untitled-%.6x", sha256.Sum256([]byte(title.Dir)))
}
