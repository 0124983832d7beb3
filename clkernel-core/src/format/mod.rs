//! Stored bytes.

pub mod envelope;
