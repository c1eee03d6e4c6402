// Wave32 programs for the tests, 256 bytes apart. s[0:3] is the buffer for results.
.macro program
	.p2align 8
.endm

// Stores s8 plus a literal, which the tests patch.
program
	v_mov_b32 v1, 0x12345
	v_add_nc_u32 v1, s8, v1
	buffer_store_dword v1, off, s[0:3], 0
	s_endpgm

// Stores through the pointer in s[4:5].
program
	v_mov_b32 v1, 0
	global_store_dword v1, v1, s[4:5]
	s_endpgm

// Cannot be translated.
program
	s_nop 0
	s_sethalt 1
	s_endpgm

// Calls the target of record s8 + the group's id of the table in s[4:7], and stores what it returns.
program
	s_add_i32 s8, s8, s16
	s_lshl_b32 s8, s8, 4
	s_buffer_load_dwordx2 s[10:11], s[4:7], s8
	s_waitcnt lgkmcnt(0)
	s_swappc_b64 s[14:15], s[10:11]
	buffer_store_dword v1, off, s[0:3], 0
	s_endpgm

// Three callees.
.irp n, 1, 2, 3
program
	v_mov_b32 v1, \n
	s_setpc_b64 s[14:15]
.endr

// A vertex program: three corners of the rectangle from (-1, -1) to (0, 1), whose parameter is the
// position. Vertex s8 % 3 is at the right angle.
program
	v_add_nc_u32 v5, s8, v5
	v_subrev_nc_u32 v0, 3, v5
	v_min_u32 v5, v5, v0
	v_cmp_eq_u32 vcc_lo, 1, v5
	v_cndmask_b32 v0, -1.0, 0, vcc_lo
	v_cmp_eq_u32 vcc_lo, 2, v5
	v_cndmask_b32 v1, -1.0, 1.0, vcc_lo
	v_mov_b32 v2, 0
	v_mov_b32 v3, 1.0
	exp pos0 v0, v1, v2, v3 done
	exp param0 v0, v1, v2, v3
	s_endpgm

// A pixel program: red is s0, and green the parameter's y.
program
	s_mov_b32 m0, s16
	v_interp_p1_f32 v2, v0, attr0.y
	v_interp_p2_f32 v2, v1, attr0.y
	v_mov_b32 v0, s0
	exp mrt0 v0, v2, v0, v0 done vm
	s_endpgm
program
