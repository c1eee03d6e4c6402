package savedata_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

// saver is a running testdata/saver.c.
type saver struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Scanner
	// found is the save that it started with, and saved the last that it says it committed.
	found, saved int
}

func startSaver(t *testing.T, cmd *exec.Cmd) *saver {
	t.Helper()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &saver{t: t, cmd: cmd, lines: bufio.NewScanner(out)}
	if !s.next() {
		t.Fatalf("the title said nothing: %v", cmd.Wait())
	}
	return s
}

// next reads a line, and fails the test on any that reports trouble.
func (s *saver) next() bool {
	s.t.Helper()
	if !s.lines.Scan() {
		return false
	}
	var word string
	var number int
	_, _ = fmt.Sscan(s.lines.Text(), &word, &number) // a line that does not parse is caught below
	switch word {
	case "found":
		s.found, s.saved = number, number
	case "saved":
		s.saved = number
	case "step":
	default:
		s.t.Fatalf("the title says %q", s.lines.Text())
	}
	return true
}

func (s *saver) kill() {
	s.t.Helper()
	if err := s.cmd.Process.Kill(); err != nil {
		s.t.Fatal(err)
	}
	for s.next() {
	}
	if err := s.cmd.Wait(); s.cmd.ProcessState.Exited() {
		s.t.Fatalf("the title ended by itself: %v", err)
	}
}

// A cycle has ten steps. Each run is killed during one of them, after a random part of the time that
// the step last took. The two steps that commit get most of the kills.
func TestAKillLeavesTheOldSaveOrTheNew(t *testing.T) {
	const commit, unmount = 4, 9
	title, player := guesttest.Build(t, "testdata/saver.c"), e2e.NewUser(t)
	steps := []int{0, 1, 2, 3, commit, 10, 5, 6, 7, 8} // the first five kills may come before there is any save
	for range 20 {
		steps = append(steps, commit, unmount)
	}
	random := rand.New(rand.NewPCG(7, 7))
	var took [11]time.Duration
	last, unreported := 0, 0
	for round, step := range steps {
		s := startSaver(t, player.Command("run", title, "--headless"))
		if s.found != last && s.found != last+1 {
			t.Fatalf("round %d found save %d, after %d was committed", round, s.found, last)
		}
		unreported += s.found - last
		for i := range step {
			began := time.Now()
			s.next()
			took[i] = time.Since(began)
		}
		time.Sleep(time.Duration(random.Float64() * float64(took[step])))
		s.kill()
		last = s.saved
	}
	if last < 20 {
		t.Errorf("only %d saves were made", last)
	}
	t.Logf("%d kills and %d saves; %d kills fell between a commit's rename and its return", len(steps), last, unreported)
}

func TestTwoRunsDoNotShareASave(t *testing.T) {
	title, player := guesttest.Build(t, "testdata/saver.c"), e2e.NewUser(t)
	cmd := player.Command("run", title, "--headless")
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	first := startSaver(t, cmd)
	for first.saved == 0 && first.next() {
	}
	player.Run("run", title, "--headless").WantStatus(1).WantStdout(fmt.Sprint("refused ", busy)).WantStderr("another run of this title")
	first.kill()
	second := startSaver(t, player.Command("run", title, "--headless"))
	second.kill()
	if second.found != 1 {
		t.Errorf("found save %d, want 1", second.found)
	}
}

func TestTitlesDoNotShareSaves(t *testing.T) {
	player := e2e.NewUser(t)
	titles := [2]string{guesttest.Build(t, "testdata/saver.c", guesttest.ID("TEST00001")), guesttest.Build(t, "testdata/saver.c", guesttest.ID("TEST00002"))}
	for round, title := range append(titles[:], titles[0]) {
		s := startSaver(t, player.Command("run", title, "--headless"))
		if (s.found > 0) != (round == 2) {
			t.Errorf("round %d found save %d", round, s.found)
		}
		for s.saved == 0 && s.next() {
		}
		s.kill()
	}
}
