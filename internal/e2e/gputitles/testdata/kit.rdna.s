// Stores each thread's number. s[0:3] is the buffer, and s4 the group.
    .globl from_assembly
    .p2align 8
from_assembly:
    v_lshl_add_u32 v0, s4, 6, v0
    v_lshlrev_b32 v1, 2, v0
    buffer_store_dword v0, v1, s[0:3], 0 offen
    s_endpgm
