//! A project whose tests have names.

use autoloop_core::memory::{Files, Turn, World};
use autoloop_core::ports::CommandJob;

pub(crate) fn open(world: &World) {
    world.commit_file("src/shop.py", "def total():\n    return 750\n");
    world.commit_file("tests/shop", "total: return 750\n");
}

/// A line `NAME: TEXT` in `tests/` is a test that passes while some code has that line.
pub(crate) fn run(_: &CommandJob, files: &Files) -> (i32, String) {
    let within = |folder| files.iter().filter(move |(path, _)| path.starts_with(folder)).flat_map(|(_, it)| it.lines());
    let (mut code, mut output) = (0, String::new());
    for (name, wanted) in within("tests/").filter_map(|line| line.split_once(": ")) {
        let passes = within("src/").any(|line| line.split_whitespace().eq(wanted.split_whitespace()));
        output += &format!("=== RUN   {name}\n--- {}: {name} (0.00s)\n", if passes { "PASS" } else { "FAIL" });
        code |= i32::from(!passes);
    }
    (code, output)
}

/// Adds a function, and perhaps a test that holds it.
pub(crate) fn function(turn: Turn, name: &str, is_tested: bool) -> Turn {
    let line = format!("return \"the {name}\"");
    let turn = turn.write(&format!("src/f{name}.py"), &format!("def f{name}():\n    {line}\n"));
    if is_tested { turn.write(&format!("tests/f{name}"), &format!("f{name}: {line}\n")) } else { turn }
}
