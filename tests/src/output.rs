//! What a command did, and assertions about it.

use expect_test::Expect;
use once_cell::sync::Lazy;
use regex_lite::Regex;
use std::time::Duration;

/// What differs between runs and machines, and what a snapshot has in its place.
const VARYING: [(&str, &str); 13] = [
    (r"/\S*clkernel-test-\w{6}", "[tmp]"),
    (r"/\S*/target/fixtures/[\w-]+", "[target]"),
    (r"-[0-9a-f]{16}/out/", "/out/"),
    (r"\b[0-9a-f]{64}\b", "[key]"),
    (r"\bclk-[0-9a-f]{36}", "clk-[digest]"),
    (r"\b\d+(\.\d+)? (ms|s)\b", "[time]"),
    (r"\b\d+(\.\d+)? (bytes|B|KiB)\b", "[size]"),
    (r"\bat byte \d+", "at byte [n]"),
    (r"\b(pthread|basic|cpu)-.+?( \(PoCL|: |, |$)", "[cpu]$2"),
    (r"\b(AMD|Intel\(R\)) [^:\n]*?( \(Intel|: )", "[cpu]$2"),
    (r"\b20\d\d\.\d+\.[\w.]+", "[version]"),
    (r"llvmpipe \(LLVM [^)]*\)", "llvmpipe"),
    (r" {2,}(\S)", "  $1"),
];

/// What a command did.
pub struct Output {
    /// Its exit code; `None` after a signal.
    pub code: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Standard output, then standard error.
    pub text: String,
    /// The layer's log: what reached the drivers.
    pub calls: Vec<String>,
    /// How long it ran.
    pub took: Duration,
}

impl Output {
    /// The text with times, sizes, temporary paths and this machine's processor masked, to compare
    /// with an `expect_test` snapshot. Runs of spaces inside a table's line become two.
    pub fn snapshot(&self) -> String {
        static RULES: Lazy<Vec<(Regex, &str)>> = Lazy::new(|| {
            VARYING.iter().map(|&(pattern, mask)| (Regex::new(pattern).unwrap(), mask)).collect()
        });
        let masked = |line: &str| {
            // A diagnostic's quoted source keeps its columns.
            let rules =
                &RULES[..RULES.len() - usize::from(line.contains('|') || line.starts_with(' '))];
            rules.iter().fold(line.to_owned(), |line, (rule, mask)| {
                rule.replace_all(&line, *mask).into_owned()
            }) + "\n"
        };
        self.text.lines().map(masked).collect()
    }

    /// Asserts all that a user reads: the [snapshot](Self::snapshot) without cargo's progress.
    pub fn reads(&self, expected: Expect) -> &Self {
        expected.assert_eq(&self.without_progress());
        self
    }

    fn without_progress(&self) -> String {
        static PROGRESS: Lazy<Regex> = Lazy::new(|| {
            let verbs = "Adding|Blocking|Checking|Compiling|Download|Finished|Locking|Updating";
            Regex::new(&format!(r"(?m)^ +({verbs}).*\n|^warning: .* OpenCL compiles? took .*\n"))
                .unwrap()
        });
        PROGRESS.replace_all(&self.snapshot(), "").into_owned()
    }

    /// Asserts that the output contains `text`.
    #[track_caller]
    pub fn has(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "{text:?} is not in:\n{}", self.text);
        self
    }

    /// Asserts that it contains each of these, and names all that it lacks.
    #[track_caller]
    pub fn has_all(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> &Self {
        let absent = texts.into_iter().map(|text| text.as_ref().to_owned());
        let absent: Vec<String> = absent.filter(|text| !self.text.contains(text)).collect();
        assert!(absent.is_empty(), "{absent:#?} are not in:\n{}", self.text);
        self
    }

    /// Asserts that the output does not contain `text`.
    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        // Any build takes long on a busy machine.
        static SLOW: Lazy<Regex> = Lazy::new(|| {
            Regex::new(r"(?s)warning: \S+ \d+ OpenCL compiles? took .*? s\n").unwrap()
        });
        assert!(!SLOW.replace(&self.text, "").contains(text), "{text:?} is in:\n{}", self.text);
        self
    }

    /// Asserts how often the output contains `text`.
    #[track_caller]
    pub fn times(&self, count: usize, text: &str) -> &Self {
        assert_eq!(self.text.matches(text).count(), count, "{text:?} in:\n{}", self.text);
        self
    }

    /// How many logged calls start with `kind`: `source`, `binary`, `il`, `build`, `export`.
    pub fn count(&self, kind: &str) -> usize {
        self.calls.iter().filter(|call| call.starts_with(kind)).count()
    }

    /// Asserts how many sources and how many binaries the drivers were given.
    #[track_caller]
    pub fn gave(&self, sources: usize, binaries: usize) -> &Self {
        assert_eq!(
            (self.count("source"), self.count("binary")),
            (sources, binaries),
            "{:?}\n{}",
            self.calls,
            self.text
        );
        self
    }
}
