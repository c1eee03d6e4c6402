package runner

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"strings"
	"unicode"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework/profile"
)

// logs hands out loggers that write to standard error.
type logs struct {
	profile *profile.Profile
	own     zerolog.Logger
}

func init() {
	zerolog.SetGlobalLevel(zerolog.TraceLevel) // each logger has a level of its own
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
}

func newLogs(p *profile.Profile) logs {
	log := zerolog.New(os.Stderr)
	if p.Log.Format != "json" {
		log = zerolog.New(console())
	}
	return logs{p, log.With().Timestamp().Logger().Level(level(p.Log.Level))}
}

func console() zerolog.ConsoleWriter {
	return zerolog.ConsoleWriter{
		Out: os.Stderr, NoColor: !isatty.IsTerminal(os.Stderr.Fd()), TimeFormat: "15:04:05.000",
		// The caller is the title's, so it is an ordinary field, and quoted like one.
		PartsOrder: []string{zerolog.TimestampFieldName, zerolog.LevelFieldName, zerolog.MessageFieldName},
		FormatPrepare: func(event map[string]any) error {
			message, _ := event[zerolog.MessageFieldName].(string)
			if _, ok := event[zerolog.LevelFieldName]; !ok { // a call that --trace selected
				message = fmt.Sprintf("[%v] %s = %v", event["thread"], message, event["result"])
				event[zerolog.LevelFieldName] = zerolog.LevelTraceValue
				maps.DeleteFunc(event, func(key string, _ any) bool { return key == "module" || key == "thread" || key == "result" })
			}
			if caller, ok := event[zerolog.CallerFieldName]; ok {
				event["from"] = caller
			}
			event[zerolog.MessageFieldName] = Printable(message)
			return nil
		},
	}
}

func level(name string) zerolog.Level {
	if name == "off" {
		return zerolog.NoLevel // unlike Disabled, it lets --trace through
	}
	parsed, _ := zerolog.ParseLevel(name) // the profile has checked it
	return parsed
}

// of returns a library's logger.
func (l logs) of(library string) zerolog.Logger {
	name := cmp.Or(l.profile.Module(library).LogLevel, l.profile.Log.Level)
	return l.own.With().Str("module", library).Logger().Level(level(name))
}

// explain prints why a run ended, at any log level: as text, or as one event that holds the text.
func (l logs) explain(reason string, details []string) {
	if l.profile.Log.Format == "json" {
		l.own.Log().Str(zerolog.LevelFieldName, zerolog.LevelErrorValue).Strs("details", details).Msg(reason)
		return
	}
	fmt.Fprintln(os.Stderr, "caliban:", Printable(reason))
	for _, line := range details {
		fmt.Fprintln(os.Stderr, Printable(line))
	}
}

// Printable makes text from a title safe for a terminal, and keeps it on one line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsGraphic(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ReplacementChar
	}, text)
}
