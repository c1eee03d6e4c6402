package systemservice

import (
	"strings"
	"testing"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

type twoHoursEast struct{}

func (twoHoursEast) Now() time.Time        { return time.Now().In(time.FixedZone("", 2*60*60)) }
func (twoHoursEast) Uptime() time.Duration { return 0 }

func TestParameters(t *testing.T) {
	m := mt.New(t, library, mt.With[fw.Clock](twoHoursEast{}), mt.Options(func(o *options) { o.Language = "pt-BR" }))
	for id, want := range map[int]string{1: "\x11", 2: "", 3: "\x01", 4: "\x78", 5: "", 7: "", 1000: "\x01"} {
		m.Writes(4, want, "sceSystemServiceParamGetInt", id)
	}
	m.Returns(0x80a10003, "sceSystemServiceParamGetInt", 1, nil)
	name := m.Alloc(65)
	m.Returns(0x80a10003, "sceSystemServiceParamGetString", 6, name, 3)
	if m.Returns(0, "sceSystemServiceParamGetString", 6, name, 65); m.Text(name) != "Caliban" {
		t.Errorf("the system's name is %q", m.Text(name))
	}
}

func TestStatus(t *testing.T) {
	m := mt.New(t, library)
	m.Writes(136, "", "sceSystemServiceGetStatus")
	m.Returns(0x80a10004, "sceSystemServiceReceiveEvent", m.Alloc(8196))
	m.Writes(132, "\x00\x00\x80\x3f", "sceSystemServiceGetDisplaySafeAreaInfo")
	m.Writes(12, "\x00\x00\xa0\x42\x00\x00\x7a\x44", "sceSystemServiceGetHdrToneMapLuminance")
	m.Writes(1, "", "sceSystemServiceGetNoticeScreenSkipFlag")
	for _, name := range []string{"HideSplashScreen", "PowerTick", "DisableNoticeScreenSkipFlagAutoSet", "SetNoticeScreenSkipFlag"} {
		m.Returns(0, "sceSystemService"+name)
	}
	m.Writes(1, "\x01", "sceSystemServiceGetNoticeScreenSkipFlag")

	m.Returns(0x80a10002, "sceSystemServiceLaunchWebBrowser", "page\x1b[2J", nil)
	if !strings.Contains(m.Log(), `page\\x1b[2J`) {
		t.Errorf("the address is not quoted in %s", m.Log())
	}
	if outcome := m.Ends("sceSystemServiceReportAbnormalTermination", nil); outcome.Status != 126 {
		t.Errorf("ended with %+v", outcome)
	}
}
