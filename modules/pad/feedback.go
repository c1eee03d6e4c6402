package pad

import "github.com/caliban-hle/caliban/framework"

// playerColours are the light bars' defaults: blue, red, green and pink.
var playerColours = [framework.MaxPlayers][3]uint8{{0, 0, 64}, {64, 0, 0}, {0, 64, 0}, {32, 0, 32}}

func (p *pads) sendFeedback(port *port) status {
	if port.kind == standardPort {
		p.input.SetFeedback(port.player, port.feedback)
	}
	return ok
}

func (p *pads) setVibration(t *framework.Thread, h handle, in framework.Ptr[vibration]) status {
	return accept(p, t, h, in, func(port *port, v vibration) status {
		port.feedback.LargeMotor, port.feedback.SmallMotor = v.Large, v.Small
		return p.sendFeedback(port)
	})
}

func (p *pads) setVibrationMode(_ *framework.Thread, h handle, mode int32) status {
	return p.withPort(h, func(*port) status {
		if mode != advancedVibration && mode != compatibleVibration {
			return errInvalidArg
		}
		return ok
	})
}

func (p *pads) setLightBar(t *framework.Thread, h handle, in framework.Ptr[[3]uint8]) status {
	return accept(p, t, h, in, func(port *port, colour [3]uint8) status {
		port.feedback.Light = colour
		return p.sendFeedback(port)
	})
}

func (p *pads) resetLightBar(_ *framework.Thread, h handle) status {
	return p.withPort(h, func(port *port) status {
		port.feedback.Light = playerColours[port.player]
		return p.sendFeedback(port)
	})
}

func (p *pads) setTriggerEffect(t *framework.Thread, h handle, in framework.Ptr[triggerEffects]) status {
	return accept(p, t, h, in, func(port *port, param triggerEffects) status {
		for i, effect := range param.Effects {
			if param.Mask>>i&1 != 0 {
				port.triggers[i] = effect
			}
		}
		return ok
	})
}

// getTriggerEffectState matters even without resistance: some titles fire when it says so.
func (p *pads) getTriggerEffectState(t *framework.Thread, h handle, out framework.Ptr[[2]triggerState]) status {
	return answer(p, t, h, out, func(port *port) [2]triggerState {
		axes := p.state(port).Axes
		return [2]triggerState{port.triggers[0].state(axes[framework.LeftTrigger]), port.triggers[1].state(axes[framework.RightTrigger])}
	})
}

func (e *triggerEffect) state(travel uint8) triggerState {
	const positions = 10
	past := func(position uint8) bool { return travel > 0 && int(travel)*positions/256 >= int(position) }
	switch start, end := past(e.Data[0]), past(e.Data[1]); {
	case e.Mode == triggerFeedback && start:
		return feedbackActive
	case e.Mode == triggerFeedback:
		return feedbackStandby
	case e.Mode == triggerWeapon && end:
		return weaponFired
	case e.Mode == triggerWeapon && start:
		return weaponPulling
	case e.Mode == triggerWeapon:
		return weaponStandby
	case e.Mode == triggerVibration && start:
		return vibrationActive
	case e.Mode == triggerVibration:
		return vibrationStandby
	}
	return stateOff
}
