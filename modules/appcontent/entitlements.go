package appcontent

import (
	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	installedOnly := fw.Partial("the entitlements are the add-ons that libSceAppContent's options name")
	fw.Register("libSceNpEntitlementAccess", newEntitlements,
		fw.Func2("sceNpEntitlementAccessInitialize", entitlements.initialize, fw.Full),
		fw.Func1("sceNpEntitlementAccessGetSkuFlag", entitlements.skuFlag, fullGame),
		fw.Func4("sceNpEntitlementAccessGetAddcontEntitlementInfoList", entitlements.list, installedOnly),
		fw.Func3("sceNpEntitlementAccessGetAddcontEntitlementInfo", entitlements.find, installedOnly),
	)
}

const (
	errAccessParameter     status = 0x817d0002
	errAccessNoEntitlement status = 0x817d0007
)

type entitlement struct {
	Label           label
	Package, Status uint32
}

func entitlementTo(l label) entitlement { return entitlement{l, packageData, installed} }

type entitlements struct{ inventory }

func newEntitlements(h fw.Host) (entitlements, error) {
	addons, err := fw.Need[inventory](h)
	return entitlements{addons}, err
}

func (entitlements) initialize(t *fw.Thread, _ fw.Addr, boot fw.Ptr[[32]byte]) status {
	return kit.Store(t, boot, [32]byte{}, errAccessParameter)
}

func (entitlements) skuFlag(t *fw.Thread, out fw.Ptr[int32]) status {
	return kit.Store(t, out, skuFull, errAccessParameter)
}

func (e entitlements) list(t *fw.Thread, _ uint32, out fw.Ptr[entitlement], room uint32, count fw.Ptr[uint32]) status {
	return list(t, e, out, room, count, errAccessParameter, entitlementTo)
}

func (e entitlements) find(t *fw.Thread, _ uint32, in fw.Ptr[label], out fw.Ptr[entitlement]) status {
	return find(t, e, in, out, errAccessParameter, errAccessNoEntitlement, entitlementTo)
}
