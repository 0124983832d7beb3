//! What compiling one program for one target came to.

use clkernel_core::diagnostic::Diagnostic;
use clkernel_core::wire::Blob;

/// What compiling came to.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It compiles.
    Compiled {
        /// The sealed entry; `None` if the program has no kernel.
        entry: Option<Blob>,
        /// The compiler's warnings.
        diagnostics: Vec<Diagnostic>,
        /// What went wrong without costing the entry.
        remarks: Vec<String>,
    },
    /// The compiler found fault with the program.
    Rejected {
        /// Its messages, at least one of them an error.
        diagnostics: Vec<Diagnostic>,
    },
    /// The driver or a tool failed, which says nothing about the program.
    Failed {
        /// How.
        why: String,
    },
    /// Portable code might not give a source build's results.
    LeftOut {
        /// Why.
        why: String,
    },
}
clkernel_core::wire_enum!(Outcome {
    0 => Compiled { entry, diagnostics, remarks },
    1 => Rejected { diagnostics },
    2 => Failed { why },
    3 => LeftOut { why },
});
