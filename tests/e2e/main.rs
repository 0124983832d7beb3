//! End-to-end tests. Each builds a small crate with cargo and runs it on real drivers.

mod amd;
mod building;
mod cache;
mod command;
mod contexts;
mod examples;
mod gpu;
mod headers;
mod incremental;
mod installation;
mod loading;
mod naming;
mod packaging;
mod pocl;
mod portable;
mod real_code;
mod run_time_source;
mod settings;
mod shipping;
mod stress;
