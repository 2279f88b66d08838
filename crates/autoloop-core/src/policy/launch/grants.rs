//! What options allow a run on this machine.

use super::error::{LaunchError, Result};
use super::options::Options;
use crate::data::alert::{Channel, WebhookFormat};
use crate::data::grants::Grants;
use crate::data::hosts::HostRule;
use crate::data::state::Posture;

impl Options {
    /// These options with each path as `locate` finds it, since a later engine starts somewhere else.
    pub fn with_paths(mut self, locate: impl Fn(&str) -> std::io::Result<String>) -> Result<Self> {
        for (flag, paths) in [("--allow-write", &mut self.allow_write), ("--allow-read", &mut self.allow_read)] {
            for path in paths {
                *path = locate(path).map_err(|error| {
                    LaunchError::Usage(format!("{flag} {path}: {error}; create it or correct the path"))
                })?;
            }
        }
        Ok(self)
    }

    pub(super) fn accepts_full_access(&self) -> bool {
        self.yes || self.permission_mode == Some(Posture::UnattendedFullAccess)
    }

    /// Adds what these options allow, short of full access.
    pub fn grant(&self, grants: &mut Grants) -> Result<()> {
        if let Some((name, _)) = self.env.iter().find_map(|setting| setting.split_once('=')) {
            return Err(LaunchError::Usage(format!(
                "--env takes a name and no value; export {name}, and pass --env {name}"
            )));
        }
        if let Some(error) = self.allow_host.iter().find_map(|host| host.parse::<HostRule>().err()) {
            return Err(LaunchError::Usage(format!("--allow-host {error}")));
        }
        self.add_channels(&mut grants.notify)?;
        add_new(&mut grants.allow_host, self.allow_host.clone());
        add_new(&mut grants.copy, self.copy.clone());
        add_new(&mut grants.allow_write, self.allow_write.clone());
        add_new(&mut grants.allow_read, self.allow_read.clone());
        add_new(&mut grants.env, self.env.clone());
        grants.overage |= self.allow_overage;
        grants.trust_project |= self.trust_project;
        grants.fenced_set_up |= self.fence_setup;
        grants.unsigned |= self.no_sign;
        if self.no_push {
            grants.remote = None;
        }
        Ok(())
    }

    /// Adds these options' channels. An address is called once, in the format that was named last.
    pub fn add_channels(&self, channels: &mut Vec<Channel>) -> Result<()> {
        add_new(channels, self.notify.iter().cloned().map(Channel::Shell));
        for address in &self.webhook {
            if !address.starts_with("http://") && !address.starts_with("https://") {
                return Err(LaunchError::Usage("a webhook's address has to start with https:// or http://".into()));
            }
            let known = channels.iter_mut().find_map(|channel| match channel {
                Channel::Webhook(known, format) if known == address => Some(format),
                _ => None,
            });
            match known {
                Some(format) => *format = self.webhook_format.unwrap_or(*format),
                None => channels
                    .push(Channel::Webhook(address.clone(), self.webhook_format.unwrap_or(WebhookFormat::of(address)))),
            }
        }
        add_new(channels, self.desktop.then_some(Channel::Desktop));
        Ok(())
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for entry in more {
        if !list.contains(&entry) {
            list.push(entry);
        }
    }
}
