//! A change to the files reruns the build script.
