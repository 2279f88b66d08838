//! What a change's own commands showed, for each format of the report.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use crate::data::state::shown::{Picture, Shown, View};
use crate::data::text;
use crate::prose::markdown::{block, inline};

/// One command's results, before a change and after it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ShownReport {
    /// The command, and what it did.
    #[serde(flatten)]
    pub shown: Shown,
    /// Nothing that was kept of the two runs differs.
    pub is_same: bool,
}

impl ShownReport {
    pub(super) fn new(shown: &Shown) -> Self {
        Self { shown: shown.clone(), is_same: shown.is_same() }
    }
}

impl Shown {
    pub(crate) fn heading(&self) -> String {
        format!("Shown: {}. {}", text::one_line(&self.title, 200).trim_end_matches('.'), self.outcome())
    }

    /// As an entry of a list, whose lines begin with `margin`.
    pub(crate) fn in_markdown(&self, margin: &str) -> String {
        let inner = format!("{margin}  ");
        let mut out = format!("{margin}- {}\n{}", inline(&self.heading()), block(&self.run, &inner));
        for (heading, view) in self.sides() {
            out += &format!("{inner}{}\n", inline(&format!("{heading}: {}", view.pictures_in_words().join(" "))));
            out.extend((!view.output.is_empty()).then(|| block(&view.output, &inner)));
        }
        out
    }

    /// The runs that are worth showing, each after its heading.
    pub(crate) fn sides(&self) -> Vec<(String, &View)> {
        let sides = if self.is_same() {
            vec![("Both", &self.after)]
        } else {
            vec![("Before", &self.before), ("After", &self.after)]
        };
        let heading = |when: &str, view: &View| match view.exit_code {
            Some(0) => when.to_owned(),
            Some(code) => format!("{when}, with exit code {code}"),
            None => format!("{when}, stopped for taking too long"),
        };
        sides.into_iter().map(|(when, view)| (heading(when, view), view)).collect()
    }
}

impl View {
    /// What a format without pictures says of them.
    pub(crate) fn pictures_in_words(&self) -> Vec<String> {
        let names = Vec::from_iter(self.pictures.iter().map(|it| text::one_line(&it.name, 100)));
        let kept = (!names.is_empty()).then(|| format!("It wrote {}.", text::some_of(&names, Picture::MOST)));
        let nothing = (names.is_empty() && self.output.is_empty()).then(|| "It printed nothing.".to_owned());
        kept.into_iter().chain(nothing).chain(self.left_out.iter().cloned()).collect()
    }
}

/// The address that holds a picture's bytes, if those are here and are an image.
pub(super) fn address(picture: &Picture, bytes: &BTreeMap<String, Vec<u8>>) -> Option<String> {
    let bytes = bytes.get(&picture.file)?;
    Some(format!("data:image/{};base64,{}", Picture::kind_of(bytes).ok()?, STANDARD.encode(bytes)))
}
