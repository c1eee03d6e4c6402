package loader_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/loader"
)

func exported(t *testing.T, f *loader.File, name string) loader.Export {
	t.Helper()
	i := slices.IndexFunc(f.Exports, func(e loader.Export) bool { return e.NID == nid.Of(name) })
	if i < 0 {
		t.Fatalf("%s does not export %s", f.Name, name)
	}
	return f.Exports[i]
}

// relinkMatches checks that relinking what the assembler makes for FS gives what it makes for GS.
func relinkMatches(t *testing.T, source string, flags ...string) (*loader.File, loader.Sites) {
	t.Helper()
	build := func(defines ...string) *loader.File {
		return openTitle(t, guesttest.Build(t, source, guesttest.Flags(slices.Concat(flags, defines)...))).Eboot
	}
	f := build("-DSEG=fs", "-DPREFIX=0x64", "-DSPACE=__seg_fs")
	got, want := imageOf(t, f), imageOf(t, build("-DSEG=gs", "-DPREFIX=0x65", "-DSPACE=__seg_gs"))
	if bytes.Equal(got, want) {
		t.Fatal("the two builds do not differ")
	}
	sites, err := f.Relink(got)
	if err != nil {
		t.Fatal(err)
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("at %#x: got % x, want % x", i, got[i:i+8], want[i:i+8])
		}
	}
	return f, sites
}

func TestRelinkHandWrittenCode(t *testing.T) {
	f, sites := relinkMatches(t, "testdata/sites.S")

	var want []loader.Site
	for _, site := range []struct {
		label string
		size  uint64
		kind  loader.SiteKind
	}{
		{"syscall", 2, loader.SiteSyscall}, {"extrq", 7, loader.SiteSSE4a}, {"insertq", 4, loader.SiteSSE4a},
		{"movntsd", 5, loader.SiteSSE4a}, {"sha1", 5, loader.SiteSHA}, {"sha256", 5, loader.SiteSHA},
		{"monitorx", 3, loader.SiteMonitorX}, {"mwaitx", 3, loader.SiteMWaitX},
		{"clzero", 3, loader.SiteCLZero}, {"rdpru", 3, loader.SiteRDPRU},
	} {
		want = append(want, loader.Site{Range: loader.Range{Addr: exported(t, f, "site_"+site.label).Addr, Size: site.size}, Kind: site.kind})
	}
	got := slices.DeleteFunc(slices.Clone(sites.Code), func(s loader.Site) bool {
		return s.Kind == loader.SiteFSAccess || s.Kind == loader.SiteFSBase
	})
	if !slices.Equal(got, want) {
		t.Errorf("sites:\n got %v\nwant %v", got, want)
	}

	doubts := map[uint64]bool{}
	for _, doubt := range sites.Doubtful {
		doubts[doubt.Addr] = doubt.TakenAsCode
	}
	for label, asCode := range map[string]bool{"doubtful_data": false, "doubtful_handler": true, "doubtful_leaf": true} {
		if got, listed := doubts[exported(t, f, label).Addr]; !listed || got != asCode {
			t.Errorf("%s: listed as doubtful %v, taken as code %v", label, listed, got)
		}
	}
	if _, listed := doubts[exported(t, f, "exported_leaf").Addr]; listed {
		t.Error("an exported function is doubtful")
	}

	surveyed, err := f.Survey()
	if err != nil || !slices.Equal(surveyed.Code, sites.Code) || !slices.Equal(surveyed.Doubtful, sites.Doubtful) {
		t.Errorf("Survey differs from Relink: %v", err)
	}
}

func TestRelinkCompiledCode(t *testing.T) {
	source := guesttest.Source(t, "switch.cpp", `
		void work(int);
		int main(int argc, char **) {
			volatile int SPACE *p = (int SPACE *)(long)argc;
			try {
				switch (argc) {
				case 0: work(p[1]); break;
				case 1: p[2] = 0x8b64; break;
				case 2: work(p[3] + p[25]);
				case 3: p[4]++; break;
				case 4: return p[5];
				case 5: work(0x50f); break;
				}
			} catch (int n) {
				p[6] = n;
			}
			return p[0];
		}`)
	for _, flags := range [][]string{{"-O0"}, {"-O2"}, {"-Oz"}} {
		t.Run(flags[0], func(t *testing.T) { relinkMatches(t, source, flags...) })
	}
}

func TestRelinkWithoutUnwindData(t *testing.T) {
	relinkMatches(t, guesttest.Source(t, "bare.c", `
		#define ACCESS(n) __attribute__((noinline)) static int f##n(int SPACE *p) { return p[n] += 0x8b64; }
		ACCESS(1) ACCESS(2) ACCESS(3)
		int (*volatile table[])(int SPACE *) = {f1, f2, f3};
		int main(int argc, char **argv) { return table[argc](0); }`), "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
}
