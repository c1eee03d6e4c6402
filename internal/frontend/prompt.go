package frontend

import (
	"sync"

	"github.com/caliban-hle/caliban/framework"
)

// prompter implements framework.Prompter as a line editor in the window's title bar.
type prompter struct {
	display *display

	mu      sync.Mutex
	current *prompt
}

type prompt struct {
	label  string
	text   []rune
	limit  int
	answer chan framework.PromptAnswer
}

func (p *prompter) Prompt(label, text string, limit int) (<-chan framework.PromptAnswer, func()) {
	asked := &prompt{label: label, text: []rune(text), limit: limit, answer: make(chan framework.PromptAnswer, 1)}
	if p.display.window.Load() == nil {
		asked.answer <- framework.PromptAnswer{Text: text, Accepted: true}
		return asked.answer, func() {}
	}
	p.display.frontend.options.Log.Info().Msg("the title asks for text: type it in the window, then press Enter or Escape")
	p.mu.Lock()
	if p.current != nil {
		p.finish(false)
	}
	p.current = asked
	p.mu.Unlock()
	p.display.updateTitle()
	return asked.answer, func() {
		p.edit(func(current *prompt) {
			if current == asked {
				p.finish(false)
			}
		})
	}
}

func (p *prompter) finish(accepted bool) {
	p.current.answer <- framework.PromptAnswer{Text: string(p.current.text), Accepted: accepted}
	p.current = nil
}

// edit applies f to the open prompt, and reports whether there was one.
func (p *prompter) edit(f func(*prompt)) bool {
	p.mu.Lock()
	current := p.current
	if current != nil {
		f(current)
	}
	p.mu.Unlock()
	if current != nil {
		p.display.updateTitle()
	}
	return current != nil
}

// key reports whether a prompt took the key press.
func (p *prompter) key(usage uint8) bool {
	return p.edit(func(current *prompt) {
		switch usage {
		case keyEnter, keyPadEnter, keyEscape:
			p.finish(usage != keyEscape)
		case keyBackspace:
			current.text = current.text[:max(0, len(current.text)-1)]
		}
	})
}

func (p *prompter) insert(typed string) {
	p.edit(func(current *prompt) {
		current.text = append(current.text, []rune(typed)...)
		current.text = current.text[:min(len(current.text), current.limit)]
	})
}

// line returns the open prompt as the title bar shows it.
func (p *prompter) line() (string, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return "", false
	}
	label := p.current.label
	if label == "" {
		label = "Enter text"
	}
	return label + ": " + string(p.current.text) + "_", true
}
