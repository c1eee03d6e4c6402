package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Check returns an error if the function is not well-formed SSA. It is meant
// for tests, and is not linear in time.
func (f *Func) Check() error {
	c := checker{Func: f, home: make([]int32, len(f.Insts)), place: make([]int, len(f.Insts)), seen: make([]Value, len(f.Blocks))}
	for i := range f.Blocks {
		place := 0
		for v := f.Blocks[i].First; v != 0; v = f.At(v).Next {
			place++
			c.home[v], c.place[v] = int32(i), place
		}
	}
	for i := range f.Blocks {
		if err := c.block(int32(i)); err != nil {
			return fmt.Errorf("b%d: %w", i, err)
		}
	}
	return nil
}

type checker struct {
	*Func
	home  []int32
	place []int // in the block, from 1
	seen  []Value
	stamp Value
}

func (c *checker) block(b int32) error {
	block := &c.Blocks[b]
	if b != EntryBlock && len(block.Preds) == 0 {
		return nil
	}
	for _, s := range block.Succs {
		if s != NoBlock && !slices.Contains(c.Blocks[s].Preds, b) {
			return fmt.Errorf("not a predecessor of b%d", s)
		}
	}
	if (block.Cond != 0) != (block.Succs[1] != NoBlock) || (block.Succs[0] == NoBlock) != (b == ExitBlock) {
		return errors.New("wrong number of successors")
	}
	if block.Cond != 0 && (c.At(block.Cond).Type != Bool || !c.reaches(block.Cond, b, len(c.Insts))) {
		return errors.New("bad condition")
	}
	for v := block.First; v != 0; v = c.At(v).Next {
		in := c.At(v)
		args := c.Args(in)
		if in.Op == Phi && len(args) != len(block.Preds) {
			return fmt.Errorf("v%d: %d arguments for %d predecessors", v, len(args), len(block.Preds))
		}
		for i, a := range args {
			at, place := b, c.place[v]
			if in.Op == Phi {
				at, place = block.Preds[i], len(c.Insts)
			}
			if a == 0 && in.Op == Image {
				continue
			}
			if !c.reaches(a, at, place) {
				return fmt.Errorf("v%d: %v: v%d is not defined on every path", v, in.Op, a)
			}
			if want := c.operandType(in, i); want != Void && c.At(a).Type != want {
				return fmt.Errorf("v%d: %v: v%d is %v, not %v", v, in.Op, a, c.At(a).Type, want)
			}
		}
	}
	return nil
}

// operandType returns the type that an operand must have, or Void if it is free.
func (c *checker) operandType(in *Inst, i int) Type {
	switch in.Op {
	case Phi:
		return in.Type
	case Select, Merge:
		if i == 0 {
			return Bool
		}
		return in.Type
	case Shl, Shr, Sar:
		return [...]Type{in.Type, B32}[i]
	case Pack, MulHiU, MulHiS, BitCount, BitReverse, FindLSB, FindMSB, SToF, UToF, HalfToF, FToHalf, WriteLane, ReadLane, Reduce, Shuffle:
		return B32
	case Lo, Hi:
		return B64
	case Ballot, Any, AnyOr:
		return Bool
	case GlobalPtr, WindowPtr, Fault:
		return [...]Type{B64, Bool, B64}[i]
	case BufferPtr, GDSPtr, Export, ReadFirst:
		return [...]Type{B32, Bool, B64}[i]
	}
	if in.Op.IsArithmetic() {
		return in.From
	}
	return Void
}

// reaches reports whether v is defined on every path to a place in block b.
func (c *checker) reaches(v Value, b int32, place int) bool {
	switch {
	case c.Is(v, Floating):
		return true
	case c.place[v] == 0:
		return false
	case c.home[v] == b:
		return c.place[v] < place
	}
	c.stamp++
	c.seen[c.home[v]] = c.stamp
	for work := []int32{b}; len(work) > 0; {
		b, work = work[len(work)-1], work[:len(work)-1]
		if b == EntryBlock {
			return false
		}
		for _, p := range c.Blocks[b].Preds {
			if c.seen[p] != c.stamp {
				c.seen[p] = c.stamp
				work = append(work, p)
			}
		}
	}
	return true
}
