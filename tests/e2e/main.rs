//! End-to-end tests. Each builds a small crate with cargo and runs it on real drivers.

mod loading;
