package moduletest

import "github.com/caliban-hle/caliban/framework"

// Input is a framework.Input that a test sets and inspects between calls.
type Input struct {
	Pads     [framework.MaxPlayers]framework.PadState
	Keys     framework.KeyboardState
	Feedback [framework.MaxPlayers]framework.PadFeedback
}

// NewInput returns an Input with the first controller at rest, and the option that offers it.
func NewInput() (*Input, Option) {
	in := &Input{Pads: [framework.MaxPlayers]framework.PadState{framework.RestingPad()}}
	return in, With[framework.Input](in)
}

// Pad returns the player's entry in Pads.
func (in *Input) Pad(p framework.Player) framework.PadState { return in.Pads[p] }

// Keyboard returns Keys.
func (in *Input) Keyboard() framework.KeyboardState { return in.Keys }

// SetFeedback sets the player's entry in Feedback.
func (in *Input) SetFeedback(p framework.Player, f framework.PadFeedback) { in.Feedback[p] = f }
