package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/guest/guesttest"
)

// program builds a title from C source, which follows check.h.
func program(t *testing.T, source string, options ...guesttest.Option) string {
	t.Helper()
	return guesttest.Build(t, guesttest.Source(t, "main.c", "#include \"check.h\"\n"+source), options...)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// wantRefusal requires status 125 and one line that holds each of the parts.
func wantRefusal(t *testing.T, r Result, parts ...string) {
	t.Helper()
	if r.WantStatus(125).WantStderr(parts...); strings.Count(r.Stderr, "\n") != 1 || r.Stdout != "" {
		t.Errorf("want one line from %s", r)
	}
}

func TestHello(t *testing.T) {
	const want = "hello from /app0/eboot.bin\nargument 1: a b\nargument 2: --frames\ninit ran 1 time; 1 2 3 4 5 6 0.500 1.000000e+10\n"
	for _, title := range []string{Title("hello"), Title("hello/eboot.bin")} {
		if r := Run(t, "run", title, "--", "a b", "--frames").WantStatus(7); r.Stdout != want || r.Stderr != "" {
			t.Errorf("want only %q from %s", want, r)
		}
	}
}

func TestBundledPRX(t *testing.T) {
	Run(t, "run", Title("modules")).WantStatus(0).WantStdout("28 passed, 0 failed\n")
}

func TestCallcost(t *testing.T) {
	r := Run(t, "run", Title("callcost")).WantStatus(0)
	if !regexp.MustCompile(`^(\w+ \d+\.\d\d\n){7}$`).MatchString(r.Stdout) {
		t.Errorf("want seven timings from %s", r)
	}
}

func TestMissingImportStopsAndItsAdviceWorks(t *testing.T) {
	u := NewUser(t)
	r := u.Run("run", Title("missing")).WantStatus(126).WantStderr("libSceUnheardOf", nid.Of("sceUnheardOfAdd").String(), "called from eboot")
	if r.Stdout != "before\n" {
		t.Errorf("want only what came before the call from %s", r)
	}
	advice := regexp.MustCompile(`put these lines in (.*) or a file for --profile:\n(.*\n.*\n)`).FindStringSubmatch(r.Stderr)
	if advice == nil {
		t.Fatalf("no advice from %s", r)
	}
	u.Write(strings.TrimPrefix(advice[1], u.Home), advice[2])
	u.Run("run", Title("missing")).WantStatus(0).WantStdout("status 0, sum -1\n")
}

func TestMissingVariableAndWeakImportLink(t *testing.T) {
	title := program(t, `
extern int sceNobodyCounter;
__asm__(".type sceNobodyCounter, @object");
int sceNobodyOptional(void) __attribute__((weak));
int main(void) { sceNobodyCounter += 3; printf("%d %d\n", sceNobodyCounter, sceNobodyOptional != 0); return 0; }`,
		guesttest.Library("libSceNobody", "sceNobody*"))
	Run(t, "run", title).WantStatus(0).WantStdout("3 0\n").WantStderr("holds zeros")
}

const hangs = `
int sem_init(void *, int, u32), sem_wait(void *);
static void *spin(void *unused) { for (;;) __builtin_ia32_pause(); }
int main(void) {
    u64 semaphore[8];
    void *thread;
    sem_init(semaphore, 0, 0);
    scePthreadCreate(&thread, 0, spin, 0, "spinner\033[31m");
    printf("unfinished line");
    sceKernelWrite(2, "ready\n", 6);
    return sem_wait(semaphore);
}`

func TestTimeoutSaysWhatThreadsWaitFor(t *testing.T) {
	r := Run(t, "run", program(t, hangs), "--timeout", "3s").WantStatus(124).WantStdout("unfinished line")
	r.WantStderr("timed out after 3s", `"main" waits for`, "sem_wait", `"spinner\x1b[31m" is running at eboot`)
}

// interruptAt presses Ctrl-C once a line of standard error holds some text, and reports whether that ended the run.
func interruptAt(t *testing.T, cmd *exec.Cmd, text string) bool {
	t.Helper()
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			if err := cmd.Process.Signal(os.Interrupt); err != nil {
				t.Error(err)
			}
		}
	}
	return cmd.Wait() != nil && cmd.ProcessState.ExitCode() == 130
}

func TestInterruptFlushesAndReports(t *testing.T) {
	u := NewUser(t)
	var stdout strings.Builder
	cmd := u.Command("run", program(t, hangs), "--report", "report.json")
	cmd.Stdout = &stdout
	if !interruptAt(t, cmd, "ready") || stdout.String() != "unfinished line" {
		t.Errorf("got %v and %q", cmd.ProcessState, &stdout)
	}
	if got := decode[report](t, read(t, filepath.Join(u.Home, "report.json"))).End.Kind; got != "interrupted" {
		t.Errorf("the report says %q", got)
	}
}

func TestCrashes(t *testing.T) {
	title := program(t, `
static __attribute__((noinline)) int deeper(volatile int n) { return deeper(n + 1) + n; }
static void *volatile null;
static volatile size_t size = 64;
static __attribute__((noinline)) void *crash(void *how) {
    char buffer[64] = {0};
    sceKernelUsleep(1);
    switch (*(char *)how) {
    case 'a': *(volatile int *)0x1234 = 1; break;
    case 'n': ((void (*)(void))null)(); break;
    case 's': deeper(0); break;
    case 't': __builtin_trap();
    case 'm': memcpy((void *)0x5678, buffer, size); break;
    }
    printf("survived\n");
    return 0;
}
int main(int argc, char **argv) {
    void *thread;
    printf("unfinished line");
    if (argc == 2) return crash(argv[1]) != 0;
    scePthreadCreate(&thread, 0, crash, argv[1], "worker");
    return scePthreadJoin(thread, 0);
}`)
	for how, cause := range map[string]string{
		"access": "0x1234", "null": "null", "stack": "stack overflow", "trap": "instruction", "memcpy": "libc.memcpy, called from eboot",
	} {
		for thread, args := range map[string][]string{"main": {how}, "worker": {how, "on a thread"}} {
			r := Run(t, append([]string{"run", title, "--"}, args...)...).WantStatus(126)
			r.WantStderr(`"`+thread+`" crashed`, cause, "rax ", "rip ", "backtrace:\n", "+0x", "last library calls:\n", "sceKernelUsleep(0x1,")
			if r.Stdout != "unfinished line" {
				t.Errorf("want the output so far from %s", r)
			}
		}
	}
}

func TestCrashInTheTitlesLibcSuggestsOurs(t *testing.T) {
	title := program(t, `int atoi(const char *); int main(void) { return atoi("12"); }`, guesttest.Flags("-fno-builtin"),
		guesttest.PRX("libc", guesttest.Source(t, "libc.c", "#include \"guest.h\"\nEXPORT int atoi(const char *s) { __builtin_trap(); }")))
	Run(t, "run", title).WantStatus(126).WantStderr("crashed at libc.prx+0x", "  [modules.libc]\n  mode = \"hle\"\n")
	Run(t, "run", title, "--set", "modules.libc.mode=hle").WantStatus(12)
}

func TestBlockedThreadsAreLogged(t *testing.T) {
	t.Parallel() // it only waits
	title := program(t, `int sem_init(void *, int, u32), sem_wait(void *);
int main(void) { u64 semaphore[8]; sem_init(semaphore, 0, 0); return sem_wait(semaphore); }`)
	cmd := NewUser(t).Command("run", title)
	if !interruptAt(t, cmd, "every thread has been blocked") {
		t.Error("the log never said so")
	}
}

func TestDemo(t *testing.T) {
	u := NewUser(t)
	u.Run("demo", "--frames", "2", "--screenshot", "demo.png").WantStatus(0).WantStdout("Skimmer").WantStderr("headless")
	if !strings.HasPrefix(read(t, filepath.Join(u.Home, "demo.png")), "\x89PNG") {
		t.Error("the screenshot is not a PNG")
	}
}

func TestBadFiles(t *testing.T) {
	whole := read(t, Title("hello/eboot.bin"))
	encrypted := []byte(whole)
	for entry := range int(encrypted[0x18]) {
		encrypted[0x20+0x20*entry] |= 2
	}
	u := NewUser(t)
	u.Write("no eboot/readme.txt", "")
	for title, want := range map[string]string{
		u.Write("empty/eboot.bin", ""):                       "",
		u.Write("cut short/eboot.bin", whole[:len(whole)/2]): "truncated",
		u.Write("text/eboot.bin", strings.Repeat("hi ", 99)): "ELF",
		u.Write("encrypted/eboot.bin", string(encrypted)):    "does not decrypt",
		Binary(t):  "",
		"no eboot": "eboot.bin",
		"nowhere":  "no such file",
	} {
		for _, command := range []string{"run", "inspect"} {
			wantRefusal(t, u.Run(command, title), title, want)
		}
	}
}

func TestBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"run":                               "needs a TITLE",
		"run HELLO extra":                   "after --",
		"rnu HELLO":                         "Did you mean this? run",
		"config shwo":                       `did you mean "show"?`,
		"run HELLO --headles":               "did you mean --headless?",
		"run HELLO --timeout soon":          "--timeout",
		"run HELLO --log-level wran":        `did you mean "warn"?`,
		"run HELLO --set missing":           "not KEY=VALUE",
		"run HELLO --profile absent.toml":   "absent.toml: no such file",
		"run HELLO --report absent/r.json":  "absent/r.json",
		"run HELLO --screenshot absent/s":   "absent/s",
		"run HELLO --trace [":               "--trace",
		"modules libScePda":                 `did you mean "libScePad"?`,
		"module new ../libSceFoo":           "not a library's name",
		"module new libSceFoo --from HELLO": "lacks nothing",
	} {
		words := strings.Fields(args)
		for i, word := range words {
			words[i] = strings.Replace(word, "HELLO", Title("hello"), 1)
		}
		wantRefusal(t, Run(t, words...), want)
	}
}
