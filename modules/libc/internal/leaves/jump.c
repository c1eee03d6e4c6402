#include "leaves.h"

// jmp_buf is laid out as in FreeBSD's amd64 _setjmp: the return address, rbx, rsp,
// rbp, r12 to r15, the x87 control word and MXCSR. A jump keeps the current exception flags.
__asm__(
	".pushsection .text\n"
	".globl leaves_setjmp, leaves_longjmp\n"
	".hidden leaves_setjmp, leaves_longjmp\n"
	"leaves_setjmp:\n"
	"	mov (%rsp), %rax\n"
	"	mov %rax, 0(%rdi)\n"
	"	mov %rbx, 8(%rdi)\n"
	"	mov %rsp, 16(%rdi)\n"
	"	mov %rbp, 24(%rdi)\n"
	"	mov %r12, 32(%rdi)\n"
	"	mov %r13, 40(%rdi)\n"
	"	mov %r14, 48(%rdi)\n"
	"	mov %r15, 56(%rdi)\n"
	"	fnstcw 64(%rdi)\n"
	"	stmxcsr 68(%rdi)\n"
	"	xor %eax, %eax\n"
	"	ret\n"
	"leaves_longjmp:\n"
	"	stmxcsr -4(%rsp)\n"
	"	andl $0x3f, -4(%rsp)\n"
	"	mov 68(%rdi), %eax\n"
	"	and $~0x3f, %eax\n"
	"	or %eax, -4(%rsp)\n"
	"	ldmxcsr -4(%rsp)\n"
	"	fldcw 64(%rdi)\n"
	"	mov 8(%rdi), %rbx\n"
	"	mov 24(%rdi), %rbp\n"
	"	mov 32(%rdi), %r12\n"
	"	mov 40(%rdi), %r13\n"
	"	mov 48(%rdi), %r14\n"
	"	mov 56(%rdi), %r15\n"
	"	mov 0(%rdi), %rcx\n"
	"	mov 16(%rdi), %rsp\n"
	"	mov %rcx, (%rsp)\n"
	"	mov %esi, %eax\n"
	"	cmp $1, %eax\n" // 0 becomes 1
	"	adc $0, %eax\n"
	"	ret\n"
	".popsection\n");

void leaves_setjmp(void), leaves_longjmp(void);

const struct leaf leaves_jump[] = {
	ALIAS(setjmp, leaves_setjmp), ALIAS(_setjmp, leaves_setjmp), ALIAS(sigsetjmp, leaves_setjmp),
	ALIAS(longjmp, leaves_longjmp), ALIAS(_longjmp, leaves_longjmp), ALIAS(siglongjmp, leaves_longjmp),
	{0},
};
