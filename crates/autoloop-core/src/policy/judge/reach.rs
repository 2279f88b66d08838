//! Which changed lines and functions the tests run.

use std::collections::BTreeSet;

use crate::data::state::reach::{Coverage, Lines, Reach};
use crate::data::text::one_line;
use crate::reading::code::change::{ChangedFile, Piece};

const PLACES_KEPT: usize = 100;
const FUNCTIONS_KEPT: usize = 20;

/// Whether the tests call a changed function. `None` if the coverage does not tell.
pub(crate) fn is_called(coverage: &Coverage, path: &str, piece: &Piece) -> Option<bool> {
    let function = piece.function.as_ref()?;
    // Its last line may be shared with what follows, so the first that can run is asked.
    (function.body..=*function.lines.end()).find_map(|line| coverage.has_run(path, line))
}

/// `never_reached` are the pieces that no test gets to, each with its file.
pub(crate) fn of_change(files: &[ChangedFile], coverage: &Coverage, never_reached: &[(&str, &Piece)]) -> Reach {
    let changed = files
        .iter()
        .flat_map(|file| file.pieces.iter().flat_map(|piece| &piece.lines).map(|line| (file.path.as_str(), *line)));
    let mut unrun =
        BTreeSet::from_iter(changed.clone().filter(|(path, line)| coverage.has_run(path, *line) == Some(false)));
    unrun.extend(never_reached.iter().flat_map(|(path, piece)| piece.lines.iter().map(|line| (*path, *line))));
    let has_run = |(path, line): &(&str, usize)| coverage.has_run(path, *line) == Some(true);
    let lines_run = changed.filter(has_run).filter(|line| !unrun.contains(line)).count();
    let named = |(path, piece): &(&str, &Piece)| {
        let function = piece.function.as_ref()?;
        Some(format!("`{}` at {}:{}", one_line(&function.name, 100), one_line(path, 200), function.lines.start()))
    };
    Reach {
        lines_run,
        lines_traced: if coverage.is_empty() { 0 } else { lines_run + unrun.len() },
        unrun: Lines::joined(unrun).into_iter().take(PLACES_KEPT).collect(),
        unrun_functions: never_reached.iter().filter_map(named).take(FUNCTIONS_KEPT).collect(),
        ..Reach::default()
    }
}

/// The lines of the product that the tests run now, and did not run before.
pub(crate) fn newly_run(before: &Coverage, now: &Coverage, is_product: impl Fn(&str) -> bool) -> Vec<Lines> {
    let lines = now.lines_run().filter(|(path, line)| is_product(path) && before.has_run(path, *line) != Some(true));
    Lines::joined(lines).into_iter().take(PLACES_KEPT).collect()
}
