//! Code that runs before the build script's `main`.

/// A worker is the build script's own executable, started again. This takes it over before
/// `main`, so that the user's code does not run a second time.
extern "C" fn enter() {
    crate::workers::serve_if_asked();
}

// SAFETY: each section is its platform's list of `extern "C" fn()` to call before `main`, after
// the C library is ready. In a worker, `enter` then runs threads, files and drivers, and never
// returns. That needs none of what Rust sets up for `main`: it reads no arguments, and a stack
// overflow or a closed pipe only ends the worker with a signal, which its parent reports.
#[used]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
static CONSTRUCTOR: extern "C" fn() = enter;

/// Keeps the constructor in the executable. Where constructors do not run, a worker gets here
/// through the user's `main` instead.
pub fn serve_if_worker() {
    std::hint::black_box(&CONSTRUCTOR)();
}
