//! Typed launches: generated bindings, in real crates and on real drivers.

mod app;
mod comparison;
mod constants;
mod declarations;
mod generated;
mod launches;
mod layouts;
mod lints;
mod mistakes;
mod programs;
mod real_code;
mod sharing;
mod signatures;
