//! End-to-end tests. Each builds a small crate with cargo and runs it on real drivers.

mod building;
mod cache;
mod command;
mod contexts;
mod examples;
mod gpu;
mod headers;
mod incremental;
mod loading;
mod naming;
mod packaging;
mod portable;
mod real_code;
mod settings;
mod shipping;
mod stress;
