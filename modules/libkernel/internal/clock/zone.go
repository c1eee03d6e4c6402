package clock

import (
	"cmp"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

// timezone is struct timezone.
type timezone struct{ MinutesWest, DaylightSaving int32 }

// conversion is what sceKernelConvertUtcToLocaltime reports. Offsets are seconds east, as AnyPS5 quotes from a console.
type conversion struct {
	UTC                int64
	Standard, Daylight int32
}

func (m *module) conversionAt(utc int64) conversion {
	at := time.Unix(utc, 0).In(m.location)
	_, offset := at.Zone()
	standard := offset
	if at.IsDST() {
		start, _ := at.ZoneBounds()
		_, standard = start.Add(-time.Second).Zone()
	}
	return conversion{utc, int32(standard), int32(offset - standard)}
}

func (c conversion) offset() int64 { return int64(c.Standard + c.Daylight) }

func (c conversion) timezone() timezone {
	zone := timezone{MinutesWest: -c.Standard / 60}
	if c.Daylight != 0 {
		zone.DaylightSaving = 1
	}
	return zone
}

func (m *module) zone(t *framework.Thread, out framework.Ptr[timezone]) framework.Errno {
	return abi.Store(t, out, m.conversionAt(time.Now().Unix()).timezone())
}

func (m *module) toLocal(t *framework.Thread, utc int64, local framework.Ptr[int64], details framework.Ptr[conversion], daylight framework.Ptr[int32]) framework.Errno {
	c := m.conversionAt(utc)
	return cmp.Or(abi.StoreOptional(t, local, utc+c.offset()), abi.StoreOptional(t, details, c), abi.StoreOptional(t, daylight, c.Daylight))
}

func (m *module) toUTC(t *framework.Thread, local, _ int64, utc framework.Ptr[int64], zone framework.Ptr[timezone], daylight framework.Ptr[int32]) framework.Errno {
	if zone == 0 {
		return framework.EINVAL
	}
	// The offset depends on the answer, so a first guess finds the right side of a change.
	c := m.conversionAt(local - m.conversionAt(local).offset())
	return cmp.Or(abi.StoreOptional(t, utc, local-c.offset()), abi.Store(t, zone, c.timezone()), abi.StoreOptional(t, daylight, c.Daylight))
}
