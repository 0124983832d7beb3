/* What Rust's standard library takes from Microsoft's C start-up code, which Debian does not have.
   It is compiled twice: with -DEXECUTABLE for an executable's entry point, and without for the
   rest, which a DLL needs too. */

typedef void (*Initializer)(void);
void run_initializers(void);

#ifdef EXECUTABLE

/* Under another name, since GCC gives a call of `main` a start-up of its own. */
int rust_main(int, char **) __asm__("main");
void exit(int);
int _crt_atexit(void (*)(void));

int atexit(void (*handler)(void)) {
    return _crt_atexit(handler);
}

void mainCRTStartup(void) {
    run_initializers();
    exit(rust_main(0, 0)); /* std asks Windows for the command line. */
}

#else

/* The linker sorts sections by what follows the `$`, so each pair encloses a list. */
#define IN_SECTION(name) __attribute__((section(name), used))
IN_SECTION(".CRT$XCA") static const Initializer first_initializer = 0;
IN_SECTION(".CRT$XCZ") static const Initializer last_initializer = 0;
IN_SECTION(".CRT$XLA") static const Initializer before_thread_callbacks = 0;
IN_SECTION(".CRT$XLZ") static const Initializer after_thread_callbacks = 0;
IN_SECTION(".tls") static char thread_data_start = 0;
IN_SECTION(".tls$ZZZ") static char thread_data_end = 0;

void _initterm(const Initializer *, const Initializer *);

void run_initializers(void) {
    _initterm(&first_initializer, &last_initializer);
}

int _DllMainCRTStartup(void *module, unsigned reason, void *reserved) {
    enum { PROCESS_ATTACH = 1 };
    if (reason == PROCESS_ATTACH) run_initializers();
    return 1;
}

/* The image's thread-local storage directory. */
unsigned _tls_index;
const struct {
    char *start, *end;
    unsigned *index;
    const Initializer *callbacks;
    unsigned zero_fill, characteristics;
} _tls_used = {&thread_data_start, &thread_data_end, &_tls_index, &before_thread_callbacks + 1};

/* Symbols that Microsoft's compiler conventions refer to. */
int _fltused;
const void *const type_info_table __asm__("\"??_7type_info@@6B@\"") = 0;
__asm__(".text\n.globl __chkstk\n__chkstk: jmp ___chkstk_ms");

#endif
