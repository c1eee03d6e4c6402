package trophy

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
)

// An owner is one user's share of one set.
type owner struct {
	user  fw.UserID
	label serviceLabel
}

// A cabinet holds an owner's trophies. The module's lock guards it.
type cabinet struct {
	set
	record
	rules   rules
	path    string
	unsaved bool
	savedAt time.Time
	warned  map[statID]bool
}

// A statistic may change every frame, so it is saved this seldom. An unlock is saved at once.
const statSavePeriod = 10 * time.Second

func (m *module) cabinetOf(o owner) *cabinet {
	if c := m.cabinets[o]; c != nil {
		return c
	}
	c := &cabinet{record: emptyRecord(), warned: map[statID]bool{}}
	c.path = filepath.Join(m.dir, fmt.Sprintf("%08x", int32(o.user)), fmt.Sprintf("%02d.json", o.label))
	m.cabinets[o] = c
	log := m.host.Log()
	if err := withArchive(m.files, setPath(o.label), func(a archive) (err error) { c.set, err = readSet(a); return err }); err != nil {
		log.Warn().Err(err).Msg("the title's trophies cannot be listed; those that it unlocks by number are still kept")
	}
	if err := withArchive(m.files, rulesPath(o.label), c.rules.read); err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn().Err(err).Msg("trophies that depend on statistics may not unlock")
	}
	if err := c.merge(c.path); err != nil {
		log.Error().Err(err).Msg("earlier trophies cannot be read; the file is left as it is, and new ones last only for this run")
	}
	return c
}

// post applies an event to an owner's statistics and trophies.
func (m *module) post(o owner, name string, properties *node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.cabinetOf(o)
	now, before := m.clock.Now(), len(c.Unlocked)
	if name == "_UnlockTrophy" {
		m.unlockByNumber(c, trophyID(properties.at("$._trophy_id").id()))
	} else {
		for _, r := range c.rules.StatsExtractionRuleArray {
			if r.Condition.EventName == name {
				m.apply(c, r, properties)
			}
		}
	}
	if len(c.Unlocked) > before || c.unsaved && now.Sub(c.savedAt) >= statSavePeriod {
		c.savedAt = now
		m.flush(c)
	}
}

// flush only logs a failure, since the title can do nothing about it. The next flush tries again.
func (m *module) flush(c *cabinet) {
	if !c.unsaved {
		return
	}
	err := c.save(c.path)
	if c.unsaved = err != nil; c.unsaved {
		m.host.Log().Error().Err(err).Msg("cannot save trophies")
	}
}

func (m *module) unlockByNumber(c *cabinet, id trophyID) {
	switch i := c.find(id); {
	case id >= 0 && len(c.trophies) == 0:
		m.unlock(c, trophy{id: id, platinum: -1})
	case i >= 0 && c.trophies[i].grade != platinum && !c.trophies[i].UnlockCondition.Progressive:
		m.unlock(c, c.trophies[i])
	default:
		m.host.Log().Warn().Msgf("the title has no trophy %d that can be unlocked by number", id)
	}
}

// unlock also awards a platinum once every trophy that names it is unlocked.
func (m *module) unlock(c *cabinet, t trophy) {
	if c.has(t.id) {
		return
	}
	c.Unlocked[t.id], c.unsaved = m.clock.Now().UTC(), true
	m.host.Log().Info().Msgf("trophy %d unlocked: %.128q", t.id, t.Name)
	lacking := func(other trophy) bool {
		return other.platinum == t.platinum && other.id != t.platinum && !c.has(other.id)
	}
	if i := c.find(t.platinum); i >= 0 && !slices.ContainsFunc(c.trophies, lacking) {
		m.unlock(c, c.trophies[i])
	}
}

func (m *module) apply(c *cabinet, r rule, properties *node) {
	stat := statID(r.Action.Output.StatID.id())
	if stat < 0 {
		return
	}
	cannot := func(what, which string) {
		if !c.warned[stat] {
			c.warned[stat] = true
			m.host.Log().Warn().Msgf("statistic %d is not kept: its %s %.80q is not supported", stat, what, which)
		}
	}
	if filter := r.Condition.Property; filter != nil && filter.Comparator != "==" {
		cannot("filter", filter.Comparator)
		return
	} else if filter != nil && !properties.at(filter.Path).equals(filter.Value) {
		return
	}
	old, known := c.Stats[stat]
	value, isNumber := properties.at(r.Action.Input).number()
	switch aggregation := c.rules.aggregation(stat); {
	case aggregation == "count":
		value = old + 1
	case !isNumber:
		cannot("input", r.Action.Input)
		return
	case aggregation == "max":
		value = max(old, value)
	case aggregation != "latest":
		cannot("aggregation", aggregation)
		return
	}
	c.Stats[stat], c.unsaved = value, c.unsaved || !known || value != old
	for _, t := range c.trophies {
		if t.UnlockCondition.stat() == stat && t.UnlockCondition.metBy(value) {
			m.unlock(c, t)
		}
	}
}
