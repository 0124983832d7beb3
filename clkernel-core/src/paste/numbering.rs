//! The source's own `#line` directives, which must stay in force across pasted text.
//!
//! Which of them is in force may be up to the device, so each sets a macro that says so.

use crate::lex::spellings;
use crate::lists::sorted;

/// The most `#line` directives that may be in force at one point.
const MAX_CANDIDATES: usize = 64;

/// What a `#line` says, once its macros are replaced.
#[derive(Clone, Debug)]
pub struct Mark {
    /// The number of the next line. `None` for `__LINE__`.
    pub number: Option<u32>,
    /// The file's name, as a string literal.
    pub file: Option<String>,
}

impl Mark {
    pub fn parse(operands: &str) -> Option<Self> {
        let mut words = spellings(operands).map(|(word, _)| word);
        let number = match words.next()? {
            "__LINE__" => None,
            digits => Some(digits.parse().ok()?),
        };
        let file = words.next().filter(|&word| word != "__FILE__");
        let is_literal =
            |file: &str| file.len() > 1 && file.starts_with('"') && file.ends_with('"');
        file.is_none_or(is_literal).then(|| Self { number, file: file.map(str::to_owned) })
    }

    /// Reads operands that mean the same under any macros.
    pub fn parse_plain(operands: &str) -> Option<Self> {
        Self::parse(operands).filter(|mark| mark.number.is_some())
    }
}

/// The numberings that may be in force at a point of one pasted file: each one's identifier, and
/// what it adds to the number of a physical line.
#[derive(Clone, Default)]
pub struct Candidates(Vec<(usize, i64)>);

impl Candidates {
    pub fn add_all(&mut self, other: &Self) {
        self.0.extend(&other.0);
        self.0 = sorted(std::mem::take(&mut self.0));
        self.0.drain(..self.0.len().saturating_sub(MAX_CANDIDATES));
    }
}

/// Writes the directives that keep count in one pasted file.
pub struct Numbering {
    instance: usize,
    count: usize,
    pub candidates: Candidates,
}

impl Numbering {
    /// The numbering of a file with this quoted name, and the directives that begin it.
    pub fn begin(instance: usize, name: &str) -> (Self, String) {
        let text = format!(
            "#define __clkernel_mark_{instance} 0\n#define __clkernel_file_{instance} {name}"
        );
        (Self { instance, count: 0, candidates: Candidates(vec![(0, 0)]) }, text)
    }

    /// What follows a `#line` that runs from `line` to just before `next_line`.
    /// Each of `marks` is what it says where a test holds.
    pub fn note(&mut self, marks: &[(String, Mark)], line: u32, next_line: u32) -> String {
        let instance = self.instance;
        let set = |name: &str, value: &str| {
            format!(
                "#undef __clkernel_{name}_{instance}\n#define __clkernel_{name}_{instance} {value}\n"
            )
        };
        let before = std::mem::take(&mut self.candidates);
        let mut text = set("mark", "-1");
        for (test, mark) in marks {
            let number = match (mark.number, &before.0[..]) {
                (Some(number), _) => i64::from(number),
                (None, [(_, offset)]) => i64::from(line) + offset,
                (None, _) => continue,
            };
            self.count += 1;
            self.candidates.0.push((self.count, number - i64::from(next_line)));
            let file = mark.file.as_ref().map(|file| set("file", file)).unwrap_or_default();
            text += &format!("#if {test}\n{}{file}#endif\n", set("mark", &self.count.to_string()));
        }
        text
    }

    /// The directives after which the next line is the physical `line`.
    /// `otherwise` stands where no known numbering is in force.
    pub fn resume(&self, line: u32, otherwise: &str) -> String {
        let instance = self.instance;
        let mut text = "#undef __clkernel_line\n#if 0\n".to_owned();
        for (id, offset) in &self.candidates.0 {
            let number = i64::from(line) + offset;
            text += &format!(
                "#elif __clkernel_mark_{instance} == {id}\n#define __clkernel_line {number}\n"
            );
        }
        format!(
            "{text}#else\n{otherwise}\n#define __clkernel_line {line}\n#endif\n\
             #line __clkernel_line __clkernel_file_{instance}"
        )
    }
}
