//! A program's constants and types, and the macros that each of them rests on.

use super::MAX_NESTING;
use super::grammar::{News, Reader};
use super::types::Members;
use crate::bindings::model::{Constant, Data, Doc, Number, Untyped};
use crate::preprocess::{Cause, Influence, Lexed, Trace};
use clkernel_core::device_macros::looks_predefined;
use clkernel_core::lex::{Cursor, Evaluator, Token};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

/// A declaration that is no function's.
pub struct Declaration {
    pub tokens: Range<usize>,
    pub doc: Doc,
    pub news: Vec<News>,
}

#[derive(Clone)]
pub enum Item {
    Constant(Constant),
    Type(Data),
    /// A macro that is made of one of the device's.
    OfTheDevice(String),
}

/// A declaration, or a macro's definition.
#[derive(Default)]
struct Origin {
    influences: Vec<Influence>,
    /// Indices into [`Items::causes`].
    causes: Vec<usize>,
    names: Vec<Rc<str>>,
}

#[derive(Default)]
pub struct Items {
    /// Each item, and the index of its origin.
    pub all: Vec<(Item, usize)>,
    origins: Vec<Origin>,
    causes: Vec<Cause>,
    /// The origins that mention each name.
    users: HashMap<Rc<str>, Vec<usize>>,
    /// The macros that have had more than one meaning.
    pub changed: HashSet<String>,
    /// The names that a condition has found undefined.
    pub absent: BTreeSet<String>,
}

impl Items {
    pub fn new<'a>(
        reader: &mut Reader<'a>,
        declarations: Vec<Declaration>,
        trace: &'a Trace,
        lexed: &Lexed,
    ) -> Self {
        let mut items = Self {
            changed: trace.changed.clone(),
            causes: trace.causes.clone(),
            ..Self::default()
        };
        let influences = trace.causes.iter().flat_map(|it| &it.influences);
        items.absent.extend(influences.filter(|it| !it.1).map(|it| it.0.clone()));
        for Declaration { tokens, doc, news } in &declarations {
            let origin = items.add_origin(&reader.cursor.tokens[tokens.clone()], Vec::new());
            for (news, doc) in news.iter().zip(doc.for_each_name()) {
                items.add_news(reader, news, &doc, origin);
            }
        }
        for (span, cause) in &trace.spans {
            let first = declarations.partition_point(|it| it.tokens.end <= span.start);
            let count = declarations[first..].partition_point(|it| it.tokens.start < span.end);
            items.origins[first..first + count].iter_mut().for_each(|it| it.causes.push(*cause));
        }
        for (name, macro_value) in &trace.values {
            let tokens = &macro_value.tokens;
            // To clang, `long long` has 128 bits.
            let is_wide = tokens.iter().any(|it| {
                it.text.starts_with(char::is_numeric) && it.text.to_lowercase().contains("ll")
            });
            reader.cursor = Cursor::new(tokens, MAX_NESTING);
            let item = match reader.expression() {
                Ok(value) if reader.cursor.peek().is_empty() && !is_wide => {
                    let doc = Doc(lexed
                        .comment_above(macro_value.place)
                        .or_else(|| lexed.comment_beside(macro_value.place)));
                    Item::Constant(Constant { name: name.clone(), doc, value })
                }
                Err(Untyped::UnknownName(name_in_it)) if looks_predefined(&name_in_it) => {
                    Item::OfTheDevice(name.clone())
                }
                _ => continue,
            };
            let origin = items.add_origin(tokens, macro_value.influences.clone());
            items.all.push((item, origin));
        }
        items
    }

    fn add_origin(&mut self, tokens: &[Token], influences: Vec<Influence>) -> usize {
        for name in tokens.iter().filter(|token| token.is_identifier()) {
            self.users.entry(name.text.clone()).or_default().push(self.origins.len());
        }
        self.origins.push(Origin { influences, ..Origin::default() });
        self.origins.len() - 1
    }

    fn add_news(&mut self, reader: &mut Reader<'_>, news: &News, doc: &Doc, origin: usize) {
        let constant = |name: &str, doc: &Doc, reader: &Reader<'_>| {
            let value: Number = reader.constants.get(name)?.clone().ok()?;
            Some((
                Item::Constant(Constant { name: name.to_owned(), doc: doc.clone(), value }),
                origin,
            ))
        };
        match news {
            News::Name(name) => self.origins[origin].names.push(name.clone()),
            News::Constant(name) => {
                self.origins[origin].names.push(name.clone());
                self.all.extend(constant(name, doc, reader));
            }
            &News::Tag(index) => {
                let tag = &reader.tags.all[index];
                if tag.tag.is_some() || !tag.typedefs.is_empty() {
                    self.all.extend(
                        reader
                            .tags
                            .finish(index)
                            .map(|it| (Item::Type(Data::Declared(it)), origin)),
                    );
                } else if let Some(Ok(definition)) = &tag.definition
                    && let Members::Enumerators(_, all) = &definition.members
                {
                    self.all
                        .extend(all.iter().filter_map(|it| constant(&it.name, &it.doc, reader)));
                }
            }
        }
    }

    /// For each origin, whether it rests on a macro for which `is_in_doubt` holds.
    pub fn doubts(&self, is_in_doubt: impl Fn(&Influence) -> bool) -> Vec<bool> {
        let rests = |own: &[Influence], others: &[usize], known: &[bool]| {
            own.iter().any(&is_in_doubt) || others.iter().any(|&it| known[it])
        };
        let mut of_causes = Vec::new();
        for Cause { influences, earlier } in &self.causes {
            of_causes.push(rests(influences, earlier, &of_causes));
        }
        let mut doubts: Vec<bool> =
            self.origins.iter().map(|it| rests(&it.influences, &it.causes, &of_causes)).collect();
        let mut pending: Vec<usize> = (0..doubts.len()).filter(|&origin| doubts[origin]).collect();
        while let Some(origin) = pending.pop() {
            let users =
                self.origins[origin].names.iter().filter_map(|name| self.users.get(name)).flatten();
            pending.extend(users.filter(|&&user| !std::mem::replace(&mut doubts[user], true)));
        }
        doubts
    }
}

impl Item {
    pub fn names(&self) -> &[String] {
        match self {
            Self::Constant(Constant { name, .. }) | Self::OfTheDevice(name) => {
                std::slice::from_ref(name)
            }
            Self::Type(data) => data.declared().map_or(&[], |it| &it.names),
        }
    }
}
