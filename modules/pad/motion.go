package pad

import (
	"math"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

const (
	deadband        = 0.02                   // rad/s, above a resting gyroscope's noise
	tiltGain        = 2                      // rad/s of correction for each radian of tilt
	longestInterval = 100 * time.Millisecond // a reading says nothing of the time long before it
)

type vector [3]float32

var up = vector{0, 1, 0}

func (a vector) plus(b vector) vector   { return vector{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }
func (a vector) times(k float32) vector { return vector{a[0] * k, a[1] * k, a[2] * k} }
func (a vector) dot(b vector) float32   { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
func (a vector) length() float32        { return float32(math.Sqrt(float64(a.dot(a)))) }
func (a vector) cross(b vector) vector {
	return vector{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

type quaternion struct {
	V vector
	W float32
}

var identity = quaternion{W: 1}

// turned returns q after a turn about the controller's own axes; the vector's length is the angle.
func (q quaternion) turned(turn vector) quaternion {
	angle := turn.length()
	if angle == 0 {
		return q
	}
	sin, cos := math.Sincos(float64(angle) / 2)
	r := quaternion{turn.times(float32(sin) / angle), float32(cos)}
	v, w := r.V.times(q.W).plus(q.V.times(r.W)).plus(q.V.cross(r.V)), q.W*r.W-q.V.dot(r.V)
	scale := 1 / float32(math.Sqrt(float64(v.dot(v)+w*w)))
	return quaternion{v.times(scale), w * scale}
}

// toLocal expresses a direction of the room in the controller's axes.
func (q quaternion) toLocal(d vector) vector {
	twice := d.cross(q.V).times(2)
	return d.plus(twice.times(q.W)).plus(twice.cross(q.V))
}

// motion integrates a controller's orientation from one read to the next.
type motion struct {
	enabled, tiltCorrection, deadband bool
	orientation                       quaternion
	updated                           time.Duration
}

func newMotion() motion { return motion{enabled: true, orientation: identity} }

func (m *motion) update(s *sample, state framework.PadState, now time.Duration) {
	interval := min(now-m.updated, longestInterval)
	m.updated = now
	if m.enabled && state.HasMotion {
		s.Acceleration, s.AngularVelocity = state.Acceleration, state.AngularVelocity
		if m.deadband && s.AngularVelocity.length() < deadband {
			s.AngularVelocity = vector{}
		}
		rate := s.AngularVelocity
		if g := s.Acceleration.length(); m.tiltCorrection && g > 0 {
			rate = rate.plus(s.Acceleration.cross(m.orientation.toLocal(up)).times(tiltGain / g))
		}
		m.orientation = m.orientation.turned(rate.times(float32(interval.Seconds())))
	} else if m.enabled && state.Connected {
		s.Acceleration = up // as if it lay on a table
	}
	s.Orientation = m.orientation
}

func (p *pads) setMotionSensor(_ *framework.Thread, h handle, on bool) status {
	return p.withPort(h, func(port *port) status { port.motion.enabled = on; return ok })
}

func (p *pads) setTiltCorrection(_ *framework.Thread, h handle, on bool) status {
	return p.withPort(h, func(port *port) status { port.motion.tiltCorrection = on; return ok })
}

func (p *pads) setDeadband(_ *framework.Thread, h handle, on bool) status {
	return p.withPort(h, func(port *port) status { port.motion.deadband = on; return ok })
}

func (p *pads) resetOrientation(_ *framework.Thread, h handle) status {
	return p.withPort(h, func(port *port) status { port.motion.orientation = identity; return ok })
}
