//! The module `consts`. It is written as text, since a program can have thousands.

use super::docs;
use super::names::Names;
use crate::bindings::model::Number;
use crate::bindings::settled::Settled;
use clkernel_core::lists::{by_key, grouped};
use std::collections::HashMap;
use std::fmt::Write;

pub fn module(settled: &Settled) -> String {
    let left_out =
        grouped(settled.left_out.iter().map(|(name, why)| (*why, docs::code(name))).collect());
    let mut text =
        "/// The program's macros, `constant`s and defines whose value is a number.\n".to_owned();
    for (why, names) in left_out {
        let _ = writeln!(text, "///\n/// Left out, because {why}: {}.", names.join(", "));
    }
    text += "#[allow(missing_docs)]\npub mod consts {\n";
    // A macro comes after the declarations, and hides one of its name.
    let constants =
        by_key(HashMap::<_, _>::from_iter(settled.constants.iter().map(|it| (&it.name, it))));
    let idents = Names::of_fields()
        .take_all(&Vec::from_iter(constants.iter().map(|(_, it)| it.name.clone())));
    for ((_, constant), ident) in constants.into_iter().zip(idents) {
        for line in constant.doc.0.as_deref().map(docs::markdown).unwrap_or_default().lines() {
            let _ = writeln!(text, "    /// {line}");
        }
        let (value, kind) = match constant.value {
            Number::Integer(value, kind) => (value.to_string(), kind),
            Number::Float(value, kind) if kind.size == 4 => (format!("{:?}", value as f32), kind),
            Number::Float(value, kind) => (format!("{value:?}"), kind),
        };
        let _ = writeln!(text, "    pub const {ident}: {} = {value};", kind.rust);
    }
    text + "}\n\n"
}
