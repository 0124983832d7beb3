//! Finding the kernels among a program's declarations.

use super::MAX_NESTING;
use super::grammar::{Declarator, Reader};
use super::items::{Declaration, Items};
use super::types::Kind;
use crate::bindings::model::{Doc, Kernel, Parameter, Takes, Untyped};
use crate::preprocess::{Expanded, Lexed, Setup};
use clkernel_core::lex::{Cursor, Token};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// A parameter, before the structs that it names are complete.
struct Written {
    declarator: Declarator,
    doc: Doc,
    text: String,
}

/// What a program declares.
pub struct Declarations {
    /// The kernels that it defines, in order.
    pub kernels: Vec<Kernel>,
    /// The names of its functions, variables, typedefs and enumerators.
    pub identifiers: HashSet<Rc<str>>,
    /// The fields whose names a driver may have renamed, though the source takes them back later.
    pub renamed_fields: HashSet<Rc<str>>,
    /// Present if the text was traced.
    pub items: Option<Items>,
}

pub fn declarations(expanded: &Expanded, lexed: &Lexed, setup: &Setup) -> Declarations {
    let (mut reader, mut outer) =
        (Reader::new(expanded, lexed, setup), Cursor::new(&expanded.tokens, MAX_NESTING));
    // The comments of the kernels that are declared so far.
    let mut declared: HashMap<Rc<str>, Doc> = HashMap::new();
    let (mut defined, mut seen, mut namespaces) = (Vec::new(), HashSet::new(), Vec::new());
    let (mut others, mut old_style) = (Vec::new(), None);
    while outer.at < outer.end {
        let Extent { start, functions, head, says_kernel, has_body } =
            next_declaration(&mut outer, &reader.identifiers, &mut namespaces);
        (reader.cursor.at, reader.cursor.end) = (start, outer.at);
        reader.identifiers.extend(functions.iter().map(|(name, _)| name.clone()));
        for (name, _) in functions.iter().filter(|_| says_kernel && !has_body) {
            declared.entry(name.clone()).or_default();
        }
        old_style =
            head.map_or(old_style, |it| (says_kernel || declared.contains_key(&it)).then_some(it));
        if let Some(name) = old_style.take_if(|_| expanded.tokens[start].is("{"))
            && seen.insert(name.clone())
        {
            defined.push((name, Doc::default(), Err(Untyped::Unsupported("a K&R definition"))));
        }
        match functions
            .last()
            .cloned()
            .filter(|(name, _)| says_kernel || declared.contains_key(name))
        {
            Some((name, at)) => {
                let doc = declared.entry(name.clone()).or_default();
                doc.0 = reader.doc_above(start).0.or(doc.0.take());
                if has_body && seen.insert(name.clone()) {
                    reader.cursor.at = at + 1;
                    let tags = reader.tags.all.len();
                    let mut list = parameters(&mut reader);
                    // No second prototype can name a struct that the list itself declares.
                    if reader.tags.all.len() > tags {
                        list = Err(Untyped::Unsupported("a struct that only a parameter declares"));
                    } else if namespaces.contains(&true) {
                        list = Err(Untyped::Unsupported("a kernel in a namespace"));
                    }
                    defined.push((name, doc.clone(), list));
                }
            }
            None if has_body || namespaces.contains(&true) => {}
            // What cannot be read declares nothing, and matters only if a kernel reaches it.
            None => {
                reader.news.clear();
                let _ = reader.declaration();
                others.push(Declaration {
                    tokens: start..outer.at,
                    doc: reader.doc_around(start),
                    news: std::mem::take(&mut reader.news),
                });
            }
        }
    }
    let mut finish = |Written { declarator, doc, text }: Written| Parameter {
        name: declarator.name.map(|name| name.to_string()),
        doc,
        takes: reader.tags.takes(&declarator.kind).and_then(nameable).unwrap_or_else(Takes::Raw),
        written: text,
    };
    let kernel = |(name, doc, written): (Rc<str>, Doc, Result<Vec<Written>, Untyped>)| Kernel {
        name: name.to_string(),
        doc,
        parameters: written.map(|written| written.into_iter().map(&mut finish).collect()),
        condition: None,
    };
    let kernels = defined.into_iter().map(kernel).collect();
    let items = expanded.trace.as_ref().map(|trace| Items::new(&mut reader, others, trace, lexed));
    Declarations {
        kernels,
        items,
        identifiers: reader.identifiers,
        renamed_fields: reader.renamed_fields,
    }
}

/// Refuses a type that the kernel's prototype could not name.
fn nameable(takes: Takes) -> Result<Takes, Untyped> {
    match &takes {
        Takes::Value(data) | Takes::Pointer { to: Some(data), .. }
            if data.declared().is_some_and(|declared| declared.spelling.is_none()) =>
        {
            Err(Untyped::Unsupported("a struct with no name"))
        }
        _ => Ok(takes),
    }
}

/// A declaration at file scope.
struct Extent {
    start: usize,
    /// For each function that it may declare: the name before its last parameter list, and where that list opens.
    functions: Vec<(Rc<str>, usize)>,
    /// The first function that a word follows. If a body comes on its own later, that is a K&R definition.
    head: Option<Rc<str>>,
    says_kernel: bool,
    has_body: bool,
}

/// Passes a declaration, and notes what kind it is. `blocks` has those of C++ that are open, each
/// with whether it is a namespace.
fn next_declaration(
    cursor: &mut Cursor<'_>,
    known: &HashSet<Rc<str>>,
    blocks: &mut Vec<bool>,
) -> Extent {
    let mut found = Extent {
        start: cursor.at,
        functions: Vec::new(),
        head: None,
        says_kernel: false,
        has_body: false,
    };
    let (mut follows_parameters, mut name, mut function) = (false, None::<Rc<str>>, None);
    while cursor.at < cursor.end && !found.has_body {
        match cursor.peek() {
            word if cursor.ahead(2) == "{"
                && (word == "namespace" || (word, cursor.ahead(1)) == ("extern", "\"C\"")) =>
            {
                blocks.push(word == "namespace");
                cursor.at += 3;
                break;
            }
            word @ (";" | "}") => {
                blocks.pop_if(|_| word == "}");
                cursor.advance();
                break;
            }
            "__attribute__" => cursor.advance(),
            "{" => found.has_body = follows_parameters || cursor.at == found.start,
            // These parentheses are around the function's name.
            "(" if name.as_deref().is_some_and(|it| {
                it == "void"
                    || known.contains(it) && cursor.ahead(3) == "(" && cursor.ahead(2) == ")"
            }) =>
            {
                cursor.advance();
                continue;
            }
            ")" => {}
            "(" => {
                function = name.take().map(|name| (name, cursor.at));
                follows_parameters = true;
            }
            word => {
                found.says_kernel |= matches!(word, "kernel" | "__kernel");
                found.functions.extend(function.take_if(|_| word == ","));
                let token = &cursor.tokens[cursor.at];
                if follows_parameters && token.is_identifier() && found.head.is_none() {
                    found.head = function.as_ref().map(|(name, _): &(Rc<str>, _)| name.clone());
                }
                (follows_parameters, name) =
                    (false, token.is_identifier().then(|| token.text.clone()));
            }
        }
        cursor.skip();
    }
    found.functions.extend(function);
    found
}

/// After the `(` of a kernel: its parameters.
fn parameters(reader: &mut Reader<'_>) -> Result<Vec<Written>, Untyped> {
    let mut all = Vec::new();
    if reader.cursor.peek() == ")"
        || (reader.cursor.peek(), reader.cursor.ahead(1)) == ("void", ")")
    {
        return Ok(all);
    }
    loop {
        let start = reader.cursor.at;
        let declarator = reader.parameter()?;
        let tokens = &reader.cursor.tokens[start..reader.cursor.at];
        let goes_on = reader.cursor.eat(",");
        let is_whole = goes_on || reader.cursor.peek() == ")";
        match &declarator.kind.kind {
            // A run-time define may stand for any number of parameters.
            Kind::Untyped(why) if declarator.name.is_none() || !is_whole => return Err(why.clone()),
            _ if !is_whole || tokens.iter().any(|token| token.is("{")) => {
                return Err(reader.cursor.unexpected().into());
            }
            _ => all.push(Written {
                declarator,
                doc: reader.doc_around(start),
                text: spaced(tokens),
            }),
        }
        if !goes_on {
            return Ok(all);
        }
    }
}

/// Tokens with a space between every two, so that equal tokens give equal text.
fn spaced(tokens: &[Token]) -> String {
    tokens.iter().map(|token| &*token.text).collect::<Vec<_>>().join(" ")
}
