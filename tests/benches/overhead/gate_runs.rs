//! How often the gate runs for an item that lands.

use crate::measure::repository;

const ITEMS: usize = 5;

/// Each item adds a function of three lines and a test of it.
pub(crate) fn for_each_item() -> String {
    let project = repository(1);
    project.commit(&[("shop.py", ""), ("test_0.py", &test("0", "1", "1"))]);
    let code = r"\ndef f$n(x):\n    if x < 0:\n        return 0\n    return x * 2\n";
    let agent = format!(
        r#"n=$AUTOLOOP_ITEM; printf "{code}" >> shop.py; echo "{}" > test_$n.py; report done"#,
        test("$n", "[shop.f$n(3), shop.f$n(-1)]", "[6, 0]")
    );
    let queue = project.queue(&(1..=ITEMS).map(|nth| nth.to_string()).collect::<Vec<_>>());
    let events = project.run(&agent, &["--queue", queue, "--verify", "python3 -m unittest", "--json"]).exits(0).stdout;
    let runs = events.matches(r#""event":"command_started""#).count();
    format!("{:.1}, with the start and the end of the run", runs as f64 / ITEMS as f64)
}

fn test(name: &str, got: &str, wanted: &str) -> String {
    format!(
        "import unittest, shop\nclass T(unittest.TestCase):\n    def test_{name}(self): self.assertEqual({got}, {wanted})\n"
    )
}
