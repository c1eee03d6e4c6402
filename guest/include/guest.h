// Short type names, and the macros that talk to the packer.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#ifdef __cplusplus
#define BEGIN_C extern "C" {
#define END_C }
#else
#define BEGIN_C
#define END_C
#endif

// Marks a definition that other modules may import. Everything else is private.
#define EXPORT __attribute__((visibility("default")))

// Imports a symbol from the given library, whatever the table of known names says:
//     IMPORT_FROM("libSceLibcInternal", printf);
#define IMPORT_FROM(library, symbol) \
    __asm__(".pushsection .import_libraries,\"\",@progbits\n.asciz \"" #symbol "=" library "\"\n.popsection")

// Declares a symbol that is known only by its NID:
//     int unnamed(int) BY_NID("libSceAgc", "23LRUSvYu1M");
#define BY_NID(library, nid) __asm__(nid "#" library)
