/* The context switch. A switch is a function call, so only callee-saved registers need keeping.
 *
 * int gyre__switch(void **save_sp, void *load_sp, int result);
 * The other side's call returns `result`. gyre__jump is the same; see context.h for its use.
 * void gyre__pose_as(void *saved_sp, void (*fn)(void *), void *arg);
 * Calls `fn` on this stack, but tells unwinders that its caller is the context saved at `saved_sp`.
 * gyre__start is where a new context's first switch returns to; see context.h for its frame.
 *
 * There is deliberately no note claiming shadow-stack support. */
#if defined(__x86_64__)

    .macro define_switch name, leave:vararg
    .text
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 5
\name:
    .cfi_startproc
    .irp register, rbp, rbx, r12, r13, r14, r15
    pushq %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\register, 0
    .endr
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    popq %\register
    .cfi_adjust_cfa_offset -8
    .cfi_restore %\register
    .endr
    movl %edx, %eax
    \leave
    .cfi_endproc
    .size \name, . - \name
    .endm

    .macro jump_back
    popq %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    jmp *%rcx
    .endm

    define_switch gyre__switch, ret
    define_switch gyre__jump, jump_back

    .globl gyre__pose_as
    .hidden gyre__pose_as
    .type gyre__pose_as, @function
gyre__pose_as:
    .cfi_startproc
    pushq %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbx, 0
    movq %rdi, %rbx
    movq %rdx, %rdi
    .cfi_remember_state
    .cfi_def_cfa %rbx, 56
    .cfi_offset %rbp, -16
    .cfi_offset %rbx, -24
    .cfi_offset %r12, -32
    .cfi_offset %r13, -40
    .cfi_offset %r14, -48
    .cfi_offset %r15, -56
    call *%rsi
    .cfi_restore_state
    popq %rbx
    .cfi_adjust_cfa_offset -8
    .cfi_restore %rbx
    ret
    .cfi_endproc
    .size gyre__pose_as, . - gyre__pose_as

    .globl gyre__start
    .hidden gyre__start
    .type gyre__start, @function
    .cfi_startproc
    .cfi_undefined %rip /* ends the unwind chain */
    nop                 /* unwinders look one byte before a return address */
gyre__start:
    call *%r15
    ud2
    .cfi_endproc
    .size gyre__start, . - gyre__start

#elif defined(__aarch64__)

    .text
    .globl gyre__switch
    .hidden gyre__switch
    .type gyre__switch, %function
    .globl gyre__jump
    .hidden gyre__jump
    .type gyre__jump, %function
    .p2align 4
gyre__switch:
gyre__jump:
    .cfi_startproc
    sub sp, sp, #160
    .cfi_def_cfa_offset 160
    stp x19, x20, [sp, #0]
    stp x21, x22, [sp, #16]
    stp x23, x24, [sp, #32]
    stp x25, x26, [sp, #48]
    stp x27, x28, [sp, #64]
    stp d8, d9, [sp, #80]
    stp d10, d11, [sp, #96]
    stp d12, d13, [sp, #112]
    stp d14, d15, [sp, #128]
    stp x29, x30, [sp, #144]
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x9, sp
    str x9, [x0]
    mov sp, x1
    ldp x19, x20, [sp, #0]
    ldp x21, x22, [sp, #16]
    ldp x23, x24, [sp, #32]
    ldp x25, x26, [sp, #48]
    ldp x27, x28, [sp, #64]
    ldp d8, d9, [sp, #80]
    ldp d10, d11, [sp, #96]
    ldp d12, d13, [sp, #112]
    ldp d14, d15, [sp, #128]
    ldp x29, x30, [sp, #144]
    mov w0, w2
    add sp, sp, #160
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size gyre__switch, . - gyre__switch

    .globl gyre__pose_as
    .hidden gyre__pose_as
    .type gyre__pose_as, %function
gyre__pose_as:
    .cfi_startproc
    stp x19, x30, [sp, #-16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x19, -16
    .cfi_offset x30, -8
    mov x19, x0
    mov x0, x2
    .cfi_remember_state
    .cfi_def_cfa x19, 160
    .irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
    .cfi_offset \number, 8 * (\number - 19) - 160
    .endr
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    blr x1
    .cfi_restore_state
    ldp x19, x30, [sp], #16
    .cfi_def_cfa_offset 0
    .cfi_restore x19
    .cfi_restore x30
    ret
    .cfi_endproc
    .size gyre__pose_as, . - gyre__pose_as

    .globl gyre__start
    .hidden gyre__start
    .type gyre__start, %function
    .cfi_startproc
    .cfi_undefined x30 /* ends the unwind chain */
    nop                /* unwinders look just before a return address */
gyre__start:
    blr x19
    brk #0
    .cfi_endproc
    .size gyre__start, . - gyre__start

#endif

    .section .note.GNU-stack, "", %progbits
