//! Which words a program uses: whether it has kernels, and whether it asks about the device.

use clkernel_core::device_macros::{Decider, decider};
use clkernel_core::lex::{Dialect, Lines};
use clkernel_core::model::Flags;
use clkernel_core::paste::scan::Kind;
use clkernel_core::paste::{ASSERTIONS, File, Walk, words};
use clkernel_core::program::EmbeddedProgram;
use once_cell::unsync::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

const KEYWORDS: [&str; 4] = ["kernel", "__kernel", "kernel_exec", "__kernel_exec"];

/// The words of files, by their addresses. Many programs share headers.
#[derive(Default)]
pub struct Usage(HashMap<(usize, Dialect), Rc<Words>>);

struct Words {
    file: Arc<File>,
    dialect: Dialect,
    in_code: OnceCell<HashSet<String>>,
    /// The macros defined here that have each word in their body.
    users: OnceCell<HashMap<String, Vec<String>>>,
}

impl Usage {
    /// The defines and each of the user's files. The assertions add no code.
    fn files(&mut self, walk: &Walk) -> Vec<Rc<Words>> {
        let (dialect, mut seen) = (walk.dialect, HashSet::new());
        let files = walk
            .files()
            .filter(|(name, file)| *name != ASSERTIONS && seen.insert(Arc::as_ptr(file)));
        let words = |(_, file): (_, &Arc<File>)| {
            let new = || {
                Words {
                    file: file.clone(),
                    dialect,
                    in_code: OnceCell::new(),
                    users: OnceCell::new(),
                }
                .into()
            };
            self.0.entry((Arc::as_ptr(file).addr(), dialect)).or_insert_with(new).clone()
        };
        files.map(words).collect()
    }

    /// Whether the program's files declare a kernel, by a keyword or by a macro made of one.
    pub fn has_kernel(&mut self, walk: &Walk) -> bool {
        // Joined files end with the kernels, after the tables and functions that those use.
        let mut roots = walk.instances.iter().skip(1).rev().filter(|it| it.parent.is_none());
        if roots.any(|root| any_in_code(&root.file, walk.dialect, |word| KEYWORDS.contains(&word)))
        {
            return true;
        }
        let files = self.files(walk);
        let (mut declaring, mut pending) = (HashSet::from(KEYWORDS), KEYWORDS.to_vec());
        while let Some(word) = pending.pop() {
            let users = files.iter().filter_map(|it| it.users().get(word)).flatten();
            pending.extend(users.map(String::as_str).filter(|name| declaring.insert(name)));
        }
        // The main file is the likeliest, and is read only as far as its first kernel.
        let [_, main, others @ ..] = &files[..] else { return false };
        any_in_code(&main.file, walk.dialect, |word| declaring.contains(word))
            || others.iter().any(|it| declaring.iter().any(|word| it.in_code().contains(*word)))
    }

    /// The names in any branch of the program whose presence or value is up to the device.
    pub fn device_questions(&mut self, walk: &Walk) -> BTreeSet<String> {
        let (files, mut tested, mut used) = (self.files(walk), HashSet::new(), HashSet::new());
        for it in &files {
            for directive in &it.file.scan(walk.dialect).directives {
                match &directive.kind {
                    Kind::If(condition) | Kind::Elif(condition) => tested.extend(words(condition)),
                    Kind::Define(definition) => used.extend(words(&definition.body)),
                    _ => {}
                }
            }
            used.extend(it.in_code().iter().map(String::as_str));
        }
        let is_question = |name: &&&str| match decider(name) {
            None | Some(Decider::Standard(_) | Decider::Ambiguous) => false,
            // `M_PI` has one value wherever it exists.
            Some(Decider::Extension(extension)) => extension == **name || tested.contains(**name),
            Some(_) => true,
        };
        tested.union(&used).filter(is_question).map(ToString::to_string).collect()
    }
}

/// [`Usage::device_questions`] under exactly these flags; none if they give no text.
pub fn device_questions(program: &EmbeddedProgram<'_>, flags: &Flags) -> BTreeSet<String> {
    program.walk(flags).map(|walk| Usage::default().device_questions(&walk)).unwrap_or_default()
}

impl Words {
    fn in_code(&self) -> &HashSet<String> {
        self.in_code.get_or_init(|| {
            let mut found = HashSet::new();
            any_in_code(&self.file, self.dialect, |word| {
                !found.contains(word) && !found.insert(word.to_owned())
            });
            found
        })
    }

    fn users(&self) -> &HashMap<String, Vec<String>> {
        self.users.get_or_init(|| {
            let mut users: HashMap<String, Vec<String>> = HashMap::new();
            for it in self.file.scan(self.dialect).definitions() {
                words(&it.body).for_each(|word| {
                    users.entry(word.to_owned()).or_default().push(it.name.clone())
                });
            }
            users
        })
    }
}

/// Whether `is_wanted` holds for a word outside directives, comments and literals.
fn any_in_code(file: &File, dialect: Dialect, mut is_wanted: impl FnMut(&str) -> bool) -> bool {
    let mut lines = Lines::new(&file.text, dialect).with_code();
    while let Some(line) = lines.next_line() {
        if !line.is_directive && words(&lines.content()).any(&mut is_wanted) {
            return true;
        }
    }
    false
}
