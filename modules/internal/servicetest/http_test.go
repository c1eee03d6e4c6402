package servicetest

import (
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/http"
	_ "github.com/caliban-hle/caliban/modules/systemservice"
)

// These are 48 of the 49 results that the prosper project recorded on a console (console_oracle/nethttp.golden.tsv).
// docs/services.md explains the other.
func TestNetAndHTTPConsoleRecording(t *testing.T) {
	c := open(t, "libSceNet")
	for n, want := range map[int]uint32{0: 0, 1: 0x100, 0x1234: 0x3412, 0xff: 0xff00, 0xff00: 0xff, 0xffff: 0xffff, 0x12345: 0x14523} {
		c.is(want, "Htons", n)
		c.is(want, "Ntohs", n)
	}
	for n, want := range map[int]uint32{0: 0, 1: 1 << 24, 0x12345678: 0x78563412, minusOne: minusOne, 1 << 32: 0} {
		c.is(want, "Htonl", n)
	}
	v4, v6, kept := c.Alloc(4), c.Alloc(16), c.Alloc(64)
	c.is(1, "InetPton", 2, "10.0.0.1", v4)
	c.holds(v4, "\x0a\x00\x00\x01")
	c.is(0, "InetPton", 2, "10.0.0.256", kept)
	c.is(1, "InetPton", 28, "::1", v6)
	c.holds(v6, 15, "\x01")
	c.is(0x8041012f, "InetPton", 99, "10.0.0.1", kept)
	text := c.Alloc(64)
	equal(t, "a short buffer", c.call("InetNtop", 2, []byte{127, 0, 0, 1}, kept, 4).Addr(), 0)
	equal(t, "IPv4", c.call("InetNtop", 2, []byte{127, 0, 0, 1}, text, 32).Addr(), text)
	c.holds(text, "127.0.0.1", 1, poison(22))
	equal(t, "IPv6", c.call("InetNtop", 28, v6, text, 64).Addr(), text)
	c.holds(text, "::1", 1)

	c = c.in("libSceHttp")
	for _, test := range [][3]string{
		{"UriEscape", "hello", "hello"}, {"UriEscape", "a b&c=d/e?f", "a%20b%26c%3Dd%2Fe%3Ff"}, {"UriEscape", "é€", "%C3%A9%E2%82%AC"},
		{"UriEscape", "%41%20", "%2541%2520"}, {"UriEscape", "", ""}, {"UriUnescape", "a%20b%26c", "a b&c"},
	} {
		text := c.Alloc(64)
		gives(c, uint64(len(test[2])+1), test[0], text, out, 64, test[1])
		c.holds(text, test[2], 1, poison(63-len(test[2])))
	}
	gives[uint64](c, 14, "UriEscape", nil, out, 0, "hello world")
	gives[uint64](c, 4, "UriUnescape", nil, out, 0, "a%20b")
	short := c.Alloc(8)
	c.is(0x80431022, "UriEscape", short, kept, 4, "hello world")
	c.holds(short, "hell", poison(4))
	c.is(0x80433060, "UriUnescape", kept, kept, 64, "a%zzb")
	c.is(0x80433060, "UriUnescape", kept, kept, 64, "abc%2")
	c.holds(kept, poison(64))
	for uri, size := range map[string]uint64{"http://user:pw@example.com:8080/a/b?q=1#frag": 41, "https://example.com/": 24, "not a uri": 16, "": 7} {
		gives(c, size, "UriParse", nil, uri, nil, out, 0)
	}

	c = c.prefixed("sceSystemService")
	param := c.Alloc(256)
	c.call("InitializePlayerDialogParam", param)
	c.holds(param, []int32{64, 0, 0, -1}, 48, poison(192))
	for id := 1; id <= 5; id++ {
		get[int32](c, "ParamGetInt", id)
	}
	c.is(0x80a10003, "ParamGetInt", 9999, kept)
}

func TestURIParts(t *testing.T) {
	c := open(t, "libSceHttp")
	type element struct {
		Opaque uint64
		Parts  [7]fw.Addr
		Port   [2]uint64
	}
	for uri, want := range map[string]struct {
		opaque, port uint64
		parts        [7]string
	}{
		"http://me:pw@example.com:8080/a/b?q=1#f": {0, 8080, [7]string{"http", "me", "pw", "example.com", "/a/b", "?q=1", "#f"}},
		"HTTPS://[::1]/a@b":                       {0, 443, [7]string{"HTTPS", "", "", "::1", "/a@b"}},
		"mailto:me@example.com":                   {1, 0, [7]string{"mailto", "me", "", "example.com"}},
		"../up#?":                                 {1, 0, [7]string{4: "../up", 6: "#?"}},
	} {
		got := get[element](c, "UriParse", out, uri, c.Alloc(64), nil, 64)
		var parts [7]string
		for i, at := range got.Parts {
			parts[i] = c.Text(at)
		}
		if parts != want.parts || got.Opaque != want.opaque || got.Port != [2]uint64{want.port} {
			t.Errorf("%s: got %q and %+v", uri, parts, got)
		}
	}
	for _, bad := range []any{"http://a:65536/", "http://a:b/", "http://[::1/", nil} {
		c.is(0x80433060, "UriParse", nil, bad, nil, c.Alloc(8), 0)
	}
	for uri, want := range map[string][2]string{
		"http://me:pw@example.com:8080/a?q#f": {"http://me:pw@example.com:8080/a?q#f", "//example.com:8080/a"},
		"https://example.com:443/":            {"https://example.com/", "//example.com/"},
	} {
		parsed := in(c, get[element](c, "UriParse", out, uri, c.Alloc(64), nil, 64))
		for i, options := range []int{0xff, 0xe} {
			text := c.Alloc(64)
			gives(c, uint64(len(want[i])+1), "UriBuild", text, out, 64, parsed, options)
			c.holds(text, want[i], 1)
		}
	}
	c.is(0x80431022, "UriParse", c.Alloc(80), "http://a", c.Alloc(11), nil, 11)
}

const noNameServer = 0x80436002

func TestHTTPRequestsFail(t *testing.T) {
	url := "http://" + watchHost(t).String() + "/"
	c := open(t, "libSceHttp")
	context := c.id("Init", 1, 1, 1<<16)
	template := c.id("CreateTemplate", context, "agent", 2, 1)
	c.is(0x80431061, "CreateConnectionWithURL", template, "gopher://localhost", 1)
	c.is(0x80431100, "CreateConnectionWithURL", context, url, 1)
	c.ok("DeleteConnection", c.id("CreateConnection", template, "localhost", "https", 0, 1))
	connection := c.id("CreateConnectionWithURL", template, url, 1)
	for _, create := range []string{"CreateRequest", "CreateRequest2", "CreateRequestWithURL", "CreateRequestWithURL2"} {
		request := c.id(create, connection, 0, url, 0)
		c.is(0x80431065, "GetStatusCode", request, c.Alloc(4))
		c.is(noNameServer, "SendRequest", request, nil, 0)
		for _, question := range []string{"GetStatusCode", "GetAllResponseHeaders", "GetResponseContentLength", "ReadData"} {
			c.is(noNameServer, question, request, c.Alloc(8), c.Alloc(8))
		}
		gives[uint32](c, noNameServer, "GetLastErrno", request)
		c.ok("DeleteRequest", request)
		c.is(0x80431100, "SendRequest", request, nil, 0)
	}

	epoll, event, other := get[uint64](c, "CreateEpoll", context), c.Alloc(24), c.NewThread("waiter")
	c.ok("SetNonblock", connection, 1)
	c.ok("SetEpoll", connection, epoll, 0xda7a)
	c.is(0, "WaitRequest", epoll, event, 1, 1)
	waiting := other.Start("sceHttpWaitRequest", epoll, event, 1, -1).Blocked()
	request := c.id("CreateRequest", connection, 0, "/", 0)
	c.ok("SendRequest", request, nil, 0)
	equal(t, "events", waiting.Wait().Int32(), 1)
	c.holds(event, []int32{0x20010, 0x20010, request, 0}, uint64(0xda7a))

	waiting = other.Start("sceHttpWaitRequest", epoll, event, 1, -1).Blocked()
	c.ok("UnsetEpoll", connection)
	c.ok("SendRequest", c.id("CreateRequest", connection, 0, "/", 0), nil, 0)
	c.ok("AbortWaitRequest", epoll)
	equal(t, "an aborted wait", waiting.Wait().Uint32(), 0x80431080)
	c.ok("DestroyEpoll", context, epoll)
	c.ok("AbortRequest", request)
	c.is(0x80431080, "SendRequest", request, nil, 0)
	c.ok("DeleteTemplate", template)
	c.is(0x80431100, "DeleteRequest", request)
	c.ok("Term", context)
	c.is(0x80431100, "Term", context)

	c = c.in("libSceHttp2")
	context = c.id("Init", 1, 1, 1<<16, 4)
	template = c.id("CreateTemplate", context, "agent", 3, 1)
	request = c.id("CreateRequestWithURL", template, "GET", url, 0)
	c.is(0x817b1065, "WaitAsync", request, event, nil, nil)
	c.is(0x817b1068, "SendRequest", request, nil, 0)
	for _, question := range []string{"GetStatusCode", "GetAllResponseHeaders", "GetResponseContentLength", "ReadData"} {
		c.is(0x817b1068, question, request, c.Alloc(8), c.Alloc(8))
	}
	for step, start := range []string{"SendRequestAsync", "ReadDataAsync"} {
		c.ok(start, request, nil, 0, nil, nil)
		gives(c, [6]uint32{uint32(step), uint32(request), 0x817b1068}, "WaitAsync", request, out, nil, nil)
	}
	c.ok("DeleteRequest", request)
	c.ok("DeleteTemplate", template)
	c.ok("Term", context)
	c.is(0x817b1100, "CreateTemplate", context, "agent", 3, 1)

	c = c.in("libSceSsl")
	context = c.id("Init", 1<<16)
	c.is(0x8095177a, "GetCaCerts", context, mt.Unmapped)
	c.ok("Term", context)
	c.is(0x8095f006, "Term", context)
}
