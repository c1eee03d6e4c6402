// The front half of a geometry program: stores each vertex's id, plus s8 for each instance, in LDS.
    .globl stores_points
    .p2align 8
stores_points:
    s_bfm_b64 s[20:21], s3, 0
    s_mov_b32 exec_lo, s20
    s_bfe_u32 s20, s3, 0x40018
    v_mbcnt_lo_u32_b32 v20, -1, 0
    v_lshl_add_u32 v20, s20, 5, v20
    v_lshlrev_b32 v20, 2, v20
    v_mad_u32_u24 v21, v8, s8, v5
    ds_write_b32 v20, v21
    s_setpc_b64 s[6:7]
