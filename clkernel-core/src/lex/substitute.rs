//! Macro replacement.

use super::error::Error;
use super::macros::Macro;
use super::tokens::{Token, tokenize};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

/// How deep calls may nest in each other's arguments.
const MAX_NESTING: usize = 128;

/// The definition in force for a name, if there is one.
pub type Lookup<'a> = dyn FnMut(&str) -> Option<Arc<Macro>> + 'a;

/// The work that replacement may still take. A token that is made or copied costs 8 and its length.
#[derive(Clone, Debug)]
pub struct Budget(usize);

impl Budget {
    /// A budget of this many units.
    pub fn new(units: usize) -> Self {
        Self(units)
    }

    /// The units that are left.
    pub fn left(&self) -> usize {
        self.0
    }

    fn spend(&mut self, units: usize) -> Result<(), Error> {
        let left = self.0.checked_sub(units);
        self.0 = left.unwrap_or(0);
        left.map(drop).ok_or(Error::OverBudget)
    }

    fn spend_on(&mut self, tokens: &[Token]) -> Result<(), Error> {
        self.spend(tokens.iter().map(|token| 8 + token.text.len()).sum())
    }
}

/// Replaces the macros that `lookup` knows. A call must lie wholly within `tokens`.
pub fn substitute(
    tokens: Vec<Token>,
    lookup: &mut Lookup,
    budget: &mut Budget,
) -> Result<Vec<Token>, Error> {
    Substitution { lookup, budget, active: HashSet::new(), in_condition: false }.run(tokens, 0)
}

/// [`substitute`] for a condition, where the operand of `defined` stays as it is.
pub fn substitute_in_condition(
    tokens: Vec<Token>,
    lookup: &mut Lookup,
    budget: &mut Budget,
) -> Result<Vec<Token>, Error> {
    Substitution { lookup, budget, active: HashSet::new(), in_condition: true }.run(tokens, 0)
}

enum Pending {
    Token(Token),
    /// The end of this macro's replacement.
    End(Rc<str>),
}

struct Substitution<'a, 'b> {
    lookup: &'a mut Lookup<'b>,
    budget: &'a mut Budget,
    /// The macros whose replacement is being read.
    active: HashSet<String>,
    in_condition: bool,
}

/// One use of a macro.
struct Call<'a> {
    definition: &'a Macro,
    place: usize,
    nesting: usize,

    arguments: Vec<Vec<Token>>,
    /// The arguments with their own macros replaced, once they are needed.
    replaced: Vec<Option<Vec<Token>>>,
}

impl Substitution<'_, '_> {
    /// Takes the next token from the reversed `pending`.
    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::End(name) => drop(self.active.remove(&*name)),
                Pending::Token(mut token) => {
                    token.is_final |= self.active.contains(&*token.text);
                    return Some(token);
                }
            }
        }
    }

    fn opens_call(&mut self, pending: &mut Vec<Pending>) -> bool {
        let Some(token) = self.next(pending) else { return false };
        let opens = token.is("(");
        if !opens {
            pending.push(Pending::Token(token));
        }
        opens
    }

    fn run(&mut self, tokens: Vec<Token>, nesting: usize) -> Result<Vec<Token>, Error> {
        if nesting > MAX_NESTING {
            return Err(Error::TooDeep);
        }
        let mut pending: Vec<Pending> = tokens.into_iter().rev().map(Pending::Token).collect();
        let (mut out, mut owes_space) = (Vec::new(), false);
        while let Some(mut token) = self.next(&mut pending) {
            token.space_before |= std::mem::take(&mut owes_space);
            let is_tested = self.in_condition && nesting == 0 && follows_defined(&out);
            let is_candidate = !token.is_final && !is_tested && token.is_identifier();
            let definition = is_candidate.then(|| (self.lookup)(&token.text)).flatten();
            let Some(definition) =
                definition.filter(|it| it.parameters.is_none() || self.opens_call(&mut pending))
            else {
                out.push(token);
                continue;
            };
            let arguments = self.arguments(&mut pending, &definition)?;
            let mut call = Call {
                definition: &definition,
                place: token.place,
                nesting,

                replaced: vec![None; arguments.len()],
                arguments,
            };
            // Each token of the body is looked for among the parameters.
            self.budget.spend(
                8 + definition.body.len() * (1 + call.arguments.len() / 64) + call.arguments.len(),
            )?;
            let mut replacement = self.fill(&tokenize(&definition.body), &mut call)?;
            replacement.iter_mut().take(1).for_each(|first| first.space_before = false);
            owes_space = token.space_before;
            self.active.insert(token.text.to_string());
            pending.push(Pending::End(token.text));
            pending.extend(replacement.into_iter().rev().map(Pending::Token));
        }
        Ok(out)
    }

    /// After the `(` of a call: takes its arguments and its `)`.
    fn arguments(
        &mut self,
        pending: &mut Vec<Pending>,
        definition: &Macro,
    ) -> Result<Vec<Vec<Token>>, Error> {
        let Some(count) = definition.parameters.as_ref().map(Vec::len) else {
            return Ok(Vec::new());
        };
        let is_variadic = definition.is_variadic();
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0usize);
        loop {
            let token =
                self.next(pending).ok_or_else(|| Error::UnclosedCall(definition.name.clone()))?;
            match &*token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
        if count > 0 || !current.is_empty() || !arguments.is_empty() {
            arguments.push(current);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Vec::new());
        }
        match arguments.len() == count {
            true => Ok(arguments),
            false => Err(Error::ArgumentCount(definition.name.clone())),
        }
    }

    fn replaced(&mut self, call: &mut Call, position: usize) -> Result<Vec<Token>, Error> {
        if let Some(known) = &call.replaced[position] {
            return Ok(known.clone());
        }
        self.budget.spend_on(&call.arguments[position])?;
        let tokens = self.run(call.arguments[position].clone(), call.nesting + 1)?;
        Ok(call.replaced[position].insert(tokens).clone())
    }

    /// A macro's `body`, with the call's arguments put in, and `#` and `##` applied.
    fn fill(&mut self, mut body: &[Token], call: &mut Call) -> Result<Vec<Token>, Error> {
        let mut out: Vec<Token> = Vec::new();
        let (mut pastes, mut left_is_empty, mut owes_space) = (false, true, false);
        while let Some((token, rest)) = body.split_first() {
            body = rest;
            if token.is("##") {
                pastes = true;
                continue;
            }
            let mut piece = self.piece(token, &mut body, pastes, call)?;
            self.budget.spend_on(&piece)?;
            // GNU: `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows it.
            if pastes
                && call.definition.is_variadic()
                && call.definition.position_of(&token.text) == Some(call.arguments.len() - 1)
                && out.last().is_some_and(|last| last.is(","))
            {
                out.truncate(out.len() - usize::from(piece.is_empty()));
                out.append(&mut piece);
                (pastes, left_is_empty) = (false, false);
                continue;
            }
            let is_empty = piece.is_empty();
            owes_space |= token.space_before && !pastes;
            if let Some(left) = out.last_mut().filter(|_| pastes && !left_is_empty && !is_empty) {
                self.budget.spend(left.text.len())?;
                left.text = format!("{}{}", left.text, piece.remove(0).text).into();
                left.is_final = false;
            } else if let Some(first) = piece.first_mut() {
                first.space_before = std::mem::take(&mut owes_space);
            }
            out.extend(piece);
            left_is_empty = is_empty && (left_is_empty || !pastes);
            pastes = false;
        }
        Ok(out)
    }

    /// What `token` of a macro's body becomes. It may take its operand from the `rest`.
    fn piece(
        &mut self,
        token: &Token,
        rest: &mut &[Token],
        follows_paste: bool,
        call: &mut Call,
    ) -> Result<Vec<Token>, Error> {
        let definition = call.definition;
        let malformed = || Error::BadDefinition(definition.name.clone());
        if let Some(position) = definition.position_of(&token.text) {
            return match follows_paste || rest.first().is_some_and(|next| next.is("##")) {
                true => Ok(call.arguments[position].clone()),
                false => self.replaced(call, position),
            };
        }
        if token.is("#") && definition.parameters.is_some() {
            let operand = rest.split_off_first().and_then(|it| definition.position_of(&it.text));
            let text = stringify(&call.arguments[operand.ok_or_else(malformed)?]);
            return Ok(vec![Token { place: call.place, ..Token::new(&text, false) }]);
        }
        if token.is("__VA_OPT__") && definition.is_variadic() {
            let inside = parenthesized(rest).ok_or_else(malformed)?;
            if inside.iter().any(|token| token.is("__VA_OPT__")) {
                return Err(malformed());
            }
            return match self.replaced(call, call.arguments.len() - 1)?.is_empty() {
                true => Ok(Vec::new()),
                false => self.fill(inside, call),
            };
        }
        Ok(vec![Token { place: call.place, ..token.clone() }])
    }
}

fn follows_defined(before: &[Token]) -> bool {
    match before {
        [.., word, last] if last.is("(") => word.is("defined"),
        _ => before.last().is_some_and(|last| last.is("defined")),
    }
}

/// Takes `( .. )` from the start of `tokens`, and returns what is inside.
pub fn parenthesized<'a>(tokens: &mut &'a [Token]) -> Option<&'a [Token]> {
    tokens.first().filter(|first| first.is("("))?;
    let mut depth = 0;
    let closing = tokens.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    })?;
    tokens.split_off(..=closing).map(|taken| &taken[1..closing])
}

fn stringify(tokens: &[Token]) -> String {
    let mut text = String::from('"');
    for (index, token) in tokens.iter().enumerate() {
        if token.space_before && index > 0 {
            text.push(' ');
        }
        match token.is_literal() {
            true => text.push_str(&token.text.replace('\\', "\\\\").replace('"', "\\\"")),
            false => text.push_str(&token.text),
        }
    }
    text + "\""
}
