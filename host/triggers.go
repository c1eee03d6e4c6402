package host

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A TriggerEffect is how a DualSense's trigger feels. The zero value leaves it free.
type TriggerEffect struct {
	Strengths [10]uint8 // from 0 to 8, for each tenth of the travel
	Frequency uint8     // unless it is 0, the trigger vibrates and does not resist
	Weapon    bool      // it gives way at the last tenth that has a strength
}

// encode follows John Klein's description of the controller's effects.
func (e TriggerEffect) encode() (data [11]byte) {
	const off, feedback, weapon, vibration = 0x05, 0x21, 0x25, 0x26
	var zones uint16
	var strengths uint32
	for i, strength := range e.Strengths {
		if strength > 0 {
			zones, strengths = zones|1<<i, strengths|uint32(strength-1)&7<<(3*i)
		}
	}
	switch {
	case zones == 0:
		data[0] = off
	case e.Weapon:
		data[0], zones, strengths = weapon, zones&-zones|1<<(bits.Len16(zones)-1), uint32(slices.Max(e.Strengths[:])-1)
	case e.Frequency > 0:
		data[0], data[9] = vibration, e.Frequency
	default:
		data[0] = feedback
	}
	binary.LittleEndian.PutUint16(data[1:], zones)
	binary.LittleEndian.PutUint32(data[3:], strengths)
	return data
}

// sendTriggers uses the report that SDL passes to a DualSense as it is. Other controllers would misread it.
func (d *device) sendTriggers(triggers [2]TriggerEffect) {
	const sony, dualSense, dualSenseEdge = 0x054c, 0x0ce6, 0x0df2
	const changeBoth, rightAt, leftAt = 0x0c, 10, 21
	if product := d.pad.Product(); triggers == d.sent.Triggers || d.pad.Vendor() != sony || product != dualSense && product != dualSenseEdge {
		return
	}
	report, left, right := [47]byte{changeBoth}, triggers[0].encode(), triggers[1].encode()
	copy(report[leftAt:], left[:])
	copy(report[rightAt:], right[:])
	_ = d.pad.SendEffect(report[:]) // it fails where SDL has no raw access to the controller
}

// freeTriggers ends the effects, which would otherwise outlast the run.
func (c *Controllers) freeTriggers() {
	for i := range c.devices {
		if d := &c.devices[i]; d.pad != nil {
			d.sendTriggers([2]TriggerEffect{})
		}
	}
}
