//! What differs between operating systems and processors.

#[allow(unsafe_code)]
pub mod cpu;
