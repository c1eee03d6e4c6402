// Package json is libSceJson2, a C++ library of JSON values. The rows have the mangled names of its classes' methods.
package json

import (
	"math"
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
)

const (
	ofValue      = "_ZN3sce4Json5Value"
	ofConstValue = "_ZNK3sce4Json5Value"
	ofString     = "_ZN3sce4Json6String"
	ofArray      = "_ZN3sce4Json5Array"
	ofObject     = "_ZN3sce4Json6Object"
	ofParameters = "_ZN3sce4Json14InitParameter2"
	ofSetup      = "_ZN3sce4Json11Initializer"
	ofAllocator  = "_ZN3sce4Json12MemAllocator"
)

type row = fw.Export[*module]

func init() {
	full := fw.Full
	converts := fw.Partial("it converts any kind of number, where KytyPS5 and prosper give 0 for the other kinds")
	unused := fw.Partial("values live in Caliban's own memory, so it is only stored")
	const nothingToSetUp = "the library needs no setting up, and never calls the title's allocator"
	const nullCallback = "EPFRKNS0_5ValueENS0_9ValueTypeEPS3_PvES7_"
	fw.Register("libSceJson2", construct, slices.Concat(
		valueFrom("b", func(_ *module, _ *fw.Thread, b bool) datum { return boolDatum(b) }),
		valueFrom("l", func(_ *module, _ *fw.Thread, n uint64) datum { return datum{kind: integer, bits: n} }),
		valueFrom("m", func(_ *module, _ *fw.Thread, n uint64) datum { return datum{kind: unsigned, bits: n} }),
		valueFrom("d", func(_ *module, _ *fw.Thread, x float64) datum { return datum{kind: float, bits: math.Float64bits(x)} }),
		valueFrom("NS0_9ValueTypeE", (*module).empty),
		valueFrom("PKc", (*module).fromCString),
		valueFrom("RKNS0_6StringE", fromContainer(text)),
		valueFrom("RKNS0_5ArrayE", fromContainer(array)),
		valueFrom("RKNS0_6ObjectE", fromContainer(object)),
		valueFrom("RKS1_", (*module).load),
		both(ofValue, "C", "v", fw.Proc1("", (*module).constructNull, full)),
		both(ofValue, "D", "v", fw.Proc1("", (*module).clearValue, full)),
		containerRows(ofString), containerRows(ofArray), containerRows(ofObject),
		both(ofString, "C", "PKc", fw.Proc2("", (*module).constructString, full)),
		both(ofParameters, "C", "v", fw.Proc1("", (*module).constructParameters, full)),
		both(ofSetup, "C", "v", fw.Stub[*module]("", 0, nothingToSetUp)),
		both(ofSetup, "D", "v", fw.Stub[*module]("", 0, nothingToSetUp)),
		both(ofAllocator, "C", "v", fw.Stub[*module]("", 0, nothingToSetUp)),
		both(ofAllocator, "D", "v", fw.Stub[*module]("", 0, nothingToSetUp)),
		[]row{
			fw.Func2(ofValue+"aSERKS1_", (*module).assignValue, full),
			fw.Proc1(ofValue+"5clearEv", (*module).clearValue, full),
			fw.Func1(ofConstValue+"7getTypeEv", (*module).kindOf, full),
			fw.Func1(ofConstValue+"10getBooleanEv", (*module).getBoolean, full),
			fw.Func1(ofConstValue+"10getIntegerEv", numberGetter(integer), converts),
			fw.Func1(ofConstValue+"11getUIntegerEv", numberGetter(unsigned), converts),
			fw.Func1(ofConstValue+"7getRealEv", numberGetter(float), converts),
			fw.Func1(ofConstValue+"9getStringEv", containerGetter(text), full),
			fw.Func1(ofConstValue+"8getArrayEv", containerGetter(array), full),
			fw.Func1(ofConstValue+"9getObjectEv", containerGetter(object), full),
			fw.Func1(ofValue+"10referArrayEv", referrer(array), full),
			fw.Func1(ofValue+"11referObjectEv", referrer(object), full),
			fw.Func1(ofConstValue+"5countEv", (*module).count, full),
			fw.Func2(ofConstValue+"ixEm", (*module).element, full),
			fw.Func2(ofConstValue+"8getValueEm", (*module).element, full),
			fw.Func2(ofConstValue+"ixEPKc", (*module).memberAt, full),
			fw.Func2(ofConstValue+"ixERKNS0_6StringE", (*module).memberNamed, full),
			fw.Func2(ofConstValue+"8getValueERKNS0_6StringE", (*module).memberNamed, full),
			fw.Proc2(ofConstValue+"8toStringERNS0_6StringE", (*module).toString, fw.Partial("a string gives its own text, and anything else its JSON, as in SharpEmu; prosper quotes the string")),
			fw.Func2(ofValue+"9serializeERNS0_6StringE", (*module).serialize, fw.Partial("members keep their order, and a real has the fewest digits that restore it; no recording confirms either")),
			fw.Func3("_ZN3sce4Json6Parser5parseERNS0_5ValueEPKcm", (*module).parse, fw.Partial("every syntax error has the same code")),

			fw.Func1("_ZNK3sce4Json6String5c_strEv", (*module).cString, full),
			fw.Func1("_ZNK3sce4Json6String6lengthEv", (*module).size, full),
			fw.Func1("_ZNK3sce4Json5Array4sizeEv", (*module).size, full),
			fw.Func1("_ZNK3sce4Json5Array4backEv", (*module).back, full),
			fw.Proc2(ofArray+"9push_backERKNS0_5ValueE", (*module).pushBack, full),
			fw.Func1("_ZNK3sce4Json6Object5emptyEv", func(m *module, t *fw.Thread, c container) bool { return m.size(t, c) == 0 }, full),
			fw.Func2(ofObject+"ixERKNS0_6StringE", (*module).insert, full),

			fw.Proc3(ofParameters+"12setAllocatorEPNS0_12MemAllocatorEPv", (*module).setAllocator, unused),
			fw.Proc2(ofParameters+"17setFileBufferSizeEm", (*module).setFileBufferSize, unused),
			fw.Stub[*module](ofSetup+"10initializeEPKNS0_13InitParameterE", 0, nothingToSetUp),
			fw.Stub[*module](ofSetup+"10initializeEPKNS0_14InitParameter2E", 0, nothingToSetUp),
			fw.Stub[*module](ofSetup+"9terminateEv", 0, nothingToSetUp),
			fw.Stub[*module](ofSetup+"27setGlobalNullAccessCallBack"+nullCallback, 0, "the callback is never called"),
			fw.Stub[*module](ofSetup+"27setGlobalNullAccessCallback"+nullCallback, 0, "the callback is never called"),
		},
	)...)
	fw.Alias("libSceJson2", "libSceJson")
}

// both names a constructor ("C") or destructor ("D") as that of a whole object and that of a base.
func both(class, which, arguments string, r row) []row {
	return []row{r.As(class + which + "1E" + arguments), r.As(class + which + "2E" + arguments)}
}

// valueFrom makes a Value's constructors and its set for one type of argument.
func valueFrom[A fw.Arg](argument string, convert func(*module, *fw.Thread, A) datum) []row {
	return append(both(ofValue, "C", argument, fw.Proc2("", func(m *module, t *fw.Thread, v ref, a A) {
		defer m.lock()()
		m.store(t, v, convert(m, t, a))
	}, fw.Full)), fw.Proc2(ofValue+"3setE"+argument, func(m *module, t *fw.Thread, v ref, a A) {
		defer m.lock()()
		m.replace(t, v, convert(m, t, a))
	}, fw.Full))
}

// containerRows makes the rows that a String, an Array and an Object have alike.
func containerRows(class string) []row {
	return slices.Concat(
		both(class, "C", "v", fw.Proc1("", (*module).constructEmpty, fw.Full)),
		both(class, "C", "RKS1_", fw.Proc2("", (*module).constructCopy, fw.Full)),
		both(class, "D", "v", fw.Proc1("", (*module).destroy, fw.Full)),
		[]row{fw.Func2(class+"aSERKS1_", (*module).assign, fw.Full), fw.Proc1(class+"5clearEv", (*module).clear, fw.Full)},
	)
}
