//! What the columns of a table mean.

use csv::StringRecord;
use serde_json::{Map, Value, json};

use crate::data::state::Status;
use crate::data::text::one_line;
use crate::reading::import::status::{self, flag};

/// Names are parted by commas, and the best comes first.
const TITLES: &str = "title,summary,task name,task,name,subject,todo,to do";
const IDS: &str = "issue key,key,identifier,id,issue id,task id,work item id,number,#";
const STATUSES: &str = "status,state";
const FINISHED: &str = "done,completed,complete,finished,is done,completed at,closed at,closed at (utc),resolved";
const DROPPED: &str = "canceled,cancelled";
const PARENTS: &str = "parent key,parent issue,parent id,parent";
const ADDRESSES: &str = "url,link";
const PROSE: &str =
    "description,summary,details,body,notes,note,acceptance criteria,custom field (acceptance criteria)";
const NEEDS: &str = "depends on,dependencies,blocked by,blocked by (dependencies),inward issue link (blocks)";
/// Jira says in these two whether an issue is over, whatever its workflow calls the status.
const CATEGORY: &str = "status category";
const RESOLUTION: &str = "resolution";
const COMMENTS: &str = "comment,comments";

pub(super) struct Columns {
    /// As they are written.
    names: Vec<String>,
    plain: Vec<String>,
    title: usize,
}

fn plain(name: &str) -> String {
    let name = name.to_lowercase().replace(['_', '-'], " ");
    Vec::from_iter(name.trim_matches([' ', '"', '?', ':', '\u{a0}']).split_whitespace()).join(" ")
}

fn is_in(list: &str, name: &str) -> bool {
    list.split(',').any(|known| known == name)
}

pub(super) fn is_title(name: &str) -> bool {
    is_in(TITLES, &plain(name))
}

pub(super) fn is_known(name: &str) -> bool {
    let name = plain(name);
    [TITLES, IDS, STATUSES, FINISHED, PROSE, NEEDS, "priority,assignee,owner"].iter().any(|list| is_in(list, &name))
}

impl Columns {
    pub(super) fn of(header: &StringRecord) -> Result<Self, String> {
        let names = Vec::from_iter(header.iter().map(|name| one_line(name, 60)));
        let plain = Vec::from_iter(header.iter().map(plain));
        let only = |list: &str, what: &str| {
            let found = Vec::from_iter((0..names.len()).filter(|at| is_in(list, &plain[*at])));
            match found[..] {
                [one, other, ..] => Err(format!(
                    "the columns `{}` and `{}` could both be {what}; rename or remove one of them",
                    names[one], names[other]
                )),
                _ => Ok(found.first().copied()),
            }
        };
        let mut title = None;
        for list in ["title", TITLES, "description"] {
            if title.is_none() {
                title = only(list, "the title")?;
            }
        }
        let title = title.ok_or_else(|| format!("none of the columns `{}` is called `title`", names.join("`, `")))?;
        only(STATUSES, "the status")?;
        Ok(Self { names, plain, title })
    }

    /// The cells that are not empty under these names, each after its column's number.
    fn cells<'a>(&'a self, row: &'a StringRecord, list: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        let named = move |name| (0..self.plain.len()).filter(move |at| self.plain[*at] == name && *at != self.title);
        let cells = list.split(',').flat_map(named).map(|at| (at, row.get(at).unwrap_or_default().trim()));
        cells.filter(|(_, cell)| !cell.is_empty())
    }

    /// `None` for a row with no title.
    pub(super) fn task(&self, row: &StringRecord) -> Result<Option<Value>, String> {
        let title = row.get(self.title).unwrap_or_default().trim();
        if title.is_empty() {
            return Ok(None);
        }
        let all = |list| self.cells(row, list).map(|(_, cell)| cell.replace("\r\n", "\n"));
        let needs = Vec::from_iter(all(NEEDS)).join(",");
        let needs = Vec::from_iter(needs.split([',', ';']).map(str::trim).filter(|id| !id.is_empty()));
        let mut task = Map::new();
        for (key, value) in [
            ("title", json!(title)),
            ("id", json!(all(IDS).next())),
            ("status", json!(self.status(row)?.to_string())),
            ("details", json!(Vec::from_iter(all(PROSE)).join("\n\n"))),
            ("comments", json!(Vec::from_iter(all(COMMENTS)))),
            ("dependencies", json!(needs)),
            ("parent", json!(all(PARENTS).next())),
            ("url", json!(all(ADDRESSES).next())),
        ] {
            task.insert(key.to_owned(), value);
        }
        // The user is told of the others, which no agent will see.
        let read = [IDS, STATUSES, FINISHED, DROPPED, PARENTS, ADDRESSES, PROSE, NEEDS, CATEGORY, RESOLUTION, COMMENTS];
        for (at, cell) in row.iter().enumerate().take(self.names.len()) {
            if at != self.title && !cell.trim().is_empty() && !read.iter().any(|list| is_in(list, &self.plain[at])) {
                task.insert(format!("`{}`", self.names[at]), json!(cell));
            }
        }
        Ok(Some(task.into()))
    }

    fn status(&self, row: &StringRecord) -> Result<Status, String> {
        let unclear = |at: usize, cell: &str| {
            format!(
                "the column `{}` has `{}`, which may or may not mean that the task is finished; write `open` or `done`",
                self.names[at],
                one_line(cell, 40)
            )
        };
        let is_none = |how: &str| is_in("unresolved,none,n/a,-", &how.to_lowercase());
        let resolution = self.cells(row, RESOLUTION).find(|(_, how)| !is_none(how));
        for (list, status) in [(DROPPED, Status::Skipped), (FINISHED, Status::Done)] {
            for (at, cell) in self.cells(row, list) {
                let is_set = flag(cell).ok_or_else(|| unclear(at, cell))?;
                if is_set && resolution.is_none() {
                    return Ok(status);
                }
            }
        }
        if let Some((_, how)) = resolution {
            return Ok(if status::named(how) == Some(Status::Skipped) { Status::Skipped } else { Status::Done });
        }
        let Some((at, written)) = self.cells(row, STATUSES).next() else {
            return Ok(Status::Open);
        };
        let category = self.cells(row, CATEGORY).find_map(|(_, category)| status::named(category));
        let would_say_so = self.plain.iter().any(|name| is_in(FINISHED, name) || name == RESOLUTION);
        status::named(written).or(category).or(would_say_so.then_some(Status::Open)).ok_or_else(|| unclear(at, written))
    }
}
