use crate::soup;
use clkernel_core::diagnostic::Severity;
use clkernel_core::digest::Digest;
use clkernel_core::lex::{self, Budget, Dialect, Directive, Lines, Macro};
use clkernel_core::model::Flags;
use clkernel_core::model::Header;
use clkernel_core::model::{DefineValue, Scope, Setting};
use clkernel_core::paste::read_log;
use clkernel_core::paste::{self, File, Files, OpenError, Unit, Walk};
use clkernel_core::storage::parse_size;
use clkernel_core::wire::Wire;
use fastrand::Rng;
use std::collections::HashMap;
use std::sync::Arc;

/// `main.cl`, and `h.h` as every header but `absent.h`.
struct TwoFiles([String; 2]);

impl Files for TwoFiles {
    fn find(&mut self, _: &str, header: &Header) -> Option<String> {
        (header.name != "absent.h").then(|| "h.h".into())
    }
    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        Ok(Arc::new(File::parse(self.0[usize::from(name == "h.h")].clone().into_bytes())))
    }
}

fn walk(main: &str, header: &str) -> Option<Walk> {
    let mut files = TwoFiles([format!("{main}\n"), format!("{header}\n")]);
    paste::walk(Dialect::C, &mut files, "", &["main.cl".into()]).ok()
}

fn unit(main: &str, header: &str) -> Option<Unit> {
    walk(main, header).as_ref().map(paste::render)
}

fn flags(settings: &[Setting]) -> Result<Flags, String> {
    Flags::resolve(settings, |_| true).map_err(|bad| bad.to_string())
}

#[test]
fn no_text_panics_the_expander_or_leaves_an_include_for_the_driver() {
    #[rustfmt::skip]
    let pieces = [
        "\n#include ", "\n#if ", "\n#elif ", "\n#else\n", "\n#endif\n", "\n#define A", "\n#define F(x, ...) ", "\n#undef A",
        "\n#pragma once\n", "\n#ifdef A\n", "\"h.h\"", "<h.h>", "A", "F", "x", "(", ")", ",", "#", "##", " ", "\"", "'", "/*", "*/",
        "//", "\\\n", "\\", "é", "defined", "__has_include(", "1", "0", "/", "-", "<<", "99999999999999999999", "?", ":", "__VA_ARGS__",
        "__LINE__", "\u{a0}",
    ];
    let mut rng = Rng::with_seed(1);
    let mut expanded = 0;
    for _ in 0..10_000 {
        let header = soup(&mut rng, &pieces[1..], 12);
        let Some(unit) = unit(&soup(&mut rng, &pieces, 25), &header) else { continue };
        expanded += 1;
        assert_eq!(
            Wire::decode(&unit.layout.encode()).map(|it: paste::Layout| it.encode()),
            Ok(unit.layout.encode())
        );
        // Expanded again, the text has nothing left to paste.
        let again = self::unit(&String::from_utf8(unit.text).unwrap(), "");
        assert_eq!(again.unwrap().layout.copies.len(), 2);
    }
    assert!(expanded > 9000);
}

/// What each line of code expands to, and what each `#if` comes to.
fn preprocessed(text: &str, dialect: Dialect) -> String {
    let (mut lines, mut defined) =
        (Lines::new(text.as_bytes(), dialect).with_code(), HashMap::<String, Arc<Macro>>::new());
    let (budget, mut out) = (&mut Budget::new(10_000), String::new());
    while lines.next_line().is_some() {
        let result = match lines.directive() {
            Some(Directive::Define(it)) => {
                defined.insert(it.name.clone(), it);
                continue;
            }
            Some(Directive::If(it)) => lex::evaluate(&lex::tokenize(&it)).map(|it| it.to_string()),
            _ => lex::substitute(lines.tokens(), &mut |it| defined.get(it).cloned(), budget)
                .map(|tokens| lex::spell(&tokens)),
        };
        out += &format!("{}\n", result.unwrap_or_else(|error| error.to_string()));
    }
    out
}

#[test]
fn macros_and_conditions_follow_the_rules_of_c() {
    let text = r#"#define SELF SELF + 1
#define ID(x) x
#define TEXT(x) #x
#define CAT(a, b) a ## b
#define LOG(f, ...) log(f, ## __VA_ARGS__)
#define OPT(...) f(0 __VA_OPT__(,) __VA_ARGS__)
ID(SELF) ID(ID)(1) ID
TEXT( a  "b\n" /* c */ SELF) CAT(SE, LF) CAT(, x) CAT(,)
LOG(1) LOG(1, 2, 3) OPT() OPT(4)
ID(1, 2)
ID(
#if -1 < 0u
#if !OTHER && '\n' == 10 && 0b11 == 3
#if 0 && 1 / 0
#if 1 / 0
#if 18446744073709551615 > 0 && (1 ? -1 : 0u) > 0
#if (1 < 2) << 40 == 0x10000000000 && ~0 == -1 && 0xffffffff + 1 > 0
a ??( R"(b)" 1'0'0
"#;
    let both =
        preprocessed(text, Dialect::C) + &preprocessed("a ??( R\"(b\n\")\" 1'0'0\n", Dialect::Cpp);
    expect_test::expect![[r#"
        SELF + 1 ID(1) ID
        "a \"b\\n\" SELF" SELF + 1 x
        log(1) log(1, 2, 3) f(0 ) f(0 , 4)
        `ID` gets the wrong number of arguments
        the call of `ID` is not closed
        false
        true
        false
        the condition divides by zero
        true
        true
        a [ R"(b)" 1'0'0
        a ??( "b \"" 100
    "#]]
    .assert_eq(&both);
}

#[test]
fn macros_that_double_are_given_up_on() {
    let doubling: String = (0..64).map(|n| format!("#define A{n} A{0} A{0}\n", n + 1)).collect();
    let text = unit(
        &format!(
            "{doubling}#if A0\n#include A0\n#endif\n#if {}1\n#undef X\n#endif",
            "(!".repeat(100_000)
        ),
        "",
    )
    .unwrap()
    .text;
    assert!(String::from_utf8_lossy(&text).contains("cannot tell which header `A0` names"));
}

#[test]
fn recursion_ends_where_a_counter_does() {
    let step = |from, to| {
        format!("#elif N == {from}\n#undef N\n#define N {to}\n#include \"h.h\"\n#include \"h.h\"\n")
    };
    let header = format!("mark\n#if 0\n{}{}#endif", step(0, 1), step(1, 2));
    let text = unit("#define N 0\n#include \"h.h\"", &header).unwrap().text;
    assert_eq!(String::from_utf8_lossy(&text).matches("mark").count(), 5);
}

/// Files by name, all in one folder.
struct Named(HashMap<String, Arc<File>>);

impl Named {
    fn new(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let parsed = |(name, text): (String, String)| (name, Arc::new(File::parse(text.into())));
        Self(files.into_iter().map(parsed).collect())
    }
}

impl Files for Named {
    fn find(&mut self, _: &str, header: &Header) -> Option<String> {
        self.0.contains_key(&header.name).then(|| header.name.clone())
    }
    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        Ok(self.0[name].clone())
    }
}

/// How often `mark` is in the text of `60.h`, where `N.h` has these contents and then `#endif`.
fn marks_in_a_tree(contents: impl Fn(usize) -> String) -> usize {
    let file = |n| (format!("{n}.h"), format!("{}mark\n#endif\n", contents(n)));
    let walk = paste::walk(Dialect::C, &mut Named::new((0..=60).map(file)), "", &["60.h".into()]);
    String::from_utf8_lossy(&paste::render(&walk.unwrap()).text).matches("mark\n").count()
}

#[test]
fn a_dense_tree_of_guarded_headers_is_pasted_once_each() {
    let includes = |count: usize| -> String {
        (0..count).rev().map(|n| format!("#include \"{n}.h\"\n")).collect()
    };
    assert_eq!(marks_in_a_tree(|n| format!("#ifndef G{n}\n#define G{n}\n{}", includes(n))), 61);
    assert_eq!(marks_in_a_tree(|n| format!("#pragma once\n#if 1\n{}", includes(n))), 61);
}

#[test]
fn guarded_headers_under_switches_do_not_explode() {
    let under = |switch: &str, n: usize| -> String {
        let one = |k| {
            format!("#ifdef {}\n#include \"{k}.h\"\n#endif\n", switch.replace('n', &format!("{k}")))
        };
        format!(
            "#ifndef G{n}\n#define G{n}\n{}",
            (n.saturating_sub(3)..n).map(one).collect::<String>()
        )
    };
    assert_eq!(marks_in_a_tree(|n| under("USE_n", n)), 1);
    assert_eq!(marks_in_a_tree(|n| under("cl_khr_fp64", n)), 61);
}

#[test]
fn each_drivers_log_leads_to_the_same_place() {
    let unit = unit("one\n#include \"h.h\"", "two\n\té bad;").unwrap();
    let line =
        String::from_utf8_lossy(&unit.text).lines().position(|line| line.contains("bad")).unwrap()
            + 1;
    let logs = [
        format!("error: /tmp/a:b/tempfile.cl:{line}:5: oops"),
        format!("error: x.cl:{line}:5 <Spelling=x.cl:1:1>: oops\nDevice failed"),
        format!("<kernel>:{line}:5: error: oops\n bad\n ^\nopencl-c.h:9:1: note: candidate"),
        format!("Compilation started\n1:{line}:5: fatal error: oops"),
    ];
    let expected = "error: oops\n --> h.h:2:4\n  |\n2 |     é bad;\n  |       ^^^\n  = included from main.cl:2";
    for log in logs {
        assert_eq!(
            read_log(&log, &unit, true).iter().map(ToString::to_string).collect::<Vec<_>>(),
            [expected]
        );
    }
    let mut rng = Rng::with_seed(2);
    for _ in 0..10_000 {
        let log = soup(
            &mut rng,
            &[
                "error: ",
                "note: ",
                ":",
                ": ",
                "f",
                "1",
                "5",
                "0",
                "4294967295",
                "\n",
                "é",
                " <Spelling=",
                ">",
                "\"",
            ],
            14,
        );
        let diagnostics = read_log(&log, &unit, true);
        assert!(
            diagnostics.iter().any(|found| found.severity == Severity::Error
                && found.to_string().starts_with("error: "))
        );
    }
}

#[test]
fn users_text_in_a_define_or_an_option_stays_where_it_is() {
    let pieces = [
        "A", "1", " ", "\n", "\0", "\\", "/*", "*/", "//", "\"", "(", ")", "=", "-D", "-w", "-I",
        "??/", "#", "é", "\r",
    ];
    let mut rng = Rng::with_seed(3);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let setting = match rng.bool() {
            true => Setting::define(
                &("A".to_owned() + &soup(&mut rng, &pieces, 1)),
                soup(&mut rng, &pieces, 4).into(),
            ),
            false => Setting::Option(soup(&mut rng, &pieces, 5), Scope::All),
        };
        let Ok(flags) = flags(&[setting]) else { continue };
        accepted += 1;
        assert!(
            !flags.options().contains(['\0', '\n'])
                && !flags.options().split(' ').any(|word| word.starts_with("-I"))
        );
        assert_eq!(flags.preamble().lines().count(), flags.defined().count());
        let after = unit(&(flags.preamble() + "#include \"h.h\""), "").unwrap();
        assert_eq!(
            after.layout.copies.len(),
            3,
            "the line after {:?} is still a directive",
            flags.preamble()
        );
    }
    assert!(accepted > 5000);
}

#[test]
fn the_order_of_defines_is_no_part_of_a_key_but_that_of_options_is() {
    let digest = |settings: &[Setting]| {
        clkernel_core::format::input_digest(Digest::default(), &flags(settings).unwrap())
    };
    let [a, b] = ["A", "B"].map(|name| Setting::define(name, 1.into()));
    let [x, y] = ["-x", "-y"].map(|flag| Setting::Option(flag.into(), Scope::All));
    assert_eq!(
        digest(&[a.clone(), b.clone()]),
        digest(&[b, Setting::Option("-DA".into(), Scope::All)])
    );
    assert_ne!(digest(&[x.clone(), y.clone()]), digest(&[y, x]));
    assert_ne!(digest(&[a]), digest(&[]));
}

#[test]
fn floats_are_spelled_exactly() {
    let spelled = |value: DefineValue| {
        flags(&[Setting::define("X", value)]).unwrap().preamble()["#define X ".len()..]
            .trim()
            .to_owned()
    };
    let mut rng = Rng::with_seed(4);
    for _ in 0..5000 {
        let (narrow, wide) = (f32::from_bits(rng.u32(..)), f64::from_bits(rng.u64(..)));
        let (a, b) = (spelled(narrow.into()), spelled(wide.into()));
        assert!(
            !narrow.is_finite()
                || a.contains(['.', 'e']) && a.strip_suffix('f').unwrap().parse() == Ok(narrow),
            "{a}"
        );
        assert!(!wide.is_finite() || b.contains(['.', 'e']) && b.parse() == Ok(wide), "{b}");
    }
    assert_eq!(
        [1.0f32.into(), (-0.0f64).into(), f32::NAN.into()].map(spelled),
        ["1.0f", "-0.0", "((float)NAN)"]
    );
}

#[test]
fn sizes_are_read_or_refused() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..1000 {
        let (number, (unit, shift)) = (
            rng.u64(..) >> rng.u8(..64),
            rng.choice([("", 0), ("K", 10), ("m", 20), ("G", 30)]).unwrap(),
        );
        assert_eq!(
            parse_size(&format!("{number}{unit}")),
            u64::try_from(u128::from(number) << shift).ok()
        );
    }
    assert_eq!(["", "G", "-1", "1.5G", "1KG"].map(parse_size), [None; 5]);
}
