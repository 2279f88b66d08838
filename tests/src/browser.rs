//! A real Chromium, driven through `tests/browser/drive.mjs`, and a board for it to open.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::process::{Running, wait_for};
use crate::project::Project;

pub struct Browser {
    driver: Child,
    answers: BufReader<ChildStdout>,
}

/// `autoloop board`, for as long as this exists.
pub struct Board {
    pub address: String,
    pub process: Running,
}

impl Board {
    pub fn start(project: &Project, args: &[&str]) -> Self {
        let process = project.spawn(&[&["board"], args].concat());
        wait_for("the board's address", || process.stdout().contains('\n') || process.stderr().contains("error"));
        let address = process.stdout().lines().next().unwrap_or_else(|| panic!("{}", process.stderr())).to_owned();
        Self { address, process }
    }
}

impl Browser {
    /// With `PICTURES` set to a folder, every page that is audited is saved there.
    pub fn open(project: &Project, address: &str) -> Self {
        let mut command = project.command(which::which("node").unwrap());
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/browser/drive.mjs")).arg(which::which("chromium").unwrap());
        command.envs(std::env::var("PICTURES").map(|folder| ("PICTURES", folder)));
        let mut driver = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut browser = Self { answers: BufReader::new(driver.stdout.take().unwrap()), driver };
        browser.go(address);
        browser
    }

    #[track_caller]
    pub fn go(&mut self, address: &str) {
        self.run(&format!("await page.goto({});", json!(address)));
    }

    /// Runs the body of an async function, which has Playwright's `page` and the driver's helpers, and gives its value.
    #[track_caller]
    pub fn run(&mut self, script: &str) -> Value {
        writeln!(self.driver.stdin.as_ref().unwrap(), "{}", json!(script)).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).expect("run `npm install --prefix tests/browser`");
        let faults = Vec::from_iter(answer["faults"].as_array().unwrap().iter().filter_map(Value::as_str));
        assert!(faults.is_empty(), "{script}\n{}", faults.join("\n"));
        answer["value"].take()
    }
}

impl Drop for Browser {
    /// The driver closes the browser when its input ends.
    fn drop(&mut self) {
        self.driver.stdin.take();
        self.driver.wait().ok();
    }
}
