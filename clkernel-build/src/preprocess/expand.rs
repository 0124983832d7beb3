//! The preprocessor: a program's tokens for one kind of device. Unless the text is wanted whole,
//! function bodies are left empty.
//!
//! It forgives whatever is not past a limit. Reporting mistakes is the compilers' job.

use super::device::{Answers, Device};
use super::input::Setup;
use super::limits::{Limit, MAX_EXPANSION, MAX_TOKENS, MAX_VALUE, PastLimit};
use super::lines::{Content, Lexed, LexedFile};
use super::macros::Macros;
use super::{Packing, Trace, condition};
use clkernel_core::lex::{self, Budget, Dialect, Directive, Macro, Pragma, Token};
use clkernel_core::model::Header;
use clkernel_core::paste::{Files, MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_INCLUDES, folder_of};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

#[derive(Default)]
pub struct Expanded {
    pub tokens: Vec<Token>,
    pub packing: Packing,
    /// The macros that the source has changed, each with whether it is defined at the end.
    pub macros: HashMap<String, bool>,
    /// The built-in functions' names that a driver may rename, and that the source takes back from
    /// this index in `tokens` on.
    pub taken_back: HashMap<String, usize>,
    pub answers: Answers,
    /// Whether it met an `#error`, a missing header or a malformed macro call.
    pub fails: bool,
    /// The first malformed macro call or condition.
    pub error: Option<lex::Error>,
    /// The first header that was not found.
    pub missing_header: Option<String>,
    /// The text of each pragma that a preprocessor passes on.
    pub pragmas: Vec<String>,
    /// For a whole text: the names that a condition asked about while nothing had settled them.
    pub asked: BTreeSet<String>,
    /// Present if it was asked for.
    pub trace: Option<Trace>,
}

pub fn expand(
    roots: &[String],
    setup: &Setup,
    device: &Device,
    trace: Option<Trace>,
    files: &mut dyn Files,
    lexed: &mut Lexed,
) -> Result<Expanded, PastLimit> {
    let mut expander = Expander {
        files,
        lexed,
        dialect: setup.dialect,
        macros: Macros::new(device, setup.is_whole),
        is_whole: setup.is_whole,
        budget: Budget::new(MAX_EXPANSION),
        once: HashSet::new(),
        includes: 0,
        length: 0,
        pending: Vec::new(),
        open_parentheses: 0,
        skipped: None,
        out: Expanded { trace, ..Expanded::default() },
        has_one_root: roots.len() == 1,
        line: None,
        counter: None,
    };
    expander.macros.read = expander.out.trace.as_ref().map(|_| Vec::new());
    setup.defines.iter().for_each(|definition| expander.define(definition, 0));
    roots.iter().try_for_each(|root| expander.file(root, 0))?;
    expander.evaluate_macros();
    let Expander { out, mut macros, .. } = expander;
    let (answers, asked) =
        (std::mem::take(&mut macros.answers), macros.asked.take().unwrap_or_default());
    Ok(Expanded { macros: macros.into_names(), answers, asked, ..out })
}

struct Expander<'a> {
    files: &'a mut dyn Files,
    lexed: &'a mut Lexed,
    dialect: Dialect,
    macros: Macros<'a>,
    budget: Budget,
    /// The files that said `#pragma once`.
    once: HashSet<String>,
    has_one_root: bool,
    /// `__LINE__` and `__COUNTER__`, once a file has them.
    line: Option<i64>,
    counter: Option<u64>,
    is_whole: bool,
    includes: usize,
    /// The bytes of live lines so far.
    length: usize,
    /// Tokens whose macros are not replaced yet.
    pending: Vec<Token>,
    open_parentheses: usize,
    /// While a body is being skipped: the brackets that are open inside it.
    skipped: Option<Vec<&'static str>>,
    out: Expanded,
}

/// Where reading goes on after a line.
enum Step {
    Next,
    /// The conditional's next arm, or its end.
    NextArm {
        is_candidate: bool,
    },
    Include(String),
}

impl Expander<'_> {
    fn file(&mut self, name: &str, depth: usize) -> Result<(), PastLimit> {
        let Some(file) = self.lexed.get(name, self.dialect, self.files) else {
            self.out.fails = true;
            return Ok(());
        };
        if !self.once.is_empty() && self.once.contains(&self.files.identity(name)) {
            return Ok(());
        }
        let past = |limit, line| PastLimit { limit, file: name.to_owned(), line };
        self.includes += 1;
        file.flags.iter().filter(|_| !self.is_whole).for_each(|flag| self.macros.claim(flag));
        self.line = self.line.or(file.reads_line.then_some(0));
        self.counter = self.counter.or(file.counts.then_some(0));
        // `offset` is what a `#line` adds to the numbers.
        let (mut index, mut seeks_arm, mut offset) = (0, false, 0);
        while let Some(line) = file.lines.get(index) {
            self.length += line.length;
            if self.length > MAX_EXPANDED_SIZE || self.includes > MAX_INCLUDES {
                return Err(past(Limit::Length, line.number));
            }
            self.line = self.line.map(|_| i64::from(line.number) + offset);
            match &line.content {
                Content::Directive(Directive::Line(operands)) => {
                    let number = lex::split_word(operands).0.parse::<i64>();
                    offset = number.map_or(offset, |it| it - i64::from(line.number) - 1);
                }
                // A compiler ignores it in the text that it is given.
                Content::Directive(Directive::Pragma(Pragma::Once))
                    if depth > 0 || !self.has_one_root =>
                {
                    self.once.insert(self.files.identity(name));
                }
                _ => {}
            }
            let step = self
                .line(&file, index, seeks_arm, depth)
                .map_err(|limit| past(limit, line.number))?;
            self.trace_arm(&line.content, line.packs);
            (index, seeks_arm) = match step {
                Step::Next => (index + 1, false),
                Step::NextArm { is_candidate } => (line.next_arm, is_candidate),
                Step::Include(_) if depth == MAX_DEPTH => {
                    return Err(past(Limit::IncludeDepth, line.number));
                }
                Step::Include(header) => {
                    self.file(&header, depth + 1).map(|()| (index + 1, false))?
                }
            };
        }
        let last = file.lines.last().map_or(1, |line| line.number);
        self.flush_if_possible().map_err(|limit| past(limit, last))
    }

    /// Reads one line. `seeks_arm` says that it ends an arm of a conditional with no live one yet.
    fn line(
        &mut self,
        file: &LexedFile,
        index: usize,
        seeks_arm: bool,
        level: usize,
    ) -> Result<Step, Limit> {
        Ok(match &file.lines[index].content {
            Content::Code { text, has_braces, has_pragma } => {
                if self.skipped.is_none() || *has_braces || *has_pragma || self.macros.reach_out {
                    self.code(text, file.first_place + index, *has_pragma)?;
                }
                Step::Next
            }
            Content::Directive(Directive::Elif(_) | Directive::Else) if !seeks_arm => {
                Step::NextArm { is_candidate: false }
            }
            Content::Directive(Directive::If(condition) | Directive::Elif(condition)) => {
                let folder = folder_of(&file.name);
                let line = self.line.unwrap_or(0);
                let mut asked = condition::Asked {
                    macros: &mut self.macros,
                    files: self.files,
                    folder,
                    line,
                    level,
                };
                let holds = asked.decide(condition, &mut self.budget);
                if self.forgive(holds)? == Some(true) {
                    Step::Next
                } else {
                    Step::NextArm { is_candidate: true }
                }
            }
            Content::Directive(Directive::Else | Directive::Endif) => Step::Next,
            Content::Directive(directive) => {
                self.obey(directive, file, index)?.map_or(Step::Next, Step::Include)
            }
        })
    }

    fn obey(
        &mut self,
        directive: &Directive,
        file: &LexedFile,
        index: usize,
    ) -> Result<Option<String>, Limit> {
        self.flush_if_possible()?;
        let changed = match directive {
            Directive::Define(definition) => Some(&definition.name),
            Directive::Undef(name) => Some(name),
            _ => None,
        };
        if let Some(name) = changed.filter(|name| self.macros.may_be_renamed(name)) {
            self.out.taken_back.insert(name.clone(), self.out.tokens.len());
        }
        match directive {
            Directive::Define(definition) => self.define(definition, file.first_place + index),
            Directive::Undef(name) => {
                self.note_change(name, None);
                self.macros.undefine(name);
            }
            Directive::Include(operand) => {
                let header = self.header(operand)?;
                let found = header.and_then(|it| self.files.find(folder_of(&file.name), &it));
                if found.is_none() {
                    self.out.fails = true;
                    self.out.missing_header.get_or_insert_with(|| operand.clone());
                }
                return Ok(found);
            }
            Directive::Error(_) => self.out.fails = true,
            Directive::Pragma(pragma) => self.pragma(pragma)?,
            _ => {}
        }
        Ok(None)
    }

    fn header(&mut self, operand: &str) -> Result<Option<Header>, Limit> {
        let read = |text: &str| Header::parse(text).map(|(header, _)| header);
        if let Some(header) = read(operand) {
            return Ok(Some(header));
        }
        let lookup = &mut |name: &str| self.macros.get_or_ask(name);
        let replaced = lex::substitute(lex::tokenize(operand), lookup, &mut self.budget);
        Ok(self.forgive(replaced)?.and_then(|tokens| read(&lex::spell(&tokens))))
    }

    fn pragma(&mut self, pragma: &Pragma) -> Result<(), Limit> {
        if let Pragma::Other(text) = pragma {
            self.out.pragmas.push(text.clone());
        }
        match pragma {
            Pragma::PushMacro(name) => self.macros.push(name),
            Pragma::PopMacro(name) => {
                self.note_change(name, None);
                self.macros.pop(name);
            }
            Pragma::Other(text) if lex::split_word(text).0 == "pack" => {
                let operands = self.replace(lex::tokenize(lex::split_word(text).1));
                let operands = self.forgive(operands)?.unwrap_or_default();
                self.out.packing.pack(self.out.tokens.len(), &operands);
                self.out.trace.iter_mut().for_each(|it| it.packing(self.macros.take_read()));
            }
            Pragma::Other(text)
                if lex::spellings(text).take(3).any(|it| it.0 == "=")
                    && matches!(lex::split_word(text).0, "align" | "options") =>
            {
                self.out.packing.align(self.out.tokens.len())
            }
            _ => {}
        }
        Ok(())
    }

    fn code(&mut self, text: &str, place: usize, has_pragma: bool) -> Result<(), Limit> {
        for (word, space_before) in lex::spellings(text) {
            if self.skips(word, has_pragma)? {
                continue;
            }
            if self.out.tokens.len() + self.pending.len() >= MAX_TOKENS {
                return Err(Limit::Length);
            }
            let starts_line = self.pending.last().is_none_or(|last| last.place != place);
            let mut token = Token::new(word, space_before || starts_line);
            token.place = place;
            self.pending.push(token);
            match word {
                "(" => self.open_parentheses += 1,
                ")" => self.open_parentheses = self.open_parentheses.saturating_sub(1),
                ";" | "{" if self.open_parentheses == 0 => {
                    self.flush()?;
                    let skips = word == "{"
                        && !self.is_whole
                        && self.counter.is_none()
                        && opens_body(&self.out.tokens);
                    self.skipped = skips.then(Vec::new);
                }
                _ => {}
            }
        }
        // A name at the end may be a macro whose call opens on the next line.
        if self.line.is_some()
            && self.pending.last().is_some_and(|last| !self.takes_arguments(last))
        {
            self.flush_if_possible()?;
        }
        Ok(())
    }

    fn takes_arguments(&self, token: &Token) -> bool {
        self.macros.get(&token.text).is_some_and(|it| it.parameters.is_some())
    }

    /// Whether this word is part of a body that is being skipped.
    fn skips(&mut self, word: &str, has_pragma: bool) -> Result<bool, Limit> {
        let Some(open) = &mut self.skipped else { return Ok(false) };
        match word {
            "{" => open.push("{"),
            "(" if self.macros.reach_out => open.push("("),
            ")" if open.last() == Some(&"(") => drop(open.pop()),
            "}" => match open.iter().rposition(|bracket| *bracket == "{") {
                Some(at) => open.truncate(at),
                None => self.skipped = None,
            },
            // It bears on what follows the body, so the rest is read in full.
            _ if has_pragma && word == "_Pragma"
                || self.macros.may_reach_out(word, &mut self.length) =>
            {
                self.out.tokens.extend(open.iter().map(|bracket| Token::new(bracket, true)));
                self.skipped = None;
            }
            _ if self.length > MAX_EXPANDED_SIZE => return Err(Limit::Length),
            _ => {}
        }
        Ok(self.skipped.is_some())
    }

    fn replace(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, lex::Error> {
        let mut counter = self.counter;
        let lookup = &mut |name: &str| match name {
            _ if self.is_whole && !self.macros.is_own(name) => None,
            "__LINE__" => Some(Macro::object(name, &self.line?.to_string())),
            "__COUNTER__" => Some(Macro::object(name, &counter.replace(counter? + 1)?.to_string())),
            _ => self.macros.replacement_in_code(name),
        };
        lex::substitute(tokens, lookup, &mut self.budget).inspect(|_| self.counter = counter)
    }

    /// Replaces the macros in the pending tokens, unless those end inside a macro's call.
    fn flush_if_possible(&mut self) -> Result<(), Limit> {
        if self.open_parentheses == 0 {
            return self.flush();
        }
        // Each try is charged, so that directives inside a long call cannot take quadratic time.
        let left = self.budget.left().checked_sub(8 * self.pending.len());
        self.budget = Budget::new(left.ok_or(Limit::Expansion)?);
        match self.replace(self.pending.clone()) {
            Err(lex::Error::UnclosedCall(_)) => Ok(()),
            replaced => {
                self.pending.clear();
                self.emit(replaced)
            }
        }
    }

    fn flush(&mut self) -> Result<(), Limit> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let pending = std::mem::take(&mut self.pending);
        let replaced = self.replace(pending);
        self.emit(replaced)
    }

    fn emit(&mut self, replaced: Result<Vec<Token>, lex::Error>) -> Result<(), Limit> {
        let mut tokens = self.forgive(replaced)?.unwrap_or_default().into_iter();
        if let Some(trace) = &mut self.out.trace {
            let start = self.out.tokens.len();
            trace.tokens(start..start + tokens.len(), self.macros.take_read());
        }
        while let Some(token) = tokens.next() {
            match tokens.as_slice() {
                [_, string, _, ..] if token.is("_Pragma") => {
                    let text = lex::unquote(&string.text).unwrap_or_default();
                    tokens.nth(2);
                    self.pragma(&Pragma::parse(&text))?;
                }
                _ => self.out.tokens.push(token),
            }
        }
        Ok(())
    }

    fn define(&mut self, definition: &Arc<Macro>, place: usize) {
        self.note_change(&definition.name, Some(definition));
        self.macros.define(definition);
        if let (Some(trace), None) = (&mut self.out.trace, &definition.parameters) {
            trace.values.entry(definition.name.clone()).or_default().place = place;
        }
    }

    fn note_change(&mut self, name: &str, new: Option<&Arc<Macro>>) {
        if let Some(trace) = &mut self.out.trace
            && self.macros.is_own(name)
            && self.macros.get(name).is_some_and(|old| Some(&old) != new)
        {
            trace.changed.insert(name.to_owned());
        }
    }

    fn trace_arm(&mut self, line: &Content, packs: bool) {
        let (Some(trace), Content::Directive(directive)) = (&mut self.out.trace, line) else {
            return;
        };
        let ends = (matches!(directive, Directive::If(_)), *directive == Directive::Endif);
        if ends.0 || ends.1 || matches!(directive, Directive::Elif(_) | Directive::Else) {
            // A function's last brace waits there for the next declaration.
            let is_between = self.pending.last().is_none_or(|last| last.is("}"));
            let at = is_between.then(|| self.out.tokens.len() + self.pending.len());
            let lasts = self.out.packing.conditional(ends) || packs;
            trace.arm(ends, self.macros.take_read(), at, lasts);
        }
    }

    /// Replaces each macro that has no parameters, as a use at the end of the text would.
    fn evaluate_macros(&mut self) {
        for (name, value) in self.out.trace.iter_mut().flat_map(|trace| &mut trace.values) {
            self.macros.take_read();
            let (lookup, budget) =
                (&mut |name: &str| self.macros.replacement(name), &mut Budget::new(MAX_VALUE));
            value.tokens =
                lex::substitute(vec![Token::new(name, false)], lookup, budget).unwrap_or_default();
            value.influences = self.macros.take_read();
        }
    }

    /// Notes a mistake in the source, and passes a limit on.
    fn forgive<T>(&mut self, result: Result<T, lex::Error>) -> Result<Option<T>, Limit> {
        match result {
            Err(lex::Error::OverBudget) => Err(Limit::Expansion),
            Err(lex::Error::TooDeep) => Err(Limit::MacroNesting),
            Err(error) => {
                self.out.fails = true;
                self.out.error.get_or_insert(error);
                Ok(None)
            }
            Ok(value) => Ok(Some(value)),
        }
    }
}

/// Whether the `{` that ends these tokens opens a function's body or an initialiser.
fn opens_body(tokens: &[Token]) -> bool {
    let Some((_, mut before)) = tokens.split_last() else { return false };
    while let Some(last) = before.last().filter(|last| !last.is("=")) {
        let mut depth = 0;
        // Stopping at the last brace or `;` keeps the whole scan linear.
        let opening = before.iter().rposition(|token| {
            depth += i32::from(token.is(")")) - i32::from(token.is("("));
            depth == 0 || matches!(&*token.text, "{" | "}" | ";")
        });
        match opening.filter(|_| last.is(")") && depth == 0).map(|at| &before[..at]) {
            Some([rest @ .., word]) if word.is("__attribute__") => before = rest,
            other => return other.is_some(),
        }
    }
    !before.is_empty()
}
