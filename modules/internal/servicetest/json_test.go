package servicetest

import (
	"math"
	"strings"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/json"
)

// jsonLibrary calls methods by the end of their mangled names.
type jsonLibrary struct{ caller }

func openJSON(t *testing.T) jsonLibrary { return jsonLibrary{open(t, "libSceJson2")} }

func (j jsonLibrary) do(method string, args ...any) fw.Addr {
	j.t.Helper()
	return j.prefixed("_ZN3sce4Json").call(method, args...).Addr()
}

func (j jsonLibrary) ask(method string, args ...any) fw.Addr {
	j.t.Helper()
	return j.prefixed("_ZNK3sce4Json").call(method, args...).Addr()
}

// construct builds a Value, or else a container, in poisoned memory.
func (j jsonLibrary) construct(constructor string, args ...any) fw.Addr {
	size := uint64(8)
	if strings.HasPrefix(constructor, "5Value") {
		size = 32
	}
	this := j.Alloc(size)
	j.do(constructor, append([]any{this}, args...)...)
	return this
}

func (j jsonLibrary) parse(source string) fw.Addr {
	j.t.Helper()
	v := j.construct("5ValueC1Ev")
	equal(j.t, source, uint32(j.do("6Parser5parseERNS0_5ValueEPKcm", v, source, len(source))), 0)
	return v
}

func (j jsonLibrary) chars(s fw.Addr) string { return j.Text(j.ask("6String5c_strEv", s)) }

func (j jsonLibrary) reads(v fw.Addr, want string) {
	j.t.Helper()
	s := j.construct("6StringC1EPKc", "old")
	j.do("5Value9serializeERNS0_6StringE", v, s)
	equal(j.t, "the JSON", j.chars(s), want)
	j.do("6StringD1Ev", s)
}

func TestJSONParsesAndAnswers(t *testing.T) {
	j := openJSON(t)
	root := j.parse(` {"z": 0, "list": [true, -2, 18446744073709551615, 2.5, "é\u0041\n<", null], "o": {}, "z": 1} ` + "\x00")
	j.reads(root, `{"z":1,"list":[true,-2,18446744073709551615,2.5,"éA\n<",null],"o":{}}`)
	equal(t, "members", j.ask("5Value5countEv", root), 3)
	list := j.ask("5ValueixEPKc", root, "list")
	key := j.construct("6StringC2EPKc", "list")
	equal(t, "by String", j.ask("5ValueixERKNS0_6StringE", root, key), list)
	equal(t, "getValue", j.ask("5Value8getValueERKNS0_6StringE", root, key), list)
	item := func(i int) fw.Addr { return j.ask("5ValueixEm", list, i) }
	for i, kind := range []uint32{1, 2, 3, 4, 5, 0, 0} {
		equal(t, "the kind", uint32(j.ask("5Value7getTypeEv", j.ask("5Value8getValueEm", list, i))), kind)
	}
	j.holds(j.ask("5Value10getBooleanEv", item(0)), true)
	j.holds(j.ask("5Value10getBooleanEv", item(1)), false)
	j.holds(j.ask("5Value10getIntegerEv", item(1)), int64(-2))
	j.holds(j.ask("5Value7getRealEv", item(1)), -2.0)
	j.holds(j.ask("5Value11getUIntegerEv", item(2)), uint64(math.MaxUint64))
	j.holds(j.ask("5Value7getRealEv", item(3)), 2.5)
	j.holds(j.ask("5Value10getIntegerEv", item(3)), int64(2))
	j.holds(j.ask("5Value10getIntegerEv", j.ask("5ValueixEPKc", root, "absent")), int64(0))
	equal(t, "a string", j.chars(j.ask("5Value9getStringEv", item(4))), "éA\n<")
	equal(t, "its length", j.ask("6String6lengthEv", j.ask("5Value9getStringEv", item(4))), 5)
	equal(t, "not a string", j.chars(j.ask("5Value9getStringEv", root)), "")
	equal(t, "elements", j.ask("5Array4sizeEv", j.ask("5Value8getArrayEv", list)), 6)
	equal(t, "empty", uint8(j.ask("6Object5emptyEv", j.ask("5Value9getObjectEv", j.ask("5ValueixEPKc", root, "o")))), 1)
	for i, want := range map[int]string{1: "-2", 4: "éA\n<"} {
		j.ask("5Value8toStringERNS0_6StringE", item(i), key)
		equal(t, "toString", j.chars(key), want)
	}

	for _, bad := range []string{"", "{", "[1,]", "1 2", strings.Repeat("[", 20000)} {
		equal(t, "bad JSON", uint32(j.do("6Parser5parseERNS0_5ValueEPKcm", root, bad, len(bad))), 0x80848101)
	}
	equal(t, "a bad pointer", uint32(j.do("6Parser5parseERNS0_5ValueEPKcm", root, mt.Unmapped, 4)), 0x80848120)
	equal(t, "the result of =", j.do("5ValueaSERKS1_", root, item(4)), root) // from inside itself
	j.reads(root, `"éA\n<"`)
}

func TestJSONBuildsValues(t *testing.T) {
	j := openJSON(t)
	for _, variant := range []string{"1E", "2E"} {
		array, object := j.construct("5ArrayC"+variant+"v"), j.construct("6ObjectC"+variant+"v")
		text, key := j.construct("6StringC"+variant+"v"), j.construct("6StringC1EPKc", "k")
		j.do("6StringaSERKS1_", text, key)
		j.do("5Array9push_backERKNS0_5ValueE", array, j.construct("5ValueC"+variant+"v"))
		j.do("5Value3setEl", j.ask("5Array4backEv", array), 7)
		j.do("5Value3setEb", j.do("6ObjectixERKNS0_6StringE", object, key), true)
		for argument, test := range map[string]struct {
			value any
			want  string
		}{
			"b": {true, "true"}, "l": {-1, "-1"}, "m": {-1, "18446744073709551615"}, "d": {0.1, "0.1"}, "NS0_9ValueTypeE": {6, "[]"},
			"PKc": {`"`, `"\""`}, "RKNS0_6StringE": {text, `"k"`}, "RKNS0_5ArrayE": {array, "[7]"}, "RKNS0_6ObjectE": {object, `{"k":true}`},
			"RKS1_": {j.parse(`[{"a":[]}]`), `[{"a":[]}]`},
		} {
			v := j.construct("5ValueC"+variant+argument, test.value)
			j.reads(v, test.want)
			j.do("5Value5clearEv", v)
			j.reads(v, "null")
			j.do("5Value3setE"+argument, v, test.value)
			j.reads(v, test.want)
			j.do("5ValueD"+variant+"v", v)
		}
		for class, test := range map[string]struct {
			source      fw.Addr
			full, empty string
		}{"6String": {text, `"k"`, `""`}, "5Array": {array, "[7]", "[]"}, "6Object": {object, `{"k":true}`, "{}"}} {
			copied := j.construct(class+"C"+variant+"RKS1_", test.source)
			j.do(class+"5clearEv", test.source)
			j.reads(j.construct("5ValueC1ERKNS0_"+class+"E", copied), test.full)
			j.do(class+"aSERKS1_", copied, test.source)
			j.reads(j.construct("5ValueC1ERKNS0_"+class+"E", copied), test.empty)
			j.do(class+"D"+variant+"v", copied)
		}
		parameters := j.Alloc(40)
		j.do("14InitParameter2C"+variant+"v", parameters)
		j.do("14InitParameter212setAllocatorEPNS0_12MemAllocatorEPv", parameters, 1, 2)
		j.do("14InitParameter217setFileBufferSizeEm", parameters, 3)
		j.holds(parameters, []uint64{1, 2, 3, 0, 0})
	}

	root := j.parse(`{"a":[]}`)
	equal(t, "the wrong kind", j.do("5Value10referArrayEv", root), 0)
	inner := j.do("6ObjectixERKNS0_6StringE", j.do("5Value11referObjectEv", root), j.construct("6StringC1EPKc", "a"))
	j.do("5Array9push_backERKNS0_5ValueE", j.do("5Value10referArrayEv", inner), root)
	j.reads(root, `{"a":[{"a":[]}]}`)
}
