//! The preprocessor: a program's tokens for one kind of device, with function bodies left empty.
//!
//! It forgives whatever is not past a limit. Reporting mistakes is the compilers' job.

use super::device::{Answers, Device};
use super::input::Setup;
use super::limits::{Limit, MAX_EXPANSION, MAX_LINES, PastLimit};
use super::lines::{Content, Files, Lexed, LexedFile};
use super::macros::Macros;
use clkernel_core::include::{Header, MAX_DEPTH, MAX_INCLUDES, folder_of};
use clkernel_core::lex::{self, Budget, Dialect, Directive, Macro, Pragma, Token};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

pub struct Expanded {
    pub tokens: Vec<Token>,
    /// From each of these indices in `tokens` on, `#pragma pack` sets that limit.
    pub packing: Vec<(usize, Option<u64>)>,
    /// The macros that are defined at the end.
    pub macros: Vec<String>,
    pub answers: Answers,
    /// Whether it met an `#error`, a missing header or a malformed macro call.
    pub fails: bool,
}

pub fn expand(
    roots: &[String],
    setup: &Setup,
    device: &Device,
    files: &mut dyn Files,
    lexed: &mut Lexed,
) -> Result<Expanded, PastLimit> {
    let mut expander = Expander {
        files,
        lexed,
        dialect: setup.dialect,
        macros: Macros::new(device),
        budget: Budget::new(MAX_EXPANSION),
        once: HashSet::new(),
        includes: 0,
        lines: 0,
        pending: Vec::new(),
        open_parentheses: 0,
        skipped_braces: 0,
        tokens: Vec::new(),
        packing: Vec::new(),
        pushed_packing: Vec::new(),
        fails: false,
    };
    setup.defines.iter().for_each(|definition| expander.macros.define(definition));
    roots.iter().try_for_each(|root| expander.file(root, 0))?;
    let Expander { tokens, packing, mut macros, fails, .. } = expander;
    let answers = std::mem::take(&mut macros.answers);
    Ok(Expanded { tokens, packing, macros: macros.into_names().collect(), answers, fails })
}

struct Expander<'a> {
    files: &'a mut dyn Files,
    lexed: &'a mut Lexed,
    dialect: Dialect,
    macros: Macros<'a>,
    budget: Budget,
    /// The texts of the files that said `#pragma once`.
    once: HashSet<Vec<u8>>,
    includes: usize,
    lines: usize,
    /// Tokens whose macros are not replaced yet.
    pending: Vec<Token>,
    open_parentheses: usize,
    /// How deep the reader is in a body that it skips.
    skipped_braces: usize,
    tokens: Vec<Token>,
    packing: Vec<(usize, Option<u64>)>,
    pushed_packing: Vec<Option<u64>>,
    fails: bool,
}

/// Where the reader stands in a conditional.
#[derive(Clone, Copy, PartialEq)]
enum Arm {
    Live,
    /// No arm has been live yet.
    Waiting,
    Done,
}

impl Expander<'_> {
    fn file(&mut self, name: &str, depth: usize) -> Result<(), PastLimit> {
        let Some(file) = self.lexed.get(name, self.dialect, self.files) else {
            self.fails = true;
            return Ok(());
        };
        if self.once.contains(&file.file.text) {
            return Ok(());
        }
        let past = |limit, line| PastLimit { limit, file: name.to_owned(), line };
        self.lines += file.lines.len();
        self.includes += 1;
        if self.lines > MAX_LINES || self.includes > MAX_INCLUDES {
            return Err(past(Limit::Length, 1));
        }
        let mut arms = Vec::new();
        for (index, line) in file.lines.iter().enumerate() {
            let included = self.line(&file, index, &mut arms);
            match included.map_err(|limit| past(limit, line.number))? {
                Some(_) if depth == MAX_DEPTH => {
                    return Err(past(Limit::IncludeDepth, line.number));
                }
                Some(header) => self.file(&header, depth + 1)?,
                None => {}
            }
        }
        let last = file.lines.last().map_or(1, |line| line.number);
        self.flush_if_possible().map_err(|limit| past(limit, last))
    }

    /// Reads one line. Gives the name of a file to include.
    fn line(
        &mut self,
        file: &Rc<LexedFile>,
        index: usize,
        arms: &mut Vec<Arm>,
    ) -> Result<Option<String>, Limit> {
        let arm = arms.last().copied().unwrap_or(Arm::Live);
        let directive = match &file.lines[index].content {
            Content::Directive(directive) => directive,
            Content::Code { text, has_braces } => {
                if arm == Arm::Live && (self.skipped_braces == 0 || *has_braces) {
                    self.code(text, file.first_place + index)?;
                }
                return Ok(None);
            }
        };
        match directive {
            Directive::If(_) if arm != Arm::Live => arms.push(Arm::Done),
            Directive::If(condition) => arms.push(self.decide(condition, file)?),
            Directive::Elif(_) | Directive::Else => {
                arms.pop();
                arms.push(match (arm, directive) {
                    (Arm::Waiting, Directive::Elif(condition)) => self.decide(condition, file)?,
                    (Arm::Waiting, _) => Arm::Live,
                    _ => Arm::Done,
                });
            }
            Directive::Endif => drop(arms.pop()),
            _ if arm == Arm::Live => return self.obey(directive, file),
            _ => {}
        }
        Ok(None)
    }

    fn decide(&mut self, condition: &str, file: &LexedFile) -> Result<Arm, Limit> {
        let folder = folder_of(&file.name);
        let mut asked = Conditions { macros: &mut self.macros, files: self.files, folder };
        let holds = lex::evaluate(condition, &mut asked, &mut self.budget);
        Ok(if self.forgive(holds)? == Some(true) { Arm::Live } else { Arm::Waiting })
    }

    fn obey(&mut self, directive: &Directive, file: &LexedFile) -> Result<Option<String>, Limit> {
        self.flush_if_possible()?;
        match directive {
            Directive::Define(definition) => {
                self.macros.define(definition);
                if self.macros.hide_braces {
                    let open = std::mem::take(&mut self.skipped_braces).saturating_sub(1);
                    self.tokens.extend(std::iter::repeat_n(Token::new("{", true), open));
                }
            }
            Directive::Undef(name) => self.macros.undefine(name),
            Directive::Include(operand) => {
                let header = self.header(operand)?;
                let found = header.and_then(|it| self.files.find(folder_of(&file.name), &it));
                self.fails |= found.is_none();
                return Ok(found);
            }
            Directive::Error(_) => self.fails = true,
            Directive::Pragma(Pragma::Once) => drop(self.once.insert(file.file.text.clone())),
            Directive::Pragma(pragma) => self.pragma(pragma)?,
            _ => {}
        }
        Ok(None)
    }

    fn header(&mut self, operand: &str) -> Result<Option<Header>, Limit> {
        let read =
            |text: &str| lex::header_name(text).map(|(name, angled, _)| Header::new(name, angled));
        if let Some(header) = read(operand) {
            return Ok(Some(header));
        }
        let lookup = &mut |name: &str| self.macros.get_or_ask(name);
        let replaced = lex::substitute(lex::tokenize(operand), lookup, &mut self.budget);
        Ok(self.forgive(replaced)?.and_then(|tokens| read(&lex::spell(&tokens))))
    }

    fn pragma(&mut self, pragma: &Pragma) -> Result<(), Limit> {
        match pragma {
            Pragma::PushMacro(name) => self.macros.push(name),
            Pragma::PopMacro(name) => self.macros.pop(name),
            Pragma::Other(text) if lex::split_word(text).0 == "pack" => {
                let operands = self.replace(lex::tokenize(lex::split_word(text).1));
                let operands = self.forgive(operands)?.unwrap_or_default();
                self.pack(&operands);
            }
            _ => {}
        }
        Ok(())
    }

    /// Obeys `#pragma pack` with these operands: `(4)`, `()`, `(push, 4)` or `(pop)`.
    fn pack(&mut self, operands: &[Token]) {
        let current = self.packing.last().and_then(|(_, limit)| *limit);
        let given = operands.iter().find_map(|token| token.text.parse::<u64>().ok());
        let unless_given = match operands.get(1).map(|token| &*token.text) {
            _ if given.is_some_and(|limit| ![0, 1, 2, 4, 8, 16].contains(&limit)) => return,
            Some("push") => {
                self.pushed_packing.push(current);
                current
            }
            Some("pop") => self.pushed_packing.pop().unwrap_or(current),
            Some("show") | None => current,
            Some(_) => None,
        };
        let limit = given.or(unless_given).filter(|limit| *limit > 0);
        self.packing.push((self.tokens.len(), limit));
    }

    fn code(&mut self, text: &str, place: usize) -> Result<(), Limit> {
        for (word, space_before) in lex::spellings(text) {
            if self.skipped_braces > 0 {
                self.skipped_braces += usize::from(word == "{");
                self.skipped_braces -= usize::from(word == "}");
                if self.skipped_braces > 0 {
                    continue;
                }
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
                    let skips = word == "{" && !self.macros.hide_braces && opens_body(&self.tokens);
                    self.skipped_braces = usize::from(skips);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn replace(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, lex::Error> {
        lex::substitute(tokens, &mut |name| self.macros.get(name), &mut self.budget)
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
        while let Some(token) = tokens.next() {
            match tokens.as_slice() {
                [_, string, _, ..] if token.is("_Pragma") => {
                    let text = lex::unquote(&string.text).unwrap_or_default();
                    tokens.nth(2);
                    self.pragma(&Pragma::parse(&text))?;
                }
                _ => self.tokens.push(token),
            }
        }
        Ok(())
    }

    /// Notes a mistake in the source, and passes a limit on.
    fn forgive<T>(&mut self, result: Result<T, lex::Error>) -> Result<Option<T>, Limit> {
        match result {
            Err(lex::Error::OverBudget) => Err(Limit::Expansion),
            Err(lex::Error::TooDeep) => Err(Limit::MacroNesting),
            result => {
                self.fails |= result.is_err();
                Ok(result.ok())
            }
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

/// What a condition may ask.
struct Conditions<'a, 'b> {
    macros: &'a mut Macros<'b>,
    files: &'a mut dyn Files,
    folder: &'a str,
}

impl lex::Environment for Conditions<'_, '_> {
    fn definition(&mut self, name: &str) -> Option<Arc<Macro>> {
        match name.starts_with("__has_") {
            true => self.macros.get(name).filter(|_| name != "__has_include"),
            false => self.macros.get_or_ask(name),
        }
    }

    fn is_defined(&mut self, name: &str) -> bool {
        self.macros.get_or_ask(name).is_some()
    }

    fn call(&mut self, name: &str, operand: &[Token]) -> Option<i64> {
        let operand = lex::spell(operand);
        if name == "__has_include" {
            let (header, angled, _) = lex::header_name(&operand)?;
            return Some(
                self.files.find(self.folder, &Header::new(header, angled)).is_some().into(),
            );
        }
        // `__has_builtin(x)` and its like are up to the device's compiler.
        name.starts_with("__")
            .then(|| self.macros.ask(&format!("{name}({operand})")).is_some().into())
    }
}
