package servicetest

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/trophy"
)

// ucp makes an archive of names and contents.
func ucp(files ...string) []byte {
	be := binary.BigEndian
	table := pack(be.AppendUint32([]byte("\xb2\x28\xc6\x0a\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00"), uint32(len(files)/2)), "\x00\x00\x00\x40", 0x48)
	var contents []byte
	for i := 0; i < len(files); i += 2 {
		table = be.AppendUint64(pack(table, field(files[i], 32)), uint64(0x60+len(files)*0x20+len(contents)))
		table = pack(be.AppendUint64(table, uint64(len(files[i+1]))), 16)
		contents = append(contents, files[i+1]...)
	}
	return append(table, contents...)
}

var trophySet = ucp("tropconf.json", `{"defaultLanguage": "fr-FR", "trophies": [
	{"id": "0003", "grade": "S", "groupId": "0001", "unlockCondition": {"udsStatId": 41, "comparator": "gt", "targetValue": 1}},
	{"id": "0000", "grade": "P"},
	{"id": "0001", "grade": "G", "platinumTrophyId": "0000", "hidden": true},
	{"id": "0002", "grade": "B", "platinumTrophyId": "0000", "hasReward": true,
	 "unlockCondition": {"udsStatId": "40", "comparator": "ge", "targetValue": "5", "progressive": true}}]}`,
	"tropmeta_fr-FR.json", `{"metadata": {"titleMetadata": {"name": "Jeu"}, "groupMetadata": [{"id": "0001", "name": "Suite"}],
	"trophyMetadata": [{"id": "0002", "name": "Pas", "detail": "Cinq pas", "reward": "Bottes"}]}}`,
	"trop0002.png", "picture")

var trophyRules = ucp(
	"stats_definition.json", `{"statDefinitionArray": [{"statId": 40, "aggregation": "max"}, {"statId": 41, "aggregation": "count"}, {"statId": 42, "aggregation": "odd"}]}`,
	"stats_extraction.json", `{"statsExtractionRuleArray": [
	{"condition": {"eventName": "walk"}, "action": {"input": "$.steps", "output": {"statId": 40}}},
	{"condition": {"eventName": "walk"}, "action": {"input": "$.steps", "output": {"statId": 42}}},
	{"condition": {"eventName": "win", "property": {"path": "$.level", "comparator": "==", "value": "7"}}, "action": {"output": {"statId": 41}}}]}`)

// trophies is a title's session with both libraries.
type trophies struct {
	caller
	uds                         caller
	context, handle, feed, post int32
}

func session(c caller, user fw.UserID) (context, handle int32) {
	context, handle = get[int32](c, "CreateContext", out, user, 0, 0), get[int32](c, "CreateHandle")
	c.ok("RegisterContext", context, handle, 0)
	return context, handle
}

func openTrophies(t *testing.T, set []byte, record string) trophies {
	c := open(t, "libSceNpTrophy2", mt.With[fw.Clock](fixedClock(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))))
	writeFile(t, c.title().Dir, "sce_sys/trophy2/trophy00.ucp", set)
	writeFile(t, c.title().Dir, "sce_sys/uds/uds00.ucp", trophyRules)
	if record != "" {
		writeFile(t, c.title().DataDir, "trophies/10000000/00.json", []byte(record))
	}
	s := trophies{caller: c, uds: c.in("libSceNpUniversalDataSystem")}
	s.uds.ok("Initialize", in[uint64](c, 16, 1<<17))
	s.context, s.handle = session(c, user)
	s.feed, s.post = session(s.uds, user)
	return s
}

func (s trophies) send(name, key string, value int32) {
	properties := mt.Out[uint64](s.Module)
	event := get[uint64](s.uds, "CreateEvent", name, nil, out, properties)
	s.uds.ok("EventPropertyObjectSetInt32", mt.Get(s.Module, properties), key, value)
	s.uds.ok("PostEvent", s.feed, s.post, event, 0)
	s.uds.ok("DestroyEvent", event)
}

// earned checks the total, the count of each grade, and the percentage.
func (s trophies) earned(want ...uint32) {
	s.t.Helper()
	gives(s.caller, [6]uint32(want), "GetGameInfo", s.context, s.handle, nil)
}

func (s trophies) record() string {
	text, _ := os.ReadFile(filepath.Join(s.title().DataDir, "trophies/10000000/00.json"))
	return strings.Join(strings.Fields(string(text)), "")
}

func TestTrophyDescriptions(t *testing.T) {
	s := openTrophies(t, trophySet, "")
	c, details, data := s.caller, s.Alloc(2*1312), s.Alloc(64)
	c.ok("GetGameInfo", s.context, s.handle, details, data)
	c.holds(details, []uint32{2, 4, 1, 1, 1, 1}, field("Jeu", 128), poison(1))
	c.holds(data, 24, poison(1))
	c.ok("GetGroupInfo", s.context, s.handle, 1, details, data)
	c.holds(details, []uint32{1, 1, 0, 0, 1, 0}, field("Suite", 128), poison(1))
	c.holds(data, int32(1), 28, poison(1))
	gives[uint32](c, 2, "GetGroupInfoArray", s.context, s.handle, 0, 9, details, nil)
	c.holds(details, []int32{-1, 3, 1, 1, 0, 1}, field("Jeu", 128), int32(1))

	gives[uint32](c, 2, "GetTrophyInfoArray", s.context, s.handle, 1, 2, details, data)
	c.holds(details, []int32{1, 2, -1}, true, 1299,
		[]int32{2, 4, -1}, false, true, 2, []uint64{1, 5}, field("Pas", 128), field("Cinq pas", 1024), field("Bottes", 128))
	c.holds(data, int32(1), 28, []uint64{2, 1, 0, 0})
	gives[uint32](c, 0, "GetTrophyInfoArray", s.context, s.handle, 9, 2, details, data)

	size, icon := in[uint64](c, 0), c.Alloc(7)
	c.is(0x80553904, "GetTrophyIcon", s.context, s.handle, 2, icon, size)
	c.ok("GetTrophyIcon", s.context, s.handle, 2, nil, size)
	c.ok("GetTrophyIcon", s.context, s.handle, 2, icon, size)
	c.holds(icon, "picture")
	c.is(0x80553911, "GetTrophyIcon", s.context, s.handle, 1, icon, size)

	c.is(0x8055390a, "GetTrophyInfo", s.context, s.handle, 4, details, data)
	c.is(0x8055390b, "GetGroupInfo", s.context, s.handle, 4, details, data)
	c.is(0x80553904, "GetGameInfo", s.context, s.handle, mt.Unmapped, nil)
	c.is(0x80553920, "GetGameInfo", get[int32](c, "CreateContext", out, user+1, 0, 0), s.handle, details, data)
	for _, library := range []caller{c, s.uds} {
		context, handle := session(library, user+2)
		library.ok("AbortHandle", handle)
		library.ok("DestroyHandle", handle)
		library.ok("DestroyContext", context)
		if library.call("AbortHandle", handle).Int32() >= 0 || library.call("DestroyContext", context).Int32() >= 0 {
			t.Errorf("%s kept what was destroyed", library.prefix)
		}
	}
}

func TestEventsUnlockTrophies(t *testing.T) {
	s := openTrophies(t, trophySet, "")
	for _, refused := range []int32{0, 2, 9} {
		s.send("_UnlockTrophy", "_trophy_id", refused)
	}
	s.earned(0, 0, 0, 0, 0, 0)
	s.send("_UnlockTrophy", "_trophy_id", 1)
	s.earned(1, 0, 1, 0, 0, 66)
	equal(t, "the record", s.record(), `{"format":1,"unlocked":{"1":"2000-01-01T00:00:00Z"},"stats":{}}`)

	s.send("walk", "steps", 3)
	s.send("walk", "steps", 2)
	gives(s.caller, [4]uint64{2, 1, 3, 0}, "GetTrophyInfo", s.context, s.handle, 2, nil)
	s.logged(`statistic 42 is not kept`)
	s.send("walk", "steps", 6)
	gives(s.caller, [4]uint64{1<<32 | 2, 1, 5, y2k}, "GetTrophyInfo", s.context, s.handle, 2, nil)
	s.earned(3, 1, 1, 0, 1, 77)

	s.send("win", "level", 7)
	s.send("win", "level", 8)
	s.earned(3, 1, 1, 0, 1, 77)
	other, _ := session(s.caller, user+1)
	gives(s.caller, [6]uint32{}, "GetGameInfo", other, s.handle, nil)
	s.End()
	if record := s.record(); !strings.HasSuffix(record, `"stats":{"40":6,"41":1}}`) {
		t.Errorf("the end of the run left %s", record)
	}
}

func TestTrophiesOfOtherRunsAreKept(t *testing.T) {
	s := openTrophies(t, trophySet, `{"format": 1, "unlocked": {"1": "1999-01-01T00:00:00Z"}, "stats": {"41": 1}}`)
	s.earned(1, 0, 1, 0, 0, 66)
	writeFile(t, s.title().DataDir, "trophies/10000000/00.json", []byte(`{"format": 1, "unlocked": {"2": "1999-02-02T00:00:00Z"}}`))
	s.send("win", "level", 7)
	equal(t, "the record", s.record(),
		`{"format":1,"unlocked":{"1":"1999-01-01T00:00:00Z","2":"1999-02-02T00:00:00Z","3":"2000-01-01T00:00:00Z"},"stats":{"41":2}}`)
}

func TestUnreadableTrophyRecordsAreLeftAlone(t *testing.T) {
	for record, why := range map[string]string{`{"format":2}`: "has format 2", `{"form`: "unexpected end"} {
		t.Run(why, func(t *testing.T) {
			s := openTrophies(t, trophySet, record)
			s.send("_UnlockTrophy", "_trophy_id", 1)
			s.earned(1, 0, 1, 0, 0, 66)
			s.logged(why)
			equal(t, "the record", s.record(), record)
		})
	}
}

func TestBrokenTrophySets(t *testing.T) {
	for why, set := range map[string][]byte{
		"outside the file":  trophySet[:200],
		"not a UCP archive": make([]byte, 64),
		"bad grade":         ucp("tropconf.json", `{"trophies": [{"id": 1, "grade": "X"}]}`),
	} {
		t.Run(why, func(t *testing.T) {
			s := openTrophies(t, set, "")
			s.is(0x8055391e, "GetGameInfo", s.context, s.handle, nil, s.Alloc(24))
			s.logged(why)
			s.send("_UnlockTrophy", "_trophy_id", 12)
			equal(t, "the record", s.record(), `{"format":1,"unlocked":{"12":"2000-01-01T00:00:00Z"},"stats":{}}`)
		})
	}
}

func TestEventProperties(t *testing.T) {
	s := openTrophies(t, trophySet, "")
	c := s.uds
	object, array := get[uint64](c, "CreateEventPropertyObject"), get[uint64](c, "CreateEventPropertyArray")
	for _, v := range []struct {
		kind  string
		value any
	}{{"String", "s"}, {"Int32", -1}, {"UInt32", -1}, {"Int64", -2}, {"UInt64", 1 << 40}, {"Float32", float32(0.5)}, {"Float64", 0.25}, {"Bool", true}} {
		c.ok("EventPropertyObjectSet"+v.kind, object, "last", v.value)
		c.ok("EventPropertyArraySet"+v.kind, array, v.value)
	}
	c.ok("EventPropertyArraySetString", get[uint64](c, "EventPropertyArraySetArray", array, nil), "inner")
	c.ok("EventPropertyArraySetObject", array, object, nil)
	c.ok("EventPropertyObjectSetArray", object, "list", array, nil)
	child := get[uint64](c, "EventPropertyObjectSetObject", object, "child", nil)
	c.ok("EventPropertyObjectSetInt32", child, "n", 1)
	event := get[uint64](c, "CreateEvent", "e", object, out, nil)
	c.ok("DestroyEventPropertyArray", array)
	c.ok("DestroyEventPropertyObject", object)
	c.is(0x80553102, "EventPropertyObjectSetInt32", child, "n", 1)
	c.ok("PostEvent", s.feed, s.post, event, 0)
	c.logged(strings.ReplaceAll(`["last":"true" "list":["s" "-1" "4294967295" "-2" "1099511627776" "0.5" "0.25" "true" ["inner"] ["last":"true"]] "child":["n":"1"]]`, `"`, `\"`))
	c.ok("Terminate")
	c.is(0x80553102, "DestroyEvent", event)
}
