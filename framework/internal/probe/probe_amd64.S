.intel_syntax noprefix
.text
#define FUNCTION(name) .globl name; .type name, @function; name:

// Counts to rdi in a flag, the red zone, r11, r14, the top of ymm15 and the x87 stack, and returns the sum: 6 * rdi.
FUNCTION(probe_spin)
    push r14
    xor eax, eax
    xor r11d, r11d
    xor r14d, r14d
    mov [rsp-120], rax
    vpxor ymm15, ymm15, ymm15
    vpcmpeqq ymm3, ymm3, ymm3
    fld1
    fldz
1:  stc
    vpsubq ymm15, ymm15, ymm3
    lea r11, [r11+1]
    adc rax, 0
    inc qword ptr [rsp-120]
    inc r14
    fadd st, st(1)
    dec rdi
    jnz 1b
    vextracti128 xmm0, ymm15, 1
    vmovq rdi, xmm0
    fistp qword ptr [rsp-8]
    fstp st(0)
    add rax, rdi
    add rax, r11
    add rax, r14
    add rax, [rsp-120]
    add rax, [rsp-8]
    vzeroupper
    pop r14
    ret

// Counts to rdi in the top of zmm31, under a mask in k1.
FUNCTION(probe_spin_avx512)
    vpxorq zmm31, zmm31, zmm31
    vpternlogq zmm17, zmm17, zmm17, 0xff
    kxnorw k1, k1, k1
1:  vpsubq zmm31{k1}, zmm31, zmm17
    dec rdi
    jnz 1b
    vextracti32x4 xmm0, zmm31, 3
    vmovq rax, xmm0
    vzeroupper
    ret

// Sets [rdi] to 1, spins until it is something else, and returns r9, which starts as rsi.
FUNCTION(probe_wait)
    mov r9, rsi
    mov qword ptr [rdi], 1
1:  cmp qword ptr [rdi], 1
    je 1b
    mov rax, r9
    ret

FUNCTION(probe_store)
    mov [rdi], rsi
    ret

// Loses both the stack and the program counter, with the direction flag set.
FUNCTION(probe_wild)
    std
    mov rsp, 0x41414141
    jmp rsp

FUNCTION(probe_trap)
    ud2
    mov eax, 7
    ret

.section .note.GNU-stack, "", @progbits
