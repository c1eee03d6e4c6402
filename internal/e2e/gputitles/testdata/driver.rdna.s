// Adds the word at s[4:5] to the lane's word of the buffer in s[0:3].
    .globl trail
    .p2align 8
trail:
    s_load_dword s8, s[4:5], 0
    v_lshl_add_u32 v0, s6, 6, v0
    v_lshlrev_b32 v0, 2, v0
    buffer_load_dword v1, v0, s[0:3], 0 offen
    s_waitcnt 0
    v_add_nc_u32 v1, s8, v1
    buffer_store_dword v1, v0, s[0:3], 0 offen
    s_endpgm
