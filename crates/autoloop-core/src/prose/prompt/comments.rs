//! The user's comments on a change, as its agent is given them.

use crate::data::choices::LineComment;
use crate::data::text::one_line;

const OPENING: &str = "I have read the change that you made for this item, and send it back. It is still in the files, \
    so change it there, and deal with each point below. Your summary and explanation take the place of the earlier ones, \
    so have them describe the item's whole change as it then is.";

/// One of an item's [answers](crate::state::Item::answers), without what [`sending_back`] puts before the user's own words.
pub fn without_opening(answer: &str) -> &str {
    answer.split_once(OPENING).map_or(answer, |(_, own)| own.trim_start())
}

/// The answer that sends an item back, with a note on the whole of it and comments on its lines. `None` if there is neither.
pub fn sending_back(note: &str, comments: &[LineComment]) -> Option<String> {
    let mut points = Vec::from_iter(Some(note.trim().to_owned()).filter(|note| !note.is_empty()));
    for LineComment { path, line, is_removed, code, text } in comments {
        let which = if *is_removed { ", which you removed" } else { "" };
        let code = if code.trim().is_empty() { String::new() } else { format!("> {}\n", one_line(code, 300)) };
        points.push(format!("On {}:{line}{which}:\n{code}{}", one_line(path, 500), text.trim()));
    }
    (!points.is_empty()).then(|| format!("{OPENING}\n\n{}", points.join("\n\n")))
}
