package servicetest

import (
	"testing"

	_ "github.com/caliban-hle/caliban/modules/np"
	_ "github.com/caliban-hle/caliban/modules/share"
)

const signedOut = 0x80550006

func TestUsersAreSignedOut(t *testing.T) {
	c := open(t, "libSceNpManager").prefixed("sceNp")
	gives[int32](c, 1, "GetState", user)
	gives[int32](c, 0, "GetNpReachabilityState", user)
	gives[uint8](c, 0, "HasSignedUp", user)
	for export, size := range map[string]int{"GetAccountIdA": 8, "GetAccountCountryA": 4, "GetOnlineId": 20, "GetNpId": 36} {
		buffer := c.Alloc(uint64(size))
		c.is(signedOut, export, user, buffer)
		c.holds(buffer, size)
		c.is(0x80550003, export, user, nil)
	}
}

func TestNpCallbacks(t *testing.T) {
	c := open(t, "libSceNpManager").prefixed("sceNp")
	old, oldCalls := c.recorder(4)
	callback, calls := c.recorder(3)
	c.ok("RegisterStateCallback", old, 7)
	c.is(0x80550008, "RegisterStateCallback", old, 7)
	kept, dropped := c.id("RegisterStateCallbackA", callback, 8), c.id("RegisterStateCallbackA", callback, 9)
	c.ok("UnregisterStateCallbackA", dropped)
	c.ok("RegisterNpReachabilityStateCallback", callback, 10)
	c.is(0x80550008, "RegisterNpReachabilityStateCallback", callback, 10)
	c.ok("CheckCallback")
	c.ok("CheckCallback")
	equal(t, "the older kind", *oldCalls, [][]int32{{user, 1, 0, 7}})
	equal(t, "the newer kind", *calls, [][]int32{{user, 1, 8}})
	for _, want := range []uint32{0, 0x80550009} {
		c.is(want, "UnregisterStateCallback")
		c.is(want, "UnregisterStateCallbackA", kept)
		c.is(want, "UnregisterNpReachabilityStateCallback")
	}
}

func TestNpRequests(t *testing.T) {
	manager := open(t, "libSceNpManager").prefixed("sceNp")
	for _, test := range []struct {
		caller
		questions        []string
		aborted, missing uint32
	}{
		{manager, []string{"CheckNpAvailability", "CheckNpAvailabilityA", "CheckNpReachability", "CheckPremium", "GetAccountAge"}, 0x80550012, 0x80550014},
		{manager.in("libSceNpAuth"), []string{"GetAuthorizationCodeV3", "GetIdTokenV3"}, 0x80550304, 0x80550306},
	} {
		c := test.caller
		for _, question := range test.questions {
			plain, async, aborted := c.id("CreateRequest"), c.id("CreateAsyncRequest", make([]byte, 24)), c.id("CreateRequest")
			c.is(signedOut, question, plain)
			c.ok(question, async)
			gives[uint32](c, signedOut, "PollAsync", async)
			gives[uint32](c, signedOut, "WaitAsync", async)
			c.ok("AbortRequest", aborted)
			c.is(test.aborted, question, aborted)
			c.ok("DeleteRequest", plain)
			c.is(test.missing, question, plain)
		}
	}
}

func TestWebAPI(t *testing.T) {
	c := open(t, "libSceNpWebApi2")
	library := c.id("Initialize", 1, 1<<20)
	context, handle := c.id("CreateUserContext", library, user), c.id("PushEventCreateHandle", library)
	filter := c.id("PushEventCreateFilter", library, handle, nil, 0, nil, 0)
	c.ok("PushEventUnregisterCallback", context, c.id("PushEventRegisterCallback", context, filter, 1, 0))
	c.is(0x8055340b, "PushEventDeleteFilter", library, handle)
	c.ok("PushEventDeleteFilter", library, filter)
	c.ok("PushEventDeleteHandle", library, handle)
	request := get[int64](c, "CreateRequest", context, "group", "/path", "GET", nil)
	c.is(0x80553407, "SendRequest", request, nil, 0, nil)
	c.is(0x80553407, "ReadData", request, c.Alloc(8), 8)
	c.ok("AbortRequest", request)
	c.ok("DeleteRequest", request)
	c.is(0x80553406, "SendRequest", request, nil, 0, nil)
	c.ok("Terminate", library)
	c.is(0x80553405, "DeleteUserContext", context)
}

func TestAPlainLaunch(t *testing.T) {
	c := open(t, "libSceNpGameIntent")
	intent, value := c.Alloc(16704), c.Alloc(4)
	c.is(0x80553806, "ReceiveIntent", intent)
	c.holds(intent, poison(8), int32(-1), 33)
	c.is(0x80553807, "GetPropertyValueString", intent+312, "activityId", value, 4)
	c.holds(value, 1, poison(3))

	c = c.in("libSceGameUpdate")
	c.is(0x80412801, "CreateRequest")
	c.ok("Initialize")
	request, result := c.id("CreateRequest"), c.Copy(pack(uint64(48), poison(40)))
	c.ok("Check", request, pack(uint64(48), 40), result)
	c.holds(result, uint64(48), 40)
	c.ok("AbortRequest", request)
	c.ok("DeleteRequest", request)
	c.is(0x80412805, "DeleteRequest", request)
	c.ok("Terminate")
	c.is(0x80412801, "CreateRequest")

	c = c.in("libSceShare")
	gives[uint32](c, 0, "GetRunningStatus")
	gives(c, [16]byte{}, "GetCurrentStatus", 1)
	c.is(0x81960007, "CaptureScreenshot", nil, value)
	c.holds(value, int32(-1))
}
