//! The `.cmd` files by which npm puts a program on PATH on Windows.

use std::path::PathBuf;

use super::files::read_text;

/// The `.exe` that a shim only passes its arguments to, or else `found` itself. `cmd` would cut those at their quotes.
pub(crate) fn program_behind(found: PathBuf) -> PathBuf {
    let is_shim = found.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cmd"));
    let behind = || {
        let script = read_text(&found).filter(|_| is_shim)?;
        let call = script.lines().find_map(|line| line.trim().strip_suffix("%*"))?.trim_end().strip_suffix('"')?;
        let path = ["\"%dp0%\\", "\"%~dp0\\"].into_iter().find_map(|own_folder| call.strip_prefix(own_folder))?;
        let program = found.parent()?.join(PathBuf::from_iter(path.split('\\')));
        (path.ends_with(".exe") && program.is_file()).then_some(program)
    };
    behind().unwrap_or(found)
}
