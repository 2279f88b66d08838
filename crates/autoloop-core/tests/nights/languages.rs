//! In each language, only code is made wrong.

use autoloop_core::memory::Turn;
use autoloop_core::ports::Purpose;
use proptest::prelude::*;

use crate::shop::shop;

/// The lines of each mutant that the change does not have.
fn wrong_lines(path: &str, code: &str) -> Vec<String> {
    let night = shop(&["a"]).turns([Turn::done("Add").write(path, code)]);
    let runs = night.watch();
    assert_eq!(night.run().statuses(), "a=gated");
    let runs = runs.borrow();
    let lines =
        runs.iter().filter(|(purpose, _)| *purpose == Purpose::Mutant).flat_map(|(_, files)| files[path].lines());
    lines
        .filter(|line| !code.contains(line) && !line.contains("a mutant of"))
        // These only find out whether the code is reached.
        .filter(|line| !["reached", "black_box", "exit!", "throw new", "trap"].iter().any(|it| line.contains(it)))
        .map(|line| line.trim().to_owned())
        .collect()
}

#[test]
fn comments_imports_logging_and_inline_tests_have_no_mutants() {
    for (path, code) in [
        (
            "a.rs",
            "use a::b;\n/* 1 + 1\n*/\nfn f<'a>(a: &'a A) -> A {\n    log::info!(\"x\");\n    a + b // 2\n}\n#[cfg(test)]\nmod t {\n    const C: u8 = 1;\n}\n",
        ),
        ("a.py", "import b\ndef f(a):\n    \"\"\"Gives\n    1 + 1.\n    \"\"\"\n    return a + b  # 2\n"),
        (
            "a.js",
            "'use strict';\nconst b = require('b');\n/* 1 + 1 */\nfunction f(a) {\n  console.log(1);\n  return a + b;\n}\n",
        ),
        ("a.ts", "import { b } from 'b';\nexport function f<T>(a: Array<T>): T {\n  // 1 + 1\n  return a + b;\n}\n"),
        (
            "a.go",
            "package a\n\nimport (\n\t\"b\"\n\n\tc \"d/e\"\n)\n\n// 1 + 1\nfunc f(a *A) int {\n\treturn a + b\n}\n",
        ),
        ("A.java", "class A {\n  /** 1 + 1 */\n  int f(int a) {\n    return a + b;\n  }\n}\n"),
        ("a.rb", "=begin\n1 + 1\n=end\ndef f(a)\n  a + b # 2\nend\n"),
        ("A.cs", "class A {\n  /// 1 + 1\n  int F(int a) {\n    return a + b;\n  }\n}\n"),
        ("a.c", "#include <b.h>\n/* 1 + 1 */\nint f(int a) {\n  return a + b;\n}\n"),
    ] {
        for code in [code.to_owned(), code.replace('\n', "\r\n")] {
            let wrong = wrong_lines(path, &code);
            assert!(matches!(&wrong[..], [line] if line.contains("a - b")), "{path}: {wrong:?}");
        }
    }
}

#[test]
fn a_case_of_gos_that_is_a_condition_is_turned_round() {
    let wrong = wrong_lines("a.go", "package a\n\nfunc f(a A) {\n\tswitch {\n\tcase a.b:\n\t\tfallthrough\n\t}\n}\n");
    assert_eq!(wrong, ["case !(a.b):"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_can_be_read_as_code(
        end in prop::sample::select(&["rs", "py", "js", "go", "rb", "c"][..]),
        code in r#"(if |return |é|日|"|'|/\*|//|#|\n|\n |\(|\)|\{|\}| == |1|a|;|#\[test\]\nfn ){1,30}"#,
    ) {
        let wrong = wrong_lines(&format!("a.{end}"), &code);
        prop_assert!(wrong.len() <= 40 * code.lines().count());
    }
}
