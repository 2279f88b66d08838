//! Task lists as CSV, as trackers and spreadsheets export them.

mod columns;

use columns::{Columns, is_known, is_title};
use serde_json::Value;

use crate::data::state::Problem;
use crate::data::text;

const SEPARATORS: [u8; 3] = *b",;\t";
/// A sheet may have a title and a few notes above its header.
const ROWS_SEARCHED: usize = 10;

/// Where the table is in a text.
#[derive(Clone, Copy)]
pub(super) struct Header {
    separator: u8,
    /// How many rows stand above it.
    row: usize,
}

fn rows(source: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    // Text in memory gives no error.
    builder.from_reader(source.as_bytes()).into_records().flatten()
}

/// The first row that names columns. In a text that `may_be_prose`, one known name among others is too little.
pub(super) fn header(source: &str, may_be_prose: bool) -> Option<Header> {
    let is_entry =
        |line: &str| ["- ", "* ", "[ ]", "[x]", "1. "].iter().any(|mark| line.trim_start().starts_with(mark));
    let mut found = Vec::new();
    for separator in SEPARATORS {
        let first = Vec::from_iter(rows(source, separator).take(ROWS_SEARCHED));
        if may_be_prose && first.iter().any(|cells| is_entry(&cells[0])) {
            continue;
        }
        for (row, cells) in first.iter().enumerate() {
            let known = cells.iter().filter(|name| is_known(name)).count();
            let is_only_title = row == 0 && cells.len() == 1 && cells[0].trim().eq_ignore_ascii_case("title");
            let has_rows = first.get(row + 1).is_none_or(|next| next.len() > 1);
            if (known >= 2 && (has_rows || !may_be_prose))
                || is_only_title
                || (!may_be_prose && cells.iter().any(is_title))
            {
                found.push((known, Header { separator, row }));
                break;
            }
        }
    }
    found.into_iter().rev().max_by_key(|(known, _)| *known).map(|(_, header)| header)
}

/// The error for a file that is known to be a table, and has no header.
pub(super) fn lacks_header(source: &str) -> Problem {
    let first = text::one_line(source.trim_start().lines().next().unwrap_or_default(), 120);
    Problem::new(
        "line 1",
        format!("no column is called `title`, and the first row is `{first}`; name the column of tasks so"),
    )
}

/// Each row as a task in JSON.
pub(super) fn tasks(source: &str, header: Header, notes: &mut Vec<String>) -> Result<Vec<Value>, Problem> {
    let mut rows = rows(source, header.separator).skip(header.row);
    let names = rows.next().unwrap_or_default();
    let place = |row: &csv::StringRecord| format!("line {}", row.position().map_or(0, csv::Position::line));
    let columns = Columns::of(&names).map_err(|why| Problem::new(place(&names), why))?;
    let (mut tasks, mut untitled, mut last) = (Vec::new(), Vec::new(), names.clone());
    for row in rows.filter(|row| row.iter().any(|cell| !cell.trim().is_empty())) {
        if row.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()) {
            let separator = char::from(header.separator);
            let why =
                format!("it has more cells than the header; put quotes around a cell that has {separator:?} in it");
            return Err(Problem::new(place(&row), why));
        }
        // Exports that were joined repeat their header.
        if row != names {
            match columns.task(&row).map_err(|why| Problem::new(place(&row), why))? {
                Some(task) => tasks.push(task),
                None => untitled.push(place(&row)),
            }
        }
        last = row;
    }
    // An open quote takes in all that follows it.
    let start = last.position().map_or(0, |position| position.byte() as usize);
    let has_odd_quotes = source.get(start..).is_some_and(|rest| rest.matches('"').count() % 2 == 1);
    if has_odd_quotes && last.iter().next_back().is_some_and(|cell| cell.contains('\n')) {
        return Err(Problem::new(place(&last), "a quote is opened here and never closed"));
    }
    if !untitled.is_empty() {
        notes.push(format!("these rows have no title, and were left out: {}", text::some_of(&untitled, 10)));
    }
    Ok(tasks)
}
