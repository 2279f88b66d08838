//! Offering a first commit to a person whose repository has none.

use autoloop_core::launch::Options;
use autoloop_core::text;
use autoloop_git::Checkout;

use crate::error::{Error, Result};
use crate::terminal;

/// Makes the repository's first commit after a yes, if a run with these flags would need one.
pub(crate) fn offer_first_commit(checkout: &Checkout, flags: &Options) -> Result<()> {
    let Some(first) = checkout.first_commit()?.filter(|_| flags.from.is_none()) else { return Ok(()) };
    let holds = match first.files.as_slice() {
        [] => "no file".to_owned(),
        files => text::some_of(files, 20),
    };
    if !first.left_out.is_empty() {
        let files = text::some_of(&first.left_out, 10);
        terminal::warn(&format!(
            "the first commit leaves out what is large, is no plain file or may hold a credential: {files}"
        ));
    }
    let question = format!("The repository has no commit to start from. Make the first one, with {holds}?");
    match if flags.yes { Some(true) } else { terminal::confirm(&question, None) } {
        Some(true) => checkout.make_first_commit(&first)?,
        Some(false) => return Err(Error::Refused("nothing was committed".into())),
        None => {
            return Err(Error::Refused(format!(
                "the repository has no commits yet; make the first one yourself, or pass --yes to have it made with {holds}"
            )));
        }
    }
    terminal::say(&format!("Made the first commit, with {holds}."));
    Ok(())
}
