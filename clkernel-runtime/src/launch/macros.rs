//! The macro that includes the Rust side of a program.

/// The Rust side of a program: a method for each kernel, and its structs, enums and constants.
/// build.rs must call `.bindings()`.
///
/// ```c
/// // kernels/sim.cl
/// typedef struct { float3 position; float mass; } Body;
/// kernel void drift(global Body *bodies, global const float *speeds, uint count) { … }
/// ```
///
/// ```text
/// mod sim {
///     clkernel_runtime::bindings!("sim.cl");
/// }
///
/// let body = sim::Body { position: [0.0, 1.0, 2.0].into(), mass: 1.0 };
/// let kernels = sim::load(&context)?;
/// // SAFETY: both buffers hold `count` items.
/// let event = unsafe { kernels.drift(&queue, Grid::new([1024]).local([64]), &mut bodies, &speeds, count) }?;
/// ```
///
/// | Item | Meaning |
/// |---|---|
/// | `load(&context)` | loads the program, and gives its `Kernels` |
/// | `load_with(&context, \|program\| ..)` | the same, with run-time defines, options or a cache |
/// | `program()` | the [`Program`](crate::Program), for `load_all` and `load_raw`; `Kernels::try_from` takes the result |
/// | `Kernels` | a method for each kernel; it dereferences to [`Loaded`](crate::Loaded) |
/// | `consts::NAME` | each macro, `constant` and define whose value is a number |
/// | `args::NAME` | a kernel's arguments by name, with a `launch` method |
/// | a module for each variant | the same items for that variant: `t_double` for `T=double` |
///
/// With no name, `bindings!()` gives a module for each program, and the modules share the structs
/// that are the same in several programs. [`launch`](crate::launch) has the arguments' types, and
/// what the caller of a launch promises.
#[macro_export]
macro_rules! bindings {
    () => {
        $crate::__bindings! { $crate::__include_bindings!("all.rs"); }
    };
    ($name:tt $(,)?) => {
        $crate::__bindings! {
            $crate::__include_bindings!("names.rs");
            __clkernel_if_known! {
                $name
                fn embedded() -> $crate::Program {
                    $crate::program!($name)
                }
                $crate::__include_bindings!("programs/", $name, ".rs");
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __bindings {
    ($($items:tt)*) => {
        // The names and comments are the kernels' own, and a crate may use only some of the items.
        #[allow(dead_code, unused_imports, unreachable_pub, unsafe_code, nonstandard_style)]
        #[allow(unused_qualifications, missing_copy_implementations, clippy::too_many_arguments)]
        #[allow(clippy::style, clippy::pedantic, clippy::nursery, clippy::restriction)]
        #[allow(unused_unsafe, clippy::approx_constant, rustdoc::bare_urls, rustdoc::invalid_rust_codeblocks)]
        mod clkernel_bindings {
            use $crate::launch::generated as clkernel;
            $($items)*
        }
        #[allow(unused_imports, unreachable_pub)]
        pub use clkernel_bindings::*;
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __include_bindings {
    ($($path:tt),+) => {
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "this crate has no build.rs; add one that calls \
                 `clkernel_build::Build::new().bindings().compile()`"
            ),
            ::core::env!(
                "CLKERNEL_BINDINGS",
                "no bindings were generated; call `.bindings()` on the `Build` in build.rs"
            ),
            $($path),+
        ));
    };
}

#[cfg(feature = "ocl")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_ocl {
    ($($items:tt)*) => { $($items)* };
}

#[cfg(not(feature = "ocl"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_ocl {
    ($($items:tt)*) => {};
}

#[cfg(feature = "bytemuck")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_bytemuck {
    ($($items:tt)*) => { $($items)* };
}

#[cfg(not(feature = "bytemuck"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_bytemuck {
    ($($items:tt)*) => {};
}
