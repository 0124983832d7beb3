//! Reading C as a preprocessor does.
