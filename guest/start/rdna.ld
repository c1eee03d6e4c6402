/* A title's RDNA code and its constants, as one block that may be put at any multiple of 256. */
SECTIONS {
  . = 0;
  .text : { *(.text .text.*) *(.rodata .rodata.*) }
  /DISCARD/ : { *(.note .note.*) *(.AMDGPU.*) *(.comment) *(.eh_frame) }
}
