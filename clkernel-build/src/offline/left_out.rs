//! The reasons to leave a program without portable code.

/// Why code made with no device might not behave as a source build does.
/// Each message completes "left out, because …".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LeftOutReason {
    #[error("the effect of `{0}` is up to each driver")]
    Option(String),
    #[error("the source uses the device's own macros: {}", .0.join(", "))]
    DeviceMacros(Vec<String>),
    #[error("it includes the driver's own {0}")]
    DriversHeader(String),
    #[error("the meaning of `{0}` is up to each compiler")]
    ReservedName(String),
    #[error("the effect of the attribute `{0}` is up to each driver")]
    Attribute(String),
    #[error("the effect of `#pragma {0}` is up to each driver")]
    Pragma(String),
    #[error("it has inline assembly")]
    Assembly,
    #[error("its macros cannot be followed: {0}")]
    Macros(String),
    #[error("it calls or uses `{0}`, which is declared but never defined")]
    Undefined(String),
    #[error("its function `{0}` has the name of a built-in")]
    BuiltinName(String),
    #[error("some drivers take its function `{0}` for the C library's")]
    LibraryName(String),
    #[error("it calls a built-in that clang hides or lacks")]
    HidesBuiltin,
    #[error("the name of its function {0} is not plain ASCII")]
    OddName(String),
    #[error("its function `{0}` is recursive")]
    Recursion(String),
    #[error("it calls the kernel `{0}` as a function")]
    KernelCall(String),
    #[error("drivers differ in how they set up the program-scope variable `{0}`")]
    Variable(String),
    #[error("it computes with floating point, which a driver may round differently from SPIR-V")]
    FloatingPoint,
    #[error("it calls `{0}` with a dimension that is not plainly 0, 1 or 2")]
    Dimension(String),
    #[error("`{0}` is not known to give a source build's results")]
    Unproven(String),
    #[error(
        "libraries differ in what `{0}` makes of NaNs and zeros; `f{0}` is the same everywhere"
    )]
    FloatChoice(String),
    #[error("llvm-spirv cannot translate it: {0}")]
    Untranslatable(String),
    #[error(
        "NVIDIA's compiler and clang may fuse its floating-point multiplies and adds differently"
    )]
    NvidiaFusing,
    #[error("NVIDIA's compiler and clang round `float` division differently")]
    NvidiaDivision,
    #[error("libclc's `{0}` may not give the results of NVIDIA's")]
    LibclcDiffers(String),
    #[error("libclc has no `{0}` for NVIDIA")]
    LibclcLacks(String),
    #[error("an earlier clkernel made it, by rules that let wrong code through")]
    EarlierRules,
}
