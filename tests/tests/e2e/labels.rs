//! The label and the lines to read that each kind of change gets, on real test runners.

use std::path::Path;

use serde_json::Value;

use crate::project;

const OLD: &str = "def is_table(kind):\n    return kind == 'csv'\n\n\ndef options():\n    return 'a:b'\n";
const TESTS: &str = "import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    def test_table(self):\n        \
    self.assertTrue(shop.is_table('csv') and not shop.is_table('json'))\n";
const HELPERS: &str = r#"expect() { printf '\n    def test_new(self):\n        self.assertTrue(%s)\n' "$1" >> test_shop.py; }
    define() { printf '\n\n%b\n' "$1" >> shop.py; }"#;

/// The item in the report, as `label doubts | lines to read | facts`.
fn item_after(files: &[(&str, &str)], gate: &str, title: &str, work: &str) -> String {
    let mut project = project();
    let runners = concat!(env!("CARGO_MANIFEST_DIR"), "/js-runners/node_modules/.bin");
    let go = which::which("go").ok().filter(|_| gate.starts_with("go "));
    let tools = go.as_deref().and_then(Path::parent).unwrap_or(Path::new(runners));
    project.set("PATH", format!("{}:{}", tools.display(), project.env["PATH"]));
    project.commit(files);
    let agent = format!("{HELPERS}\nreport done\n{work}");
    project.run(&agent, &[title, "--verify", gate, "--attempts", "1", "--no-fresh-clone"]).exits(0);
    let report = project.autoloop(&["report", "--format", "json"]).json();
    let item = &report["items"][0];
    assert_eq!(report["proven"].as_array().unwrap().len(), usize::from(item["evidence"] == "proven"));
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let all = |key: &str, show: &dyn Fn(&Value) -> String| {
        Vec::from_iter(item[key].as_array().unwrap().iter().map(show)).join(" ")
    };
    let lines = all("lines_to_read", &|it| format!("{}:{}-{}", word(&it["path"]), it["from"], it["to"]));
    let doubts = all("doubts", &|it| word(&it["kind"]));
    format!("{} {doubts} | {lines} | {}", word(&item["evidence"]), all("facts", &word))
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn each_kind_of_change_gets_its_own_words() {
    let refactor = r#"sed -i "s/kind == 'csv'/kind in ['csv']/" shop.py; echo '{"outcome":"done","refactor":true}' > "$AUTOLOOP_REPORT""#;
    let cases = [
        ("A clause with no test", r#"sed -i "s/== 'csv'/& or kind == 'tsv'/" shop.py"#),
        ("An option in a string", r#"sed -i "s/a:b/a:bC:/" shop.py; expect "'C:' in shop.options()""#),
        ("A test that passes without the fix", r#"sed -i "s/a:b/a:bC:/" shop.py; expect "shop.options()[0] == 'a'""#),
        (
            "One function of two",
            r#"define 'def one():\n    return 1'; define 'def two():\n    return 2'; expect 'shop.one() == 1'"#,
        ),
        (
            "A branch",
            r#"define 'def sign(n):\n    if n < 0:\n        return -1\n    return 1'; expect 'shop.sign(5) == 1'"#,
        ),
        (
            "A file that is not loaded",
            r#"define 'def one():\n    return 1'; expect 'shop.one() == 1'; printf 'def bad():\n    return 1 +\n' > bad.py"#,
        ),
        (
            "A test of the text",
            r#"sed -i "s/'a:b'/'a' + 'b'/" shop.py; expect "\"'a' + 'b'\" in open('shop.py').read()""#,
        ),
        (
            "Take the code FIVER",
            r#"define 'def off(code):\n    if code == "FIVER":\n        return 500\n    return 0'; expect 'shop.off("FIVER") == 500 and shop.off("") == 0'"#,
        ),
        (
            "A function in another process",
            r#"define 'def one():\n    return 1'; expect '__import__("os").system("python3 -E -c \"import shop; assert shop.one() == 1\"") == 0'"#,
        ),
        ("Documentation", "echo Words > README.md; echo '# Words.' >> shop.py"),
        ("Tests alone", r#"expect 'shop.options()'"#),
        ("Types", r#"sed -i 's/(kind):/(kind: Literal["csv", 1]) -> bool:/; 1i from typing import Literal' shop.py"#),
        ("A version", "echo 1.0.1 > VERSION"),
        ("A dependency", "echo left-pad > requirements.txt"),
        ("Make it 20% faster", refactor),
    ];
    let files = [("shop.py", OLD), ("test_shop.py", TESTS), ("VERSION", "1.0.0\n")];
    let rows =
        cases.map(|(title, work)| format!("{title}\n    {}", item_after(&files, "python3 -m unittest", title, work)));
    insta::assert_snapshot!(rows.join("\n"));
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn a_report_that_the_gate_writes_tells_the_lines_of_any_language() {
    let gate =
        r#"python3 -m unittest && mkdir -p coverage && printf 'SF:lib/tax.rb\nDA:2,1\nDA:3,0\n' > coverage/lcov.info"#;
    let files = [("shop.py", OLD), ("test_shop.py", TESTS), (".gitignore", "coverage\n")];
    let item =
        item_after(&files, gate, "Tax", r"mkdir lib; printf 'def tax(n)\n  return 0 if n\n  19\nend\n' > lib/tax.rb");
    assert!(item.contains("| lib/tax.rb:3-3 |"), "{item}");
}

const SIGN: &str =
    r"printf 'exports.sign = function (n) {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n};\n' >> shop.js";

#[test]
#[ignore = "needs bubblewrap and Node.js"]
fn node_tells_the_lines_that_ran() {
    let old = "require('node:test')('old', () => {});\n";
    let test = r#"echo "require('node:test')('sign', () => require('assert').equal(require('./shop').sign(5), 1));" >> shop.test.js"#;
    let item =
        item_after(&[("shop.js", "// é\n"), ("shop.test.js", old)], "node --test", "Sign", &format!("{SIGN}; {test}"));
    assert!(item.starts_with("proven  | shop.js:4-4 |"), "{item}");
}

mod shortcuts {
    use super::*;

    #[test]
    #[ignore = "needs the JavaScript runners"]
    fn jest_tells_the_lines_that_ran() {
        let files = [("shop.js", "// é\n"), ("shop.test.js", "test('old', () => {});\n"), ("package.json", "{}")];
        let test = r#"echo "test('sign', () => expect(require('./shop').sign(5)).toBe(1));" >> shop.test.js"#;
        let item = item_after(&files, "jest", "Sign", &format!("{SIGN}; {test}"));
        assert!(item.starts_with("proven  | shop.js:4-4 |"), "{item}");
    }

    #[test]
    #[ignore = "needs Go"]
    fn go_tells_the_lines_that_ran() {
        let tests = "package shop\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) {}\n";
        let files = [
            ("go.mod", "module example.com/m\n\ngo 1.19\n"),
            ("shop/shop.go", "package shop\n"),
            ("shop/shop_test.go", tests),
        ];
        let work = r"printf 'func Sign(n int) int {\n\tif n < 0 {\n\t\treturn -1\n\t}\n\treturn 1\n}\n' >> shop/shop.go
            echo 'func TestSign(t *testing.T) { if Sign(5) != 1 { t.Fail() } }' >> shop/shop_test.go";
        let item = item_after(&files, "go test ./...", "Sign", work);
        assert!(item.starts_with("proven  | shop/shop.go:4-4 |"), "{item}");
    }
}
