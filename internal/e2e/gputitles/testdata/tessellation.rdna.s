// The front half of a hull program: stores each vertex's id in LDS.
    .globl stores_ids
    .p2align 8
stores_ids:
    s_bfm_b64 s[20:21], s3, 0
    s_mov_b32 exec_lo, s20
    v_lshlrev_b32 v20, 2, v3
    ds_write_b32 v20, v2
    s_setpc_b64 s[6:7]
