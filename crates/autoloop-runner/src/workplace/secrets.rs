//! The values that must not land or be written down.

use std::{env, fs};

use autoloop_core::alert::Channel;
use autoloop_core::fence;
use autoloop_core::ports::Site;

/// The credentials in this process's environment, and in the `.env` files that are copied in.
pub(super) fn known(site: &Site) -> Vec<String> {
    let in_checkout =
        |glob: &String| Some(format!("{}/{glob}", glob::Pattern::escape(site.checkout.as_ref()?.to_str()?)));
    let copied = site
        .grants
        .copy
        .iter()
        .filter_map(in_checkout)
        .filter_map(|pattern| glob::glob(&pattern).ok())
        .flatten()
        .flatten();
    let texts: Vec<_> = copied
        .filter(|path| path.to_string_lossy().contains(".env"))
        .filter_map(|path| fs::read_to_string(path).ok())
        .collect();
    let settings = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| line.trim_start_matches("export ").split_once('='));
    let settings =
        settings.map(|(name, value)| (name.trim().to_owned(), value.trim().trim_matches(['"', '\'']).to_owned()));
    let variables = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    // A path or a plain address leads to a credential, and is none.
    let is_secret = |(name, value): &(String, String)| {
        let is_local = ["localhost", "127.0.0.1"].iter().any(|host| value.contains(host));
        let is_address = value.contains("://") && !value.contains('@') && !name.contains("WEBHOOK");
        fence::is_credential(name, value)
            && !value.starts_with('/')
            && !value.contains(":path=")
            && !is_local
            && !is_address
    };
    let webhooks =
        site.grants.notify.iter().filter_map(|channel| {
            if let Channel::Webhook(address, _) = channel { Some(address.clone()) } else { None }
        });
    settings.chain(variables).filter(is_secret).map(|(_, value)| value).chain(webhooks).collect()
}
