#include "waves.h"

// Each lane calls the record that it names. s[0:3] has 16 bytes for each thread, s[4:7] is the table, and s8 is the group.
program SIZED(by_table)
    v_lshl_add_u32 v0, s8, 6, v0
    buffer_load_dword v2, v0, s[0:3], 0 idxen
    MASK(s_mov) MASK_IN(21), EXEC
    s_waitcnt vmcnt(0)
1:  v_readfirstlane_b32 s14, v2              // the link registers are scratch here
    s_lshl_b32 s15, s14, 4
    s_buffer_load_dwordx4 s[24:27], s[4:7], s15
    s_waitcnt lgkmcnt(0)
    v_cmp_eq_u32 MASK_IN(23), s14, v2        // a mask just below the target
    MASK(s_and_saveexec) MASK_IN(19), MASK_IN(23)
    s_bitcmp1_b32 s14, 0                     // SCC, for the callee
label SIZED(table_call)
    s_swappc_b64 s[14:15], s[24:25]
    MASK(s_xor) EXEC, EXEC, MASK_IN(19)
    s_cbranch_execnz 1b
    MASK(s_mov) EXEC, MASK_IN(21)

    s_getpc_b64 s[14:15]
label SIZED(after_getpc)
2:  v_mov_b32 v2, s14
    s_and_b32 s9, s8, 3
    s_lshl_b32 s9, s9, 2
    s_add_u32 s10, s14, 6f - 2b
    s_addc_u32 s11, s15, 0
    s_load_dword s9, s[10:11], s9
    v_mov_b32 v3, 0
    s_waitcnt lgkmcnt(0)
    s_add_u32 s14, s14, s9
    s_addc_u32 s15, s15, 0
    s_setpc_b64 s[14:15]
3:  v_add_nc_u32 v3, 100, v3
4:  v_add_nc_u32 v3, 10, v3
5:  v_add_nc_u32 v3, 1, v3
    buffer_store_dwordx3 v[1:3], v0, s[0:3], 0 idxen offset:4
    s_endpgm
6:  .long 4b - 2b, 3b - 2b, 5b - 2b, 3b - 2b, 0xffffffff

// Callees, 256 bytes apart. See callee() in calls.c.
program SIZED(callees)
.set number, 0
.rept 31
    .p2align 8
    s_cselect_b32 s28, s26, s27
    v_add_nc_u32 v1, s28, v0
    v_cmp_lt_u32 MASK_IN(13), number, v0     // a mask just below the link registers
    MASK(s_and_saveexec) MASK_IN(31), MASK_IN(13)
    s_cbranch_execz 1f
    v_mul_lo_u32 v1, v1, 2 * number + 3
1:  MASK(s_mov) EXEC, MASK_IN(31)
    s_setpc_b64 s[14:15]
    .set number, number + 1
.endr

#if __AMDGCN_WAVEFRONT_SIZE__ == 32

// Calls s[4:5], and then the routine that s[6:7] points to.
program by_user_data
    v_mov_b32 v1, v0
    s_swappc_b64 s[14:15], s[4:5]
    s_load_dwordx2 s[14:15], s[6:7], 0
    s_waitcnt lgkmcnt(0)
    s_swappc_b64 s[14:15], s[14:15]
    buffer_store_dword v1, v0, s[0:3], 0 idxen
    s_endpgm

label add_seven
    v_add_nc_u32 v1, 7, v1
    s_setpc_b64 s[14:15]

label square
    v_mul_lo_u32 v1, v1, v1
    s_setpc_b64 s[14:15]

// Calls s[8:9], and then leaves through it.
label twice
    s_mov_b64 s[20:21], s[14:15]
    s_swappc_b64 s[14:15], s[8:9]
    s_mov_b64 s[14:15], s[20:21]
    s_setpc_b64 s[8:9]

// An NGG passthrough program. The fetch shader in s[8:9] gives a position in v[12:13] and a colour in v[16:19].
program fetching
    s_mov_b32 exec_lo, -1
    s_barrier
    s_bfe_u32 s0, s3, 0x40018
    s_cbranch_scc1 1f
    s_bfe_u32 s0, s2, 0x9000c
    s_bfe_u32 s1, s2, 0x90016
    s_lshl_b32 s1, s1, 12
    s_or_b32 m0, s0, s1
    s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
1:  s_bfe_u32 s0, s3, 0x80008
    s_bfm_b64 exec, s0, 0
    exp prim v0, off, off, off done
    s_and_b32 s0, s3, 0xff
    s_bfm_b64 exec, s0, 0
    s_swappc_b64 s[8:9], s[8:9]
    v_mov_b32 v14, 0
    v_mov_b32 v15, 1.0
    exp pos0 v12, v13, v14, v15 done
    exp param0 v16, v17, v18, v19
    s_endpgm

// s[10:11] points to the buffers of positions and colours.
.macro fetch name, colour_index
label \name
    s_load_dwordx8 s[16:23], s[10:11], 0
    s_waitcnt lgkmcnt(0)
    buffer_load_format_xy v[12:13], v5, s[16:19], 0 idxen
    buffer_load_format_xyzw v[16:19], \colour_index, s[20:23], 0 idxen
    s_waitcnt vmcnt(0)
    s_setpc_b64 s[8:9]
.endm
    fetch colour_of_vertex, v5
    fetch colour_of_instance, v8

#endif
