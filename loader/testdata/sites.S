// Every way of using FS, and bytes that only look like one. The test builds this twice, with SEG as
// fs and as gs: relinking the first must give the second, byte for byte.
#define JOIN(a, b, c) a##b##c
#define BASE(verb, seg) JOIN(verb, seg, base)
#define LOOKALIKE .byte 0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0

.macro function name
    .p2align 4, 0xcc
\name:
    .cfi_startproc
.endm

// An exported label lets the test name an address.
.macro mark name
    .globl \name
    .type \name, @object
\name:
.endm

    .text
    .globl main
    .hidden main
function main
    mov %SEG:0, %rax
    mov %SEG:0x28, %r15
    movl $0x64646464, %SEG:-8
    add %SEG:(%rax,%rbx,8), %ecx
    lock cmpxchg %rcx, %SEG:(%rdx)
    incw %SEG:2
    push %SEG:16
    call *%SEG:16
    movabs %SEG:0x64, %rax
    movsb %SEG:(%rsi), %es:(%rdi)
    rep movsq %SEG:(%rsi), %es:(%rdi)
    lodsl %SEG:(%rsi), %eax
    fldt %SEG:-16
    movdqa %SEG:-32, %xmm9
    vmovups %ymm1, %SEG:-64
    vpermq $0x64, %SEG:(%r9), %ymm2
    vmovups %SEG:-64, %zmm1
    mov %SEG:(%eax), %eax
    .byte 0x66, 0x66, 0x66 // how linkers pad a relaxed TLS access
    mov %SEG:0, %rax
    .byte PREFIX, 0x66, 0x66, PREFIX, 0x48, 0x8b, 0x00
    BASE(rd, SEG) %rax
    BASE(wr, SEG) %r10
    BASE(rd, SEG) %ecx

    // Immediates, displacements and ModRM bytes.
    movabs $0x25048b4864, %rax
    mov $0x008b64, %eax
    mov 0x008b64(%rax), %eax
    mov 0x8b(%rsp), %esp
    movl $0x050f, (%rax)
    mov $0xc0ae0ff3, %eax
    add $0x64, %al
    mov (%rax), %eax
    movabs $0x0102c0780f66, %rax

    jmp 1f
2:  LOOKALIKE
1:  lea 2b(%rip), %rax
    jmp *%SEG:24
    .cfi_endproc

function data_between_branches
    test %edi, %edi
    jz 1f
    ret
mark doubtful_data
    LOOKALIKE
    .byte 0xb8 // would swallow the next instruction's prefix
1:  mov %SEG:0, %rax
    ret
    .cfi_endproc

function data_after_a_call_that_never_returns
    test %edi, %edi
    jz 1f
    call main
    .p2align 3
2:  LOOKALIKE
    ret
1:  mov 2b(%rip), %rax
    mov %SEG:0, %rax
    ret
    .cfi_endproc

function table_inside_the_code
    lea 9f(%rip), %rcx
    movslq (%rcx,%rdi,4), %rax
    add %rcx, %rax
    jmp *%rax
9:  .long 1f - 9b, 2f - 9b, 3f - 9b
    .org 9b + 0x64, 0xcc // the first entry now reads 64 00 00: add %al, %fs:(%rax)
1:  mov %SEG:8, %rax
    ret
2:  mov %SEG:(%rdi), %rax
    ret
    .org 9b + 0x50f, 0xcc // and this one 0f 05: syscall
3:  mov %rsi, %SEG:(%rdi)
    ret
    .cfi_endproc

function table_among_the_constants
    lea 9f(%rip), %rcx
    movslq (%rcx,%rdi,4), %rax
    add %rcx, %rax
    jmp *%rax
1:  mov %SEG:(%rdi), %rax
2:  mov %SEG:(%rsi), %rax
    ret
    .cfi_endproc
    .section .rodata
9:  .long 1b - 9b, 2b - 9b
    .text

function handler_that_no_jump_reaches
    .cfi_lsda 0x1b, exception_table
    call main
1:  ret
mark doubtful_handler
    mov %SEG:(%rax), %rdi
    jmp 1b
    .cfi_endproc

function other_kinds
mark site_syscall
    syscall
mark site_extrq
    extrq $8, $16, %xmm9
mark site_insertq
    insertq %xmm2, %xmm1
mark site_movntsd
    movntsd %xmm0, 8(%rax)
mark site_sha1
    sha1rnds4 $1, (%rax), %xmm1
mark site_sha256
    sha256rnds2 %xmm10, %xmm1
mark site_monitorx
    monitorx
mark site_mwaitx
    mwaitx
mark site_clzero
    clzero
mark site_rdpru
    rdpru
    movntps %xmm0, (%rax) // these share opcodes with those above
    rdtscp
    lfence
    ret
    .cfi_endproc

    // No unwind data from here on.
    .p2align 4, 0xcc
mark doubtful_leaf
    mov %SEG:(%rdi), %rax
    movabs $0x25048b4864, %rcx
    ret

    .p2align 4, 0xcc
    .globl exported_leaf
    .type exported_leaf, @function
exported_leaf:
    mov %SEG:(%rdi), %rax
    ret

    .p2align 4, 0xcc
    LOOKALIKE
    .p2align 4, 0xcc
    .ascii "and some words, written down and stored amid the code\0"
    .set state, 1
    .rept 16384
    .set state, (state * 1103515245 + 12345) & 0x7fffffff
    .byte (state >> 16) & 0xff
    .endr

    .fill 16, 1, 0xcc
    .p2align 4, 0xcc
    mov %SEG:(%rdi), %rax
    ret

    .section .rodata
    LOOKALIKE
    ret
exception_table:
    .byte 0xff, 0xff, 1, 0
