//! What has been released keeps working.

mod interface;
mod keys;
