//! A small project whose tests have names, and a runner for them.

use std::cell::RefCell;
use std::rc::Rc;

use autoloop_core::memory::{Files, Turn};
use autoloop_core::ports::{CommandJob, Purpose, Request};

use crate::Night;

pub(crate) const CODE: &str = "def total():\n    return 750\n";
pub(crate) const TESTS: &str = "total: return 750\n";

/// A line `NAME: TEXT` in `tests/` is a test that passes while some code has that text. A check or a finding is such a
/// text too.
pub(crate) fn run(job: &CommandJob, files: &Files) -> (i32, String) {
    let within = |folder| files.iter().filter(move |(path, _)| path.starts_with(folder)).map(|(_, text)| text);
    let is_line = |line: &str, text: &str| line.split_whitespace().eq(text.split_whitespace());
    let has = |text: &str| within("src/").any(|code| code.lines().any(|line| is_line(line, text)));
    if matches!(job.purpose, Purpose::Check | Purpose::Finding) {
        return (i32::from(!has(&job.command)), String::new());
    }
    // Code that is reached fails its tests, and here a test reaches the file that has its text.
    let is_tripped = |text: &str| {
        within("src/").any(|code| code.contains("reached") && code.lines().any(|line| is_line(line, text)))
    };
    let has = |text: &str| has(text) && !is_tripped(text);
    if has("syntax error") {
        return (
            101,
            format!("{}error[E0001]: a syntax error\nerror: could not compile", "warning: noise\n".repeat(300)),
        );
    }
    let tests: Vec<_> =
        within("tests/").flat_map(|text| text.lines()).filter_map(|line| line.split_once(": ")).collect();
    let result = |(name, text): &(&str, &str)| match has(text) {
        true => format!("=== RUN   {name}\n--- PASS: {name} (0.00s)\n"),
        false if job.purpose == Purpose::Proof && !files.contains_key(&format!("src/{name}.py")) => {
            format!("=== RUN   {name}\n    NameError: {name}\n--- FAIL: {name} (0.00s)\n")
        }
        false => format!("=== RUN   {name}\n    wanted {text}\n--- FAIL: {name} (0.00s)\n"),
    };
    (i32::from(tests.iter().any(|(_, text)| !has(text))), tests.iter().map(result).collect())
}

pub(crate) fn shop(ids: &[&str]) -> Night {
    let night = Night::of(ids);
    night.world.commit_file("src/shop.py", CODE);
    night.world.commit_file("tests/shop", TESTS);
    night.world.shell(|job, files| run(job, files));
    night
}

/// Adds a function with a test that holds it.
pub(crate) fn discount() -> Turn {
    let code = "def discount():\n    return 1800\n";
    Turn::done("Add a discount").write("src/discount.py", code).write("tests/discount", "discount: return 1800\n")
}

impl Night {
    /// Every command that runs from now on, with its files.
    pub(crate) fn watch(&self) -> Rc<RefCell<Vec<(Purpose, Files)>>> {
        let seen = Rc::<RefCell<Vec<_>>>::default();
        let copy = seen.clone();
        self.world.shell(move |job, files| {
            let product = files.clone().into_iter().filter(|(path, _)| !path.starts_with(".claude"));
            copy.borrow_mut().push((job.purpose, product.collect()));
            run(job, files)
        });
        seen
    }

    /// As in `a:untested b:`.
    pub(crate) fn doubts(&self) -> String {
        let kinds = |item: &autoloop_core::report::ItemReport| {
            format!(
                "{}:{}",
                item.id,
                item.doubts.iter().map(|doubt| doubt.kind.to_string()).collect::<Vec<_>>().join(",")
            )
        };
        self.report().items.iter().map(kinds).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn answer(self, item: &str, text: &str) -> Self {
        self.world.request(Request::Answer { to: self.state.addressee(item).unwrap(), text: text.into() });
        self.world.request(Request::Resume(Default::default()));
        self.carry_on()
    }
}
