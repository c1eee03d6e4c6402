package http

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// The parts of a URI, in the order of their pointers. The last two keep their "?" and "#".
const (
	scheme = iota
	username
	password
	host
	path
	query
	fragment
	partCount
)

type uri struct {
	parts  [partCount]string
	opaque bool
	port   uint16
}

type uriElement struct {
	Opaque bool
	_      [7]byte
	Parts  [partCount]fw.Addr
	Port   uint16
	_      [14]byte
}

var defaultPorts = map[string]uint16{"http": 80, "https": 443}

// uriSyntax is as lax as shadPS4 finds the library to be: every part is optional, and so is the "//" before a host.
var uriSyntax = regexp.MustCompile(`(?s)^(?:(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):)?(?P<slashes>//)?` +
	`(?:(?P<username>[\w!$%&'()*+,.;=~-]*)(?::(?P<password>[\w!$%&'()*+,.:;=~-]*))?@)?` +
	`(?P<host>\[[\w.:-]*\]|[\w-][\w.-]*)?(?::(?P<port>[^/?#]*))?(?P<path>[^?#]*)(?P<query>\?[^#]*)?(?P<fragment>#.*)?$`)

func loadURI(t *fw.Thread, in fw.CString) (uri, status) {
	text, readable := in.Load(t)
	match := uriSyntax.FindStringSubmatch(text)
	if !readable || match == nil {
		return uri{}, errInvalidURL
	}
	part := func(name string) string { return match[uriSyntax.SubexpIndex(name)] }
	u := uri{opaque: part("slashes") == "", port: defaultPorts[strings.ToLower(part("scheme"))], parts: [partCount]string{
		part("scheme"), part("username"), part("password"), strings.Trim(part("host"), "[]"), part("path"), part("query"), part("fragment"),
	}}
	if part("port") != "" {
		port, err := strconv.ParseUint(part("port"), 10, 16)
		if err != nil {
			return uri{}, errInvalidURL
		}
		u.port = uint16(port)
	}
	return u, kit.Unless(part("host") != "" || !strings.HasPrefix(part("path"), "["), errInvalidURL)
}

// parseURI gives only the size of the pool unless it has both outputs.
func (*client) parseURI(t *fw.Thread, out fw.Ptr[uriElement], in fw.CString, pool fw.Ptr[byte], needed fw.Ptr[uint64], room uint64) status {
	u, s := loadURI(t, in)
	if s != 0 {
		return s
	}
	element := uriElement{Opaque: u.opaque, Port: u.port}
	var texts []byte
	for i, part := range u.parts {
		element.Parts[i] = pool.Index(len(texts)).Addr()
		texts = append(append(texts, part...), 0)
	}
	if out == 0 || pool == 0 {
		return kit.Store(t, needed, uint64(len(texts)), errInvalidValue)
	} else if room < uint64(len(texts)) {
		return errOutOfMemory
	}
	return cmp.Or(kit.StoreAll(t, pool, texts, errInvalidValue), kit.Store(t, out, element, errInvalidValue),
		kit.StoreOptional(t, needed, uint64(len(texts)), errInvalidValue))
}

// The option that includes each part in a built URI, and the port.
var partOptions = [partCount]uint32{scheme: 0x1, host: 0x2, path: 0x8, username: 0x10, password: 0x20, query: 0x40, fragment: 0x80}

const portOption = 0x4

func (*client) buildURI(t *fw.Thread, out fw.Ptr[byte], needed fw.Ptr[uint64], room uint64, in fw.Ptr[uriElement], options uint32) status {
	element, readable := in.Load(t)
	if !readable {
		return errInvalidURL
	}
	var all, parts [partCount]string
	for i, at := range element.Parts {
		if all[i], _ = fw.CString(at).Load(t); options&partOptions[i] != 0 {
			parts[i] = all[i]
		}
	}
	when := func(wanted bool, text string) string {
		if wanted {
			return text
		}
		return ""
	}
	user := parts[username] + when(parts[password] != "", ":"+parts[password])
	hasPort := options&portOption != 0 && element.Port != 0 && element.Port != defaultPorts[strings.ToLower(all[scheme])]
	return storeText(t, when(parts[scheme] != "", parts[scheme]+":")+when(!element.Opaque, "//")+when(user != "", user+"@")+
		parts[host]+when(hasPort, ":"+strconv.Itoa(int(element.Port)))+parts[path]+parts[query]+parts[fragment], out, needed, room)
}

// storeText gives only the size if there is no buffer. If the buffer is short, a console fills it and gives no size.
func storeText(t *fw.Thread, text string, out fw.Ptr[byte], needed fw.Ptr[uint64], room uint64) status {
	data := append([]byte(text), 0)
	if out == 0 {
		return kit.Store(t, needed, uint64(len(data)), errInvalidValue)
	} else if room < uint64(len(data)) {
		return cmp.Or(kit.StoreAll(t, out, data[:room], errInvalidValue), errOutOfMemory)
	}
	return cmp.Or(kit.StoreAll(t, out, data, errInvalidValue), kit.StoreOptional(t, needed, uint64(len(data)), errInvalidValue))
}

func (*client) escape(t *fw.Thread, out fw.Ptr[byte], needed fw.Ptr[uint64], room uint64, in fw.CString) status {
	text, readable := in.Load(t)
	if !readable {
		return errInvalidValue
	}
	return storeText(t, strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), out, needed, room)
}

func (*client) unescape(t *fw.Thread, out fw.Ptr[byte], needed fw.Ptr[uint64], room uint64, in fw.CString) status {
	text, readable := in.Load(t)
	plain, err := url.PathUnescape(text)
	if s := cmp.Or(kit.Unless(readable, errInvalidValue), kit.Unless(err == nil, errInvalidURL)); s != 0 {
		return s
	}
	return storeText(t, plain, out, needed, room)
}
