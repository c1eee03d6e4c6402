#include "waves.h"

// Packs the odd numbers of s[0:3] into s[4:7], in order, and leaves running sums in their place.
// s8 is the number of groups in a row; s9 and s10 are the group, and s12 the wave's place. A group has 128 threads.
program SIZED(compact)
    s_mov_b32 s20, 0xe0040000
    s_mov_b32 s21, 0xf
    s_load_dwordx4 s[20:23], s[20:21], 0
    s_waitcnt lgkmcnt(0)
    s_buffer_load_dwordx2 s[20:21], s[20:23], 0x20
    s_waitcnt lgkmcnt(0)
    s_swappc_b64 s[14:15], s[20:21]

    s_mul_i32 s10, s10, s8
    s_add_i32 s9, s9, s10
    v_lshl_add_u32 v0, s9, 7, v0
    buffer_load_dword v1, v0, s[0:3], 0 idxen
    s_waitcnt vmcnt(0)

    // The wave's first number says how long it dawdles, so that later waves would overtake it.
    v_readfirstlane_b32 s16, v1
    s_lshr_b32 s16, s16, 23
1:  buffer_load_dword v1, v0, s[0:3], 0 idxen glc dlc
    s_waitcnt vmcnt(0)
    s_sub_u32 s16, s16, 1
    s_cbranch_scc0 1b

    v_and_b32 v2, 1, v1
    v_cmp_ne_u32 VCC, 0, v2
    MASK(s_bcnt1_i32) s16, VCC
    v_mov_b32 v2, s16
    s_bfe_u32 m0, s12, 0xb0006                       // the wave's id, which is no part of the address
    s_nop 0
    ds_ordered_count v3, v2 offset:0x0108 gds        // add at 8, and release
    ds_ordered_count v5, v1 offset:0x8110 gds        // add the first three lanes' numbers from 16 on, and release
    ds_ordered_count v4, v0 offset:0x130c gds        // swap at 12, release and done
    s_waitcnt lgkmcnt(0)
    v_readfirstlane_b32 s16, v3
    v_readfirstlane_b32 s17, v4
    v_mbcnt_lo_u32_b32 v3, vcc_lo, s16
#if __AMDGCN_WAVEFRONT_SIZE__ == 64
    v_mbcnt_hi_u32_b32 v3, vcc_hi, v3
#endif
    v_mov_b32 v2, s17
    buffer_store_dword v5, v0, s[0:3], 0 idxen
    MASK(s_mov) EXEC, VCC
    buffer_store_dwordx2 v[1:2], v3, s[4:7], 0 idxen
    s_endpgm
