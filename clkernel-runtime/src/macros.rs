//! The macros that reach the code which `clkernel-build` generated.

/// The embedded [`Program`](crate::Program) of this name: `program!("filters/blur.cl")`.
///
/// The name is a plain string literal: the file's path below its kernel folder, with `/`.
/// An unknown name is a compile error that lists the real ones. Only programs that are named
/// end up in the executable. The macro may initialise a `const` or a `static`.
///
/// A macro of your own must pass the name on as `$name:tt`, not as `$name:literal`.
#[macro_export]
macro_rules! program {
    ($name:tt $(,)?) => {
        $crate::__private::named($name, $crate::__site!($name))
    };
}

/// All of this crate's programs, to list or to look up by a run-time name:
/// `programs!().get(name)`. See [`Programs`](crate::Programs).
#[macro_export]
macro_rules! programs {
    () => {
        $crate::__private::catalog($crate::__site!(..))
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($name:tt) => {{
        mod site {
            use $crate::__private as private;
            // The generated code cannot write `::core`, which edition 2015 looks for in the crate.
            use ::core;
            pub(super) struct Here;
            ::core::include!(::core::concat!(
                ::core::env!(
                    "OUT_DIR",
                    "this crate has no build.rs; add one that calls `clkernel_build::compile()`"
                ),
                ::core::env!(
                    "CLKERNEL_GENERATED",
                    "no OpenCL programs were embedded; add `clkernel-build` to \
                     [build-dependencies] and call `clkernel_build::compile()` in build.rs"
                ),
            ));
            impl private::Site for Here {
                const TABLE: private::Table = __clkernel_lookup!($name);
            }
        }
        $crate::__private::fetch::<site::Here>
    }};
}
