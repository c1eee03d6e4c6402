package pad

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
)

func (p *pads) setTriggerEffect(t *framework.Thread, h handle, in framework.Ptr[triggerEffects]) status {
	return accept(p, t, h, in, func(port *port, param triggerEffects) status {
		changed := port.feedback.Triggers
		for i, effect := range param.Effects {
			if param.Mask>>i&1 == 0 {
				continue
			}
			if effect.Mode > triggerVibrationByPosition {
				return errInvalidArg
			}
			changed[i] = effect.feel()
		}
		port.feedback.Triggers = changed
		return p.sendFeedback(port)
	})
}

// feel spells each mode out as a strength for each position.
func (e *triggerEffect) feel() (feel framework.TriggerEffect) {
	const strongest = 8
	data := func(i int) int { return int(e.Data[i]) }
	for at := range feel.Strengths {
		strength := 0
		switch start, end := data(0), data(1); {
		case e.Mode == triggerFeedbackByPosition:
			strength = data(at)
		case e.Mode == triggerVibrationByPosition && data(0) > 0:
			strength, feel.Frequency = data(1+at), e.Data[0]
		case at < start:
		case e.Mode == triggerFeedback:
			strength = data(1)
		case e.Mode == triggerVibration && data(2) > 0:
			strength, feel.Frequency = data(1), e.Data[2]
		case e.Mode == triggerWeapon && at <= end:
			strength, feel.Weapon = data(2), true
		case e.Mode == triggerSlope && at < end:
			strength = (data(2)*(end-at) + data(3)*(at-start) + (end-start)/2) / (end - start)
		case e.Mode == triggerSlope:
			strength = data(3)
		}
		feel.Strengths[at] = uint8(min(strength, strongest))
	}
	return feel
}

// getTriggerEffectState matters with any controller: some titles fire when it says so.
func (p *pads) getTriggerEffectState(t *framework.Thread, h handle, out framework.Ptr[[2]triggerState]) status {
	return answer(p, t, h, out, func(port *port) [2]triggerState {
		axes, feel := p.state(port).Axes, port.feedback.Triggers
		return [2]triggerState{stateOf(feel[0], axes[framework.LeftTrigger]), stateOf(feel[1], axes[framework.RightTrigger])}
	})
}

func stateOf(feel framework.TriggerEffect, travel uint8) triggerState {
	at := int(travel) * len(feel.Strengths) / 256
	active := travel > 0 && feel.Strengths[at] > 0
	ahead := slices.ContainsFunc(feel.Strengths[at+1:], func(strength uint8) bool { return strength > 0 })
	switch {
	case slices.Max(feel.Strengths[:]) == 0:
		return stateOff
	case feel.Weapon && !ahead:
		return weaponFired
	case feel.Weapon && active:
		return weaponPulling
	case feel.Weapon:
		return weaponStandby
	case feel.Frequency > 0 && active:
		return vibrationActive
	case feel.Frequency > 0:
		return vibrationStandby
	case active:
		return feedbackActive
	}
	return feedbackStandby
}
