//! Portable code is used only where it behaves as the source does.
