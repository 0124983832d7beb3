//! The two languages that drivers compile, as far as a lexer can tell them apart.

/// Which rules split a text into tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    /// OpenCL C, which has trigraphs.
    #[default]
    C,
    /// C++ for OpenCL, which has raw strings and digit separators.
    Cpp,
}

impl Dialect {
    /// The dialect that compiler options, separated by spaces, select.
    pub fn of_options(options: &str) -> Self {
        let standard = options.split(' ').rev().find_map(|word| word.strip_prefix("-cl-std="));
        if standard.is_some_and(|name| name.contains("++")) { Self::Cpp } else { Self::C }
    }
}
