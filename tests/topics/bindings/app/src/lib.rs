//! The bindings of each program alone, and of all together.

/// Bodies.
pub mod sim {
    clkernel_runtime::bindings!("sim.cl");
}

/// All programs.
pub mod all {
    clkernel_runtime::bindings!();
}
