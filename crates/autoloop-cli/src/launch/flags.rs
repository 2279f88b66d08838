//! What this terminal's folder and variables add to the flags.

use autoloop_core::alert::Channel;
use autoloop_core::launch::Options;
use autoloop_git::Checkout;
use serde_json::{Map, Value};

use crate::error::Result;

pub(crate) fn with_environment(flags: &Options) -> Result<Options> {
    Ok(with_webhook(flags.clone()).with_paths(|path| Checkout::locate(".".as_ref(), path))?)
}

/// Whom to tell about work that starts itself, even when its options are too broken to start it.
pub(crate) fn channels(checkout: Option<&Checkout>, stored: &Map<String, Value>) -> Vec<Channel> {
    let config = checkout.and_then(|checkout| checkout.config().ok()).map(|config| config.options);
    let (flags, mut channels) = (with_webhook(Options::from_keys(stored).unwrap_or_default()), Vec::new());
    config.into_iter().chain([flags]).for_each(|options| drop(options.add_channels(&mut channels)));
    channels
}

fn with_webhook(mut flags: Options) -> Options {
    flags.webhook.extend(std::env::var("AUTOLOOP_WEBHOOK").ok().filter(|address| !address.is_empty()));
    flags
}
