//! Macro replacement, for conditions and computed includes only.

use super::macros::Macro;
use super::tokens::{Token, spell, tokenize};
use std::rc::Rc;
use std::sync::Arc;

/// The work that one line may take, in tokens and bytes. Doubling macros stop here.
const BUDGET: usize = 1 << 20;
const MAX_NESTING: usize = 64;

/// Replaces the macros that `lookup` knows. `None` if a call is malformed or the result huge.
pub fn substitute(
    tokens: Vec<Token>,
    lookup: &mut dyn FnMut(&str) -> Option<Arc<Macro>>,
) -> Option<Vec<Token>> {
    Substitution { lookup, budget: BUDGET }.run(tokens, 0)
}

struct Substitution<'a> {
    lookup: &'a mut dyn FnMut(&str) -> Option<Arc<Macro>>,
    budget: usize,
}

impl Substitution<'_> {
    fn spend(&mut self, tokens: &[Token]) -> Option<()> {
        let cost = tokens.iter().map(|token| 8 + token.text.len() + token.hidden.len()).sum();
        self.budget = self.budget.checked_sub(cost)?;
        Some(())
    }

    fn run(&mut self, mut pending: Vec<Token>, nesting: usize) -> Option<Vec<Token>> {
        if nesting > MAX_NESTING {
            return None;
        }
        pending.reverse();
        let mut out = Vec::new();
        while let Some(token) = pending.pop() {
            let is_candidate = token.is_identifier() && !token.hidden.contains(&token.text);
            let is_called = pending.last().is_some_and(|next| next.is("("));
            let definition = is_candidate.then(|| (self.lookup)(&token.text)).flatten();
            let Some(definition) =
                definition.filter(|found| found.parameters.is_none() || is_called)
            else {
                out.push(token);
                continue;
            };
            let mut hidden = token.hidden.to_vec();
            let mut arguments = Vec::new();
            if let Some(parameters) = &definition.parameters {
                let closing;
                (arguments, closing) = take_arguments(&mut pending, parameters)?;
                hidden.retain(|name| closing.hidden.contains(name));
            }
            hidden.push(token.text);
            let mut replacement = self.fill(&definition, &arguments, nesting)?;
            for new in &mut replacement {
                new.hidden = Rc::new(hidden.iter().chain(new.hidden.iter()).cloned().collect());
                self.spend(std::slice::from_ref(new))?;
            }
            match replacement.first_mut() {
                Some(first) => first.space_before = token.space_before,
                None => pending
                    .last_mut()
                    .into_iter()
                    .for_each(|next| next.space_before |= token.space_before),
            }
            pending.extend(replacement.into_iter().rev());
        }
        Some(out)
    }

    /// The macro's body, with its arguments put in, `#` and `##` applied.
    fn fill(
        &mut self,
        definition: &Macro,
        arguments: &[Vec<Token>],
        nesting: usize,
    ) -> Option<Vec<Token>> {
        let argument = |token: &Token| {
            let mut names =
                definition.parameters.iter().flatten().map(|name| match name.strip_suffix("...") {
                    Some("") => "__VA_ARGS__",
                    stripped => stripped.unwrap_or(name).trim(),
                });
            arguments.get(names.position(|name| token.is(name))?)
        };
        let mut body = tokenize(&definition.body).into_iter().peekable();
        let mut out: Vec<Token> = Vec::new();
        let (mut pastes, mut left_is_empty) = (false, true);
        while let Some(token) = body.next() {
            if token.is("##") {
                pastes = true;
                continue;
            }
            let is_pasted = pastes || body.peek().is_some_and(|next| next.is("##"));
            let mut piece = match argument(&token) {
                Some(raw) if is_pasted => raw.clone(),
                Some(raw) => self.run(raw.clone(), nesting + 1)?,
                None if token.is("#") && definition.parameters.is_some() => {
                    let text = spell(argument(&body.next()?)?).replace('"', "\\\"");
                    vec![Token::new(&format!("\"{text}\""), false)]
                }
                None => vec![token.clone()],
            };
            self.spend(&piece)?;
            let is_empty = piece.is_empty();
            if pastes && !left_is_empty && !is_empty {
                let left = out.last_mut()?;
                *left = Token::new(&(left.text.clone() + &piece.remove(0).text), left.space_before);
            } else if let Some(first) = piece.first_mut() {
                first.space_before = token.space_before && !pastes;
            }
            out.extend(piece);
            left_is_empty = is_empty && (left_is_empty || !pastes);
            pastes = false;
        }
        Some(out)
    }
}

/// Takes a call's arguments and its closing parenthesis from the reversed `pending`.
fn take_arguments(
    pending: &mut Vec<Token>,
    parameters: &[String],
) -> Option<(Vec<Vec<Token>>, Token)> {
    let is_variadic = parameters.last().is_some_and(|last| last.ends_with("..."));
    let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
    pending.pop();
    let closing = loop {
        let token = pending.pop()?;
        let takes_commas = is_variadic && arguments.len() + 1 == parameters.len();
        match token.text.as_str() {
            ")" if depth == 0 => break token,
            "," if depth == 0 && !takes_commas => {
                arguments.push(std::mem::take(&mut current));
                continue;
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        current.push(token);
    };
    if !(parameters.is_empty() && current.is_empty()) {
        arguments.push(current);
    }
    if is_variadic && arguments.len() + 1 == parameters.len() {
        arguments.push(Vec::new());
    }
    (arguments.len() == parameters.len()).then_some((arguments, closing))
}
