package trophy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

type (
	serviceLabel uint32
	trophyID     int32
	groupID      int32
	statID       int32
	grade        int32
)

const (
	platinum grade = iota + 1
	gold
	silver
	bronze

	gradeLetters = "PGSB"

	// baseGroup is a PS4's number for the trophies that name no group.
	baseGroup groupID = -1
)

// points are what each grade adds to the percentage.
var points = map[grade]uint32{gold: 6, silver: 2, bronze: 1}

type trophy struct {
	id, platinum trophyID
	grade        grade
	group        groupID
	definition
	texts
}

type definition struct {
	ID, GroupID, PlatinumTrophyID scalar
	Grade                         string
	Hidden, HasReward             bool
	UnlockCondition               condition
}

type condition struct {
	UDSStatID, TargetValue scalar
	Comparator             string
	Progressive            bool
}

func (c condition) stat() statID { return statID(c.UDSStatID.id()) }

func (c condition) metBy(value uint64) bool {
	target, hasTarget := c.TargetValue.number()
	return hasTarget && map[string]bool{"ge": value >= target, "gt": value > target, "le": value <= target, "lt": value < target}[c.Comparator]
}

type texts struct{ Name, Detail, Reward string }

type group struct {
	id   groupID
	name string
}

// A set is what a title defines under one service label. Its trophies and groups are in the order of their ids.
type set struct {
	name     string
	trophies []trophy
	groups   []group
}

func (s *set) find(id trophyID) int {
	return slices.IndexFunc(s.trophies, func(t trophy) bool { return t.id == id })
}

func (s *set) findGroup(id groupID) int {
	return slices.IndexFunc(s.groups, func(g group) bool { return g.id == id })
}

func setPath(label serviceLabel) string {
	return fmt.Sprintf("/app0/sce_sys/trophy2/trophy%02d.ucp", label)
}

type numberedTexts struct {
	ID scalar
	texts
}

func textsOf(all []numberedTexts, id int32) texts {
	for _, t := range all {
		if t.ID.id() == id {
			return t.texts
		}
	}
	return texts{}
}

func readSet(a archive) (set, error) {
	var conf struct {
		DefaultLanguage string
		Trophies        []definition
	}
	var meta struct {
		Metadata struct {
			TitleMetadata                 texts
			GroupMetadata, TrophyMetadata []numberedTexts
		}
	}
	if err := a.json("tropconf.json", &conf); err != nil {
		return set{}, err
	}
	if err := a.json("tropmeta_"+conf.DefaultLanguage+".json", &meta); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return set{}, err
	}
	s := set{name: meta.Metadata.TitleMetadata.Name}
	for _, d := range conf.Trophies {
		t := trophy{
			id: trophyID(d.ID.id()), platinum: trophyID(d.PlatinumTrophyID.id()), group: groupID(d.GroupID.id()),
			grade:      grade(strings.Index(gradeLetters, d.Grade) + 1),
			definition: d, texts: textsOf(meta.Metadata.TrophyMetadata, d.ID.id()),
		}
		if t.id < 0 || len(d.Grade) != 1 || t.grade < platinum || s.find(t.id) >= 0 {
			return set{}, fmt.Errorf("trophy %.20q has a bad or repeated id, or a bad grade", d.ID)
		}
		s.trophies = append(s.trophies, t)
		if s.findGroup(t.group) < 0 {
			name := textsOf(meta.Metadata.GroupMetadata, int32(t.group)).Name
			if t.group == baseGroup {
				name = s.name
			}
			s.groups = append(s.groups, group{t.group, name})
		}
	}
	slices.SortFunc(s.trophies, func(a, b trophy) int { return cmp.Compare(a.id, b.id) })
	slices.SortFunc(s.groups, func(a, b group) int { return cmp.Compare(a.id, b.id) })
	return s, nil
}

// rules say how events feed the statistics on which trophies depend.
type rules struct {
	StatDefinitionArray      []statDefinition
	StatsExtractionRuleArray []rule
}

type statDefinition struct {
	StatID      scalar
	Aggregation string
}

type rule struct {
	Condition struct {
		EventName string
		Property  *struct {
			Path, Comparator string
			Value            scalar
		}
	}
	Action struct {
		Input  string
		Output struct{ StatID scalar }
	}
}

func rulesPath(label serviceLabel) string { return fmt.Sprintf("/app0/sce_sys/uds/uds%02d.ucp", label) }

func (r *rules) read(a archive) error {
	return errors.Join(a.json("stats_definition.json", r), a.json("stats_extraction.json", r))
}

func (r *rules) aggregation(id statID) string {
	for _, d := range r.StatDefinitionArray {
		if statID(d.StatID.id()) == id {
			return d.Aggregation
		}
	}
	return ""
}
