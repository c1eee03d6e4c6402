/* The layout of a PS5 binary. The packer replaces the last segment with link tables of its own. */
PHDRS {
  code PT_LOAD FLAGS(1);
  constants PT_LOAD FLAGS(4);
  relro PT_LOAD FLAGS(6);
  data PT_LOAD FLAGS(6);
  tables PT_LOAD FLAGS(6);
  tls PT_TLS;
  dynamic PT_DYNAMIC;
  unwind PT_GNU_EH_FRAME;
}
SECTIONS {
  . = 0;
  /* Address 0 means "none", so no function may be there. */
  .text : { QUAD(0xcccccccccccccccc) QUAD(0xcccccccccccccccc) KEEP(*(.init)) *(.text .text.*) } :code =0xcccccccc
  .plt : { *(.plt) *(.iplt) } :code

  . = ALIGN(0x4000);
  .rodata : { QUAD(0) *(.rodata .rodata.*) } :constants
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) } :constants
  .eh_frame : { KEEP(*(.eh_frame)) } :constants
  .eh_frame_hdr : { *(.eh_frame_hdr) } :constants :unwind

  . = ALIGN(0x4000);
  .tdata : { *(.tdata .tdata.*) } :relro :tls
  .tbss : { *(.tbss .tbss.*) } :relro :tls
  .got : { QUAD(0) *(.got) *(.got.plt) } :relro
  .init_array : {
    HIDDEN(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
    HIDDEN(__init_array_end = .);
  } :relro
  .fini_array : {
    HIDDEN(__fini_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*))) KEEP(*(.fini_array))
    HIDDEN(__fini_array_end = .);
  } :relro
  .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) } :relro
  .sce_param : { KEEP(*(.sce_param)) } :relro

  . = ALIGN(0x4000);
  .data : { QUAD(0) *(.data .data.*) } :data
  .bss : { *(.bss .bss.*) *(COMMON) } :data

  . = ALIGN(0x4000);
  .dynsym : { *(.dynsym) } :tables
  .dynstr : { *(.dynstr) } :tables
  .hash : { *(.hash) } :tables
  .rela.dyn : { *(.rela.dyn) } :tables
  .rela.plt : { *(.rela.plt) } :tables
  .dynamic : { *(.dynamic) } :tables :dynamic
}
