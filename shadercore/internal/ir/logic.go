package ir

// Compilers nest EXEC updates as e&c, e^(e&c), and so on, and restore e by
// combining them again. Truth tables over a few nearby values see through that.

const maxLogicNodes = 10

// LeafTables holds the truth table of each of six variables.
var LeafTables = [...]uint64{
	0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
	0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000,
}

func isLogic(op Op) bool { return op >= And && op <= Not }

// cone is a set of Bool values near an instruction, newest first.
type cone struct {
	values   [maxLogicNodes + 2]Value
	expanded [maxLogicNodes + 2]bool
	tables   [maxLogicNodes + 2]uint64
	size     int
}

func (c *cone) add(v Value) {
	i := 0
	for i < c.size && c.values[i] > v {
		i++
	}
	if v == 0 || i < c.size && c.values[i] == v {
		return
	}
	copy(c.values[i+1:], c.values[i:c.size])
	c.values[i] = v
	c.size++
}

func (c *cone) eval(in *Inst) uint64 {
	var x [2]uint64
	for i, v := range c.values[:c.size] {
		if v == in.Args[0] {
			x[0] = c.tables[i]
		}
		if v == in.Args[1] {
			x[1] = c.tables[i]
		}
	}
	return Eval(in.Op, B64, B64, x[0], x[1], 0)
}

// logic returns a constant or a nearby value that is equal to an And, Or or Xor of Bools.
func (b *Builder) logic(in *Inst) Value {
	if in.Type != Bool {
		return 0
	}
	var c cone
	c.add(in.Args[0])
	c.add(in.Args[1])
	inner := 0
	for i := 0; i < c.size && c.size < maxLogicNodes && c.size-inner < len(LeafTables); i++ {
		v := c.values[i]
		if node := b.At(v); isLogic(node.Op) && node.Args[0] < v && node.Args[1] < v {
			c.expanded[i] = true
			inner++
			c.add(node.Args[0])
			c.add(node.Args[1])
		}
	}
	leaves := 0
	for i := c.size - 1; i >= 0; i-- {
		if c.expanded[i] {
			c.tables[i] = c.eval(b.At(c.values[i]))
		} else {
			c.tables[i] = LeafTables[leaves]
			leaves++
		}
	}
	table := c.eval(in)
	if table == 0 || ^table == 0 {
		return b.Truth(table != 0)
	}
	for i := c.size - 1; i >= 0; i-- {
		if c.tables[i] == table {
			return c.values[i]
		}
	}
	return 0
}

// Implies reports whether x is plainly true only where y is.
func (f *Func) Implies(x, y Value) bool {
	for range 4 {
		in := f.At(x)
		if x == y || in.Op == And && in.Args[1] == y {
			return true
		}
		if in.Op != And {
			break
		}
		x = in.Args[0]
	}
	return false
}
