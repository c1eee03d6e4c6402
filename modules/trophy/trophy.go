// Package trophy is libSceNpTrophy2, which lists a title's trophies, and libSceNpUniversalDataSystem, whose events
// unlock them. What each user has earned is kept in the title's data folder.
package trophy

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	oneLanguage := fw.Partial("texts are in the set's default language")
	groups := fw.Partial("texts are in the set's default language; the base group is -1, as on a PS4")
	fw.Register("libSceNpTrophy2", construct, append(sessionRows("sceNpTrophy2", func(m *module) *sessions { return &m.sessions }),
		fw.Func4("sceNpTrophy2GetGameInfo", (*module).gameInfo, oneLanguage),
		fw.Func5("sceNpTrophy2GetGroupInfo", (*module).groupInfo, groups),
		fw.Func7("sceNpTrophy2GetGroupInfoArray", (*module).groupInfos, groups),
		fw.Func5("sceNpTrophy2GetTrophyInfo", (*module).trophyInfo, oneLanguage),
		fw.Func7("sceNpTrophy2GetTrophyInfoArray", (*module).trophyInfos, oneLanguage),
		fw.Func5("sceNpTrophy2GetTrophyIcon", (*module).trophyIcon, fw.Full),
		fw.Stub[*module]("sceNpTrophy2RegisterUnlockCallback", 0, "the callback is never called: no other emulator shows its arguments"),
		fw.Stub[*module]("sceNpTrophy2UnregisterUnlockCallback", 0, "no callback is ever kept"),
		fw.Provides(func(m *module) eventSink { return m }),
	)...)
}

// The codes and layouts are KytyPS5's.
const (
	errInvalidArgument status = 0x80553904
	errInvalidContext  status = 0x80553909
	errInvalidTrophy   status = 0x8055390a
	errInvalidGroup    status = 0x8055390b
	errNoIcon          status = 0x80553911
	errNoSet           status = 0x8055391e
	errNotRegistered   status = 0x80553920
)

// counts holds the total, then one count for each grade.
type counts [1 + bronze]uint32

type gameDetails struct {
	Groups uint32
	Counts counts
	Name   [128]byte
}

type gameData struct {
	Unlocked counts
	Percent  uint32
}

type groupDetails struct {
	ID     groupID
	Counts counts
	Name   [128]byte
}

type groupData struct {
	ID groupID
	gameData
	_ uint32
}

type progress struct {
	Counted uint32 // 1 if there is a value
	_       uint32
	Value   uint64
}

type trophyDetails struct {
	ID                trophyID
	Grade             grade
	Group             groupID
	Hidden, HasReward bool
	_                 [2]byte
	Target            progress
	Name              [128]byte
	Detail            [1024]byte
	Reward            [128]byte
}

type trophyData struct {
	ID       trophyID
	Unlocked bool
	_        [3]byte
	Progress progress
	Tick     int64
}

type module struct {
	sessions
	host     fw.Host
	files    fw.Files
	clock    fw.Clock
	dir      string
	cabinets map[owner]*cabinet
}

func construct(h fw.Host) (*module, error) {
	files, filesErr := fw.Need[fw.Files](h)
	clock, clockErr := fw.Need[fw.Clock](h)
	title, titleErr := fw.Need[fw.Title](h)
	m := &module{host: h, files: files, clock: clock, dir: filepath.Join(title.DataDir, "trophies"), cabinets: map[owner]*cabinet{}}
	m.codes = sessionCodes{errInvalidArgument, errInvalidContext, errNotRegistered}
	return m, errors.Join(filesErr, clockErr, titleErr)
}

// Close saves the statistics that have changed of late.
func (m *module) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.cabinets {
		m.flush(c)
	}
	return nil
}

// query runs f under the lock on a context's cabinet.
func (m *module) query(id contextID, h handleID, f func(*cabinet) status) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	o, s := m.ownerOf(id, h)
	if s != 0 {
		return s
	}
	if c := m.cabinetOf(o); len(c.trophies) > 0 {
		return f(c)
	}
	return errNoSet
}

// outputs are the two halves of an answer, of which a title may want only one.
type outputs[Details, Data any] struct {
	details fw.Ptr[Details]
	data    fw.Ptr[Data]
}

func (o outputs[Details, Data]) store(t *fw.Thread, place int, details Details, data Data) status {
	s := kit.Unless(o.details != 0 || o.data != 0, errInvalidArgument)
	if o.details != 0 {
		s = kit.Store(t, o.details.Index(place), details, errInvalidArgument)
	}
	if o.data != 0 {
		s = cmp.Or(s, kit.Store(t, o.data.Index(place), data, errInvalidArgument))
	}
	return s
}

// storeOne describes the ith item, or gives a code if i is negative.
func (o outputs[Details, Data]) storeOne(t *fw.Thread, i int, missing status, describe func(int) (Details, Data)) status {
	if i < 0 {
		return missing
	}
	details, data := describe(i)
	return o.store(t, 0, details, data)
}

// storeRange describes up to limit of the total items, and stores how many.
func (o outputs[Details, Data]) storeRange(t *fw.Thread, first, limit uint32, total int, count fw.Ptr[uint32], describe func(int) (Details, Data)) status {
	n := min(int(limit), max(0, total-int(first)))
	s := kit.Store(t, count, uint32(n), errInvalidArgument)
	for i := 0; i < n && s == 0; i++ {
		details, data := describe(int(first) + i)
		s = o.store(t, i, details, data)
	}
	return s
}

func (c *cabinet) tally(include func(trophy) bool) (all counts, data gameData) {
	var possible, earned uint32
	for _, t := range c.trophies {
		if !include(t) {
			continue
		}
		all[0]++
		all[t.grade]++
		possible += points[t.grade]
		if c.has(t.id) {
			data.Unlocked[0]++
			data.Unlocked[t.grade]++
			earned += points[t.grade]
		}
	}
	data.Percent = 100 * earned / max(possible, 1)
	return all, data
}

func (c *cabinet) describeGroup(i int) (groupDetails, groupData) {
	g := c.groups[i]
	all, data := c.tally(func(t trophy) bool { return t.group == g.id })
	details := groupDetails{ID: g.id, Counts: all}
	kit.SetText(details.Name[:], g.name)
	return details, groupData{ID: g.id, gameData: data}
}

func (c *cabinet) describeTrophy(i int) (trophyDetails, trophyData) {
	t := c.trophies[i]
	details := trophyDetails{ID: t.id, Grade: t.grade, Group: t.group, Hidden: t.Hidden, HasReward: t.HasReward}
	kit.SetText(details.Name[:], t.Name)
	kit.SetText(details.Detail[:], t.Detail)
	kit.SetText(details.Reward[:], t.Reward)
	data := trophyData{ID: t.id, Unlocked: c.has(t.id)}
	if data.Unlocked {
		data.Tick = kit.Tick(c.Unlocked[t.id])
	}
	if target, _ := t.UnlockCondition.TargetValue.number(); t.UnlockCondition.Progressive {
		details.Target = progress{Counted: 1, Value: target}
		if data.Progress = details.Target; !data.Unlocked {
			data.Progress.Value = min(target, c.Stats[t.UnlockCondition.stat()])
		}
	}
	return details, data
}

func (m *module) gameInfo(t *fw.Thread, id contextID, h handleID, detailsOut fw.Ptr[gameDetails], dataOut fw.Ptr[gameData]) status {
	return m.query(id, h, func(c *cabinet) status {
		all, data := c.tally(func(trophy) bool { return true })
		details := gameDetails{Groups: uint32(len(c.groups)), Counts: all}
		kit.SetText(details.Name[:], c.name)
		return outputs[gameDetails, gameData]{detailsOut, dataOut}.store(t, 0, details, data)
	})
}

func (m *module) groupInfo(t *fw.Thread, id contextID, h handleID, g groupID, details fw.Ptr[groupDetails], data fw.Ptr[groupData]) status {
	return m.query(id, h, func(c *cabinet) status {
		return outputs[groupDetails, groupData]{details, data}.storeOne(t, c.findGroup(g), errInvalidGroup, c.describeGroup)
	})
}

func (m *module) groupInfos(t *fw.Thread, id contextID, h handleID, first, limit uint32, details fw.Ptr[groupDetails], data fw.Ptr[groupData], count fw.Ptr[uint32]) status {
	return m.query(id, h, func(c *cabinet) status {
		return outputs[groupDetails, groupData]{details, data}.storeRange(t, first, limit, len(c.groups), count, c.describeGroup)
	})
}

func (m *module) trophyInfo(t *fw.Thread, id contextID, h handleID, which trophyID, details fw.Ptr[trophyDetails], data fw.Ptr[trophyData]) status {
	return m.query(id, h, func(c *cabinet) status {
		return outputs[trophyDetails, trophyData]{details, data}.storeOne(t, c.find(which), errInvalidTrophy, c.describeTrophy)
	})
}

func (m *module) trophyInfos(t *fw.Thread, id contextID, h handleID, first, limit uint32, details fw.Ptr[trophyDetails], data fw.Ptr[trophyData], count fw.Ptr[uint32]) status {
	return m.query(id, h, func(c *cabinet) status {
		return outputs[trophyDetails, trophyData]{details, data}.storeRange(t, first, limit, len(c.trophies), count, c.describeTrophy)
	})
}

// trophyIcon gives only the size if there is no buffer.
func (m *module) trophyIcon(t *fw.Thread, id contextID, h handleID, which trophyID, out fw.Ptr[byte], size fw.Ptr[uint64]) status {
	return m.query(id, h, func(c *cabinet) status {
		var icon []byte
		err := withArchive(m.files, setPath(m.contexts.Get(id).label), func(a archive) (err error) {
			icon, err = a.file(fmt.Sprintf("trop%04d.png", which))
			return err
		})
		room, readable := size.Load(t)
		s := cmp.Or(kit.Unless(c.find(which) >= 0, errInvalidTrophy), kit.Unless(err == nil, errNoIcon),
			kit.Unless(readable && (out == 0 || room >= uint64(len(icon))), errInvalidArgument))
		if s == 0 && out != 0 {
			s = kit.StoreAll(t, out, icon, errInvalidArgument)
		}
		if s != 0 {
			return s
		}
		return kit.Store(t, size, uint64(len(icon)), errInvalidArgument)
	})
}
