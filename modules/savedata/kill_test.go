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

// Each run is killed after one of the ten steps of a cycle, and a random time later, so that kills land within the calls too.
func TestAKillLeavesTheOldSaveOrTheNew(t *testing.T) {
	title, player := guesttest.Build(t, "testdata/saver.c"), e2e.NewUser(t)
	random := rand.New(rand.NewPCG(7, 7))
	last, unreported := 0, 0
	for round := range 100 {
		s := startSaver(t, player.Command("run", title, "--headless"))
		if s.found != last && s.found != last+1 {
			t.Fatalf("round %d found save %d, after %d was committed", round, s.found, last)
		}
		unreported += s.found - last
		for range round % 11 {
			s.next()
		}
		time.Sleep(time.Duration(random.IntN(1 << random.IntN(23))))
		s.kill()
		last = s.saved
	}
	if last < 50 {
		t.Errorf("only %d saves were made", last)
	}
	t.Logf("%d saves; %d kills fell between a commit's rename and its return", last, unreported)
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
