//! End-to-end tests, one module for each topic. Each builds a small crate with cargo and runs it on
//! real drivers. `scripts/test slow` runs the ignored ones that have `real_code` in their path.

mod bindings;
mod build_store;
mod building;
mod cache;
mod checking;
mod command;
mod contexts;
mod examples;
mod gpu;
mod headers;
mod hosts;
mod installation;
mod keys;
mod libraries;
mod loading;
mod manual;
mod naming;
mod offline;
mod packaging;
mod pocl;
mod prebuilt;
mod real_code;
mod rebuilding;
mod records;
mod run_time_source;
mod settings;
mod stored;
mod tuning;
