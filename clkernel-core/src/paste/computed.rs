//! Includes whose name comes from macros.

use super::condition::Expander;
use super::macros::Macros;
use crate::lex::{Lookup, Macro, spell, tokenize};
use crate::model::Header;

/// Stands in a header's name for a part that a run-time define may supply.
pub const ANY: &str = "__clkernel_any__";

/// The header that `operand` names. `own_name` is the file that `__FILE__` stands for, if known.
pub fn header(
    operand: &str,
    own_name: Option<&str>,
    expander: &Expander,
    lookup: &mut Lookup,
) -> Option<Header> {
    let tokens = expander.expand(tokenize(operand), &mut |name| match name {
        "__FILE__" | "__FILE_NAME__" => {
            let last = own_name?.rsplit('/').next()?;
            Some(Macro::object(name, &format!("\"{last}\"")))
        }
        _ => lookup(name),
    })?;
    Header::parse(&spell(&tokens)).map(|(header, _)| header)
}

/// What `operand` may become under other run-time defines.
pub struct Pattern {
    /// The name, with [`ANY`] for each part that such a define supplies.
    pub header: Option<Header>,
    /// Whether there is such a part.
    pub is_open: bool,
}

/// `names_a_file` says whether the operand names one under the build's own defines.
pub fn pattern(operand: &str, names_a_file: bool, expander: &Expander, macros: &Macros) -> Pattern {
    let mut is_open = false;
    let header = header(operand, None, expander, &mut |name| {
        let state = macros.get(name);
        let definition = state.definitions.first();
        let is_replaceable = match definition {
            Some(definition) => definition.parameters.is_none(),
            // `impl/TYPE.h` names no file because TYPE is defined only at run time.
            None => !names_a_file && name != ANY && !name.contains(char::is_lowercase),
        };
        if state.may_be_foreign && is_replaceable {
            is_open = true;
            return Some(Macro::object(name, ANY));
        }
        definition.cloned()
    });
    Pattern { header, is_open }
}
