package pthread

import (
	"math"
	"math/bits"

	"github.com/caliban-hle/caliban/framework"
)

type signal int32

// Signals of FreeBSD's sys/signal.h.
const (
	sigHangUp       signal = 1
	sigIllegal      signal = 4
	sigArithmetic   signal = 8
	sigKill         signal = 9
	sigBus          signal = 10
	sigSegmentation signal = 11
	sigUrgent       signal = 16
	sigStop         signal = 17
	sigContinue     signal = 19
	sigChild        signal = 20
	sigIO           signal = 23
	sigWindow       signal = 28
	sigInfo         signal = 29
	sigUser1        signal = 30
	maxSignal       signal = 128
)

func (s signal) valid() bool { return s >= 1 && s <= maxSignal }

// signalSet is sigset_t. Signal 1 is bit 0.
type signalSet [4]uint32

var (
	allSignals       = signalSet{math.MaxUint32, math.MaxUint32, math.MaxUint32, math.MaxUint32}
	uncatchable      = setOf(sigKill, sigStop)
	ignoredByDefault = setOf(sigUrgent, sigContinue, sigChild, sigIO, sigWindow, sigInfo)
	// exceptions are those that sceKernelInstallExceptionHandler takes, in KytyPS5 and shadPS4.
	exceptions = setOf(sigHangUp, sigIllegal, sigArithmetic, sigBus, sigSegmentation, sigUser1)
)

func setOf(signals ...signal) (set signalSet) {
	for _, s := range signals {
		set[(s-1)/32] |= 1 << ((s - 1) % 32)
	}
	return set
}

func (s signalSet) union(o signalSet) signalSet {
	return signalSet{s[0] | o[0], s[1] | o[1], s[2] | o[2], s[3] | o[3]}
}
func (s signalSet) without(o signalSet) signalSet {
	return signalSet{s[0] &^ o[0], s[1] &^ o[1], s[2] &^ o[2], s[3] &^ o[3]}
}
func (s signalSet) has(sig signal) bool { return sig.valid() && s.without(setOf(sig)) != s }

// lowest returns 0 for an empty set.
func (s signalSet) lowest() signal {
	for i, word := range s {
		if word != 0 {
			return signal(32*i + bits.TrailingZeros32(word) + 1)
		}
	}
	return 0
}

func fillSignals(with signalSet) func(*module, *framework.Thread, framework.Ptr[signalSet]) framework.Errno {
	return func(_ *module, t *framework.Thread, set framework.Ptr[signalSet]) framework.Errno {
		set.Set(t, with)
		return 0
	}
}

func changeSignals(change func(signalSet, signalSet) signalSet) func(*module, *framework.Thread, framework.Ptr[signalSet], signal) framework.Errno {
	return func(_ *module, t *framework.Thread, set framework.Ptr[signalSet], sig signal) framework.Errno {
		if !sig.valid() {
			return framework.EINVAL
		}
		set.Set(t, change(set.Get(t), setOf(sig)))
		return 0
	}
}

func (*module) isMember(t *framework.Thread, set framework.Ptr[signalSet], sig signal) int32 {
	switch {
	case !sig.valid():
		t.SetErrno(framework.EINVAL)
		return -1
	case set.Get(t).has(sig):
		return 1
	}
	return 0
}
