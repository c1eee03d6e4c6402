package frontend

import (
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host"
)

// A sink takes the mix, and sets its pace.
type sink interface {
	play(frames [][2]int16)
	// schedule says how long it is until the next block is wanted, and until it can wait no longer.
	schedule() (wanted, overdue time.Duration)
	// resume is called after a pause.
	resume()
	// lost reports whether the sink has gone for good.
	lost() bool
}

func playTime(frames int) time.Duration {
	return time.Duration(frames) * time.Second / framework.SampleRate
}

// deviceSink follows the sound device's clock by keeping its queue filled.
type deviceSink struct {
	speaker *host.Speaker
	played  time.Time
}

const (
	deviceQueueFull = 2048 // frames: 43 ms, which outlasts a pause of the collector
	deviceQueueLow  = 512
	// deviceGrace lets a stream answer while the queue is low, as it is at the start.
	deviceGrace = 20 * time.Millisecond
)

// play drops a block that SDL has no memory to queue.
func (d *deviceSink) play(frames [][2]int16) {
	_ = d.speaker.Play(frames)
	d.played = time.Now()
}

func (d *deviceSink) schedule() (wanted, overdue time.Duration) {
	queued := d.speaker.Queued()
	return playTime(queued + blockFrames - deviceQueueFull), max(playTime(queued-deviceQueueLow), deviceGrace-time.Since(d.played))
}

func (d *deviceSink) resume() { d.played = time.Now() }

func (d *deviceSink) lost() bool { return d.speaker.Lost() }

// clockSink follows the system's clock. Since nobody listens, it can wait long for a late
// stream and catch up afterwards, which keeps a busy machine from leaving gaps in a recording.
type clockSink struct {
	start  time.Time
	frames int // since start, less than a second's worth
}

const (
	clockPatience = 500 * time.Millisecond
	clockMaxDebt  = 2 * time.Second // beyond this the process was suspended, and time starts afresh
)

func (c *clockSink) play(frames [][2]int16) {
	if c.frames += len(frames); c.frames >= framework.SampleRate {
		c.start, c.frames = c.start.Add(time.Second), c.frames-framework.SampleRate
	}
}

func (c *clockSink) schedule() (wanted, overdue time.Duration) {
	if wanted = time.Until(c.start.Add(playTime(c.frames))); wanted < -clockMaxDebt {
		c.resume()
		wanted = 0
	}
	return wanted, wanted + clockPatience
}

func (c *clockSink) resume() { c.start, c.frames = time.Now(), 0 }

func (*clockSink) lost() bool { return false }
