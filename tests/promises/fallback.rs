//! If a plain source build works, so does a load.
