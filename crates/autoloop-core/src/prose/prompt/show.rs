//! What sessions are told about showing a change to a person.

use crate::data::state::shown::{Shown, named_pictures};
use crate::data::text;
use crate::prose::markdown::block;

const NO_BROWSER: &str = "- This machine has no browser that the engine knows of, so show a page as text, unless the project brings its own.";
/// The browser's own sandbox cannot start inside ours, and its background requests would only be refused.
const CHROMIUM_FLAGS: &str = "--headless --no-sandbox --disable-gpu --disable-background-networking \
    --disable-component-update --no-first-run --hide-scrollbars --user-data-dir=\"$(mktemp -d)\"";

pub(super) fn for_worker(browser: Option<&str>) -> String {
    let browser = browser.map_or(NO_BROWSER.to_owned(), |program| {
        format!(
            "- This machine has a browser, so show a page by a picture of it, and look at that yourself if you can: `{} {CHROMIUM_FLAGS} \
             --window-size=1000,700 --screenshot=\"$AUTOLOOP_SHOW/page.png\" URL >/dev/null 2>&1`",
            shell_words::quote(program)
        )
    });
    format!("{}{browser}", include_str!("show.md"))
}

pub(super) fn for_reviewer(all: &[Shown]) -> String {
    let one = |(number, shown): (usize, &Shown)| {
        let outputs = shown.views().into_iter().filter(|(_, view)| !view.output.is_empty());
        let outputs: String =
            outputs.map(|(when, view)| format!("Its output {when}:\n{}", block(&view.output, ""))).collect();
        format!(
            "The engine ran command {number} before and after the change. {}\n{}{outputs}",
            shown.outcome(),
            block(&shown.run, "")
        )
    };
    let mut parts = Vec::from_iter((1..).zip(all).map(one));
    let names = Vec::from_iter(named_pictures(all).into_iter().map(|picture| picture.name));
    if !names.is_empty() {
        parts.push(format!(
            "Their pictures are in the folder that the variable AUTOLOOP_SHOW names. Look at them if you can: {}.",
            text::some_of(&names, names.len())
        ));
    }
    parts.join("\n")
}
