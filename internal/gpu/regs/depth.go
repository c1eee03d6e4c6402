package regs

import "errors"

// StencilFace is the stencil state of front or back faces. Its operations are the hardware's StencilOp.
type StencilFace struct {
	Compare, Fail, Pass, DepthFail uint8
	// Test is the value to compare with, and Operand the one that operations use.
	Test, Operand, CompareMask, WriteMask uint8
}

// DepthStencil is the DB's state. Comparisons have a bit each for less, equal and greater.
type DepthStencil struct {
	Target                       DepthTarget
	Test, Write, Bounds, Stencil bool
	Compare                      uint8
	MinBounds, MaxBounds         float32
	Front, Back                  StencilFace
	// ClearDepth makes a draw write the target's clear value in place of its own depth.
	ClearDepth bool
	// Expand makes a draw write out the tiles that HTILE has as cleared or compressed.
	Expand bool
}

// Used reports whether a draw needs the target.
func (d *DepthStencil) Used() bool { return d.Test || d.Bounds || d.Stencil || d.Expand }

// Written reports whether a draw may change the target.
func (d *DepthStencil) Written() bool {
	return d.Write || d.Expand || d.Stencil && (d.Front.writes() || d.Back.writes())
}

func (f *StencilFace) writes() bool { return f.WriteMask != 0 && f.Fail|f.Pass|f.DepthFail != 0 }

// DepthTarget decodes the depth and stencil surface.
func (c *Context) DepthTarget() DepthTarget {
	const tileSurfaceEnable, tileStencilDisable = 29, 29
	info, view, size := c[DBZInfo], c[DBDepthView], c[DBDepthSize]
	t := DepthTarget{
		Surface: Surface{
			Width: Field(size, 0, 14) + 1, Height: Field(size, 16, 14) + 1,
			Levels: Field(info, 16, 4) + 1, Level: Field(view, 26, 4),
			FirstSlice: Field(view, 0, 13), LastSlice: Field(view, 13, 11) | Field(view, 30, 2)<<11,
			Samples:     1 << Field(info, 2, 2),
			SwizzleMode: Field(info, 4, 5),
		},
		DepthClear: c[DBDepthClear], StencilClear: Field(c[DBStencilClear], 0, 8),
	}
	if address := Address(c[DBZReadBase], c[DBZReadBaseHi]); address != 0 && Field(info, 0, 2) != 0 {
		t.Format, t.Depth = DepthFormat(Field(info, 0, 2)), address
	}
	if bit(c[DBStencilInfo], 0) {
		t.Stencil, t.StencilSwizzleMode = Address(c[DBZReadBase+1], c[DBZReadBaseHi+1]), Field(c[DBStencilInfo], 4, 5)
	}
	if bit(info, tileSurfaceEnable) {
		t.HTile = Address(c[DBHTileBase], c[DBHTileBaseHi])
		t.TileStencil = t.Stencil != 0 && !bit(c[DBStencilInfo], tileStencilDisable)
	}
	return t
}

// DepthStencil decodes the tests. Those that have no surface are off.
func (c *Context) DepthStencil(d *DepthStencil) error {
	const (
		stencilEnable, depthEnable, writeEnable, boundsEnable, backfaceEnable = 0, 1, 2, 3, 7 // DB_DEPTH_CONTROL
		depthClear, stencilClear, depthCopy, stencilCopy                      = 0, 1, 2, 3    // DB_RENDER_CONTROL
		stencilUncompressed, depthUncompressed                                = 5, 6
		depthReadOnly, stencilReadOnly                                        = 24, 25 // DB_DEPTH_VIEW
		always, replaceTest                                                   = 7, 3
	)
	control, render := c[DBDepthControl], c[DBRenderControl]
	if bit(render, depthCopy) || bit(render, stencilCopy) {
		return errors.New("DB_RENDER_CONTROL: copying depth or stencil to a colour target is not implemented")
	}
	*d = DepthStencil{Target: c.DepthTarget()}
	d.Expand = d.Target.HTile != 0 && d.Target.Depth|d.Target.Stencil != 0 && !c.writesColor() &&
		(bit(render, depthUncompressed) || bit(render, stencilUncompressed))
	if d.Target.Depth != 0 && bit(control, depthEnable) {
		d.Test, d.Compare = true, uint8(Field(control, 4, 3))
		d.Write = bit(control, writeEnable) && !bit(c[DBDepthView], depthReadOnly)
		if d.ClearDepth = d.Write && bit(render, depthClear); d.ClearDepth {
			d.Compare = always
		}
	}
	if d.Target.Depth != 0 && bit(control, boundsEnable) {
		d.Bounds, d.MinBounds, d.MaxBounds = true, c.float(DBDepthBounds), c.float(DBDepthBounds+1)
	}
	if d.Stencil = d.Target.Stencil != 0 && bit(control, stencilEnable); d.Stencil {
		d.Front, d.Back = c.stencilFace(0), c.stencilFace(int(Field(control, backfaceEnable, 1)))
		if bit(render, stencilClear) {
			d.Front = StencilFace{always, replaceTest, replaceTest, replaceTest, uint8(d.Target.StencilClear), 0, 0, 0xff}
			d.Back = d.Front
		}
		if bit(c[DBDepthView], stencilReadOnly) {
			d.Front.WriteMask, d.Back.WriteMask = 0, 0
		}
	}
	switch {
	case d.Used() && control>>30 != 0:
		return errors.New("DB_DEPTH_CONTROL: colour writes that depend on a failed depth test are not implemented")
	case d.Write && c[DBZWriteBase] != 0 && Address(c[DBZWriteBase], c[DBZWriteBaseHi]) != d.Target.Depth: // a retail title leaves it 0
		return errors.New("DB_Z_WRITE_BASE: a surface other than DB_Z_READ_BASE's is not implemented")
	}
	return nil
}

func (c *Context) stencilFace(back int) StencilFace {
	operations, values := c[DBStencilControl]>>(12*back), c[DBStencilRefMask+back]
	return StencilFace{
		Compare: uint8(Field(c[DBDepthControl], 8+12*back, 3)),
		Fail:    uint8(Field(operations, 0, 4)), Pass: uint8(Field(operations, 4, 4)), DepthFail: uint8(Field(operations, 8, 4)),
		Test: uint8(values), CompareMask: uint8(values >> 8), WriteMask: uint8(values >> 16), Operand: uint8(values >> 24),
	}
}
