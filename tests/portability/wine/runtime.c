/* The three symbols that Rust's standard library takes from Microsoft's C runtime, and that MinGW's does not have. */

/* The linker wants this wherever floats are used. */
int _fltused = 1;

/* A panic is thrown as a C++ exception, whose type points here. Nothing calls through it. */
const void *const type_info_methods[1] = {0};

/* Both probe the stack below a large frame, and take its size in the same register. */
__attribute__((naked)) void __chkstk(void) { __asm__("jmp ___chkstk_ms"); }
