//! What options mean for a run: its settings, and what is granted to it.

use autoloop_core::Grants;
use autoloop_core::alert::{Channel, WebhookFormat};
use autoloop_core::state::{ItemId, Posture, Runner, Settings};

use super::{EVERY_ITEM, Options};
use crate::error::{Error, Result};

impl Options {
    pub(crate) fn settings(&self) -> Settings {
        let list = |values: &Vec<String>| Some(values.clone()).filter(|values| !values.is_empty());
        let mut settings = Settings::default();
        settings.command.clone_from(&self.command);
        settings.model.clone_from(&self.model);
        settings.agent_args = list(&self.agent_arg);
        settings.fallback = self.fallback;
        settings.verify.clone_from(&self.verify);
        settings.setup.clone_from(&self.setup);
        settings.until.clone_from(&self.until);
        settings.max = self.max;
        settings.budget_usd = self.budget_usd;
        settings.budget_tokens = self.budget_tokens;
        settings.attempts = self.attempts;
        settings.timeout = self.timeout;
        settings.idle_timeout = self.idle_timeout;
        settings.gate_timeout = self.gate_timeout;
        settings.promise.clone_from(&self.promise);
        settings.limit_patterns = list(&self.limit_pattern);
        settings.allow_test_removal = self.allow_test_removal.iter().any(|id| id == EVERY_ITEM).then_some(true);
        settings.gate_retries = self.gate_retries;
        settings.junit = list(&self.junit);
        settings.protect = list(&self.protect);
        settings.unprotect = list(&self.unprotect);
        settings.allow_files = list(&self.allow_file);
        settings.proof = (self.proof || self.no_proof).then_some(!self.no_proof);
        settings.review = (self.review || self.review_runner.is_some() || self.review_model.is_some()).then_some(true);
        settings.review_runner = self.review_runner;
        settings.review_model.clone_from(&self.review_model);
        settings.fresh_clone = self.no_fresh_clone.then_some(false);
        settings.plan = self.plan.then_some(true);
        settings.autopilot.clone_from(&self.autopilot);
        settings.max_diff_lines = self.max_diff_lines;
        settings.services = Some(self.service.clone()).filter(|services| !services.is_empty());
        settings
    }

    pub(crate) fn items_that_may_remove_tests(&self) -> Vec<ItemId> {
        self.allow_test_removal.iter().filter(|id| *id != EVERY_ITEM).map(ItemId::from).collect()
    }

    /// `--command` alone means that runner, unless it is the fallback's.
    pub(crate) fn chosen_runner(&self) -> Option<Runner> {
        self.runner.or(self
            .command
            .as_ref()
            .filter(|_| self.fallback != Some(Runner::Command))
            .map(|_| Runner::Command))
    }

    pub(crate) fn accepts_full_access(&self) -> bool {
        self.yes || self.permission_mode == Some(Posture::UnattendedFullAccess)
    }

    /// Adds what any config may say, since it gives the agent nothing more.
    pub(crate) fn restrict(&self, grants: &mut Grants) -> Result<()> {
        self.add_channels(&mut grants.notify)?;
        add_new(&mut grants.copy, self.copy.iter().cloned());
        grants.unsigned |= self.no_sign;
        if self.no_push {
            grants.remote = None;
        }
        Ok(())
    }

    /// These options as a start at another time and place needs them, with what the user has just agreed to.
    pub(crate) fn for_later(&self, posture: Posture, grants: &Grants) -> Result<Self> {
        let (allow_write, allow_read) =
            (existing("--allow-write", &self.allow_write)?, existing("--allow-read", &self.allow_read)?);
        let webhook = self.webhooks();
        let (permission_mode, no_push) = (Some(posture), grants.remote.is_none());
        Ok(Self {
            allow_write,
            allow_read,
            webhook,
            permission_mode,
            no_push,
            allow_dirty: true,
            yes: false,
            ..self.clone()
        })
    }

    /// Adds what only the user may allow, short of full access.
    pub(crate) fn grant(&self, grants: &mut Grants) -> Result<()> {
        self.restrict(grants)?;
        add_new(&mut grants.allow_write, existing("--allow-write", &self.allow_write)?);
        add_new(&mut grants.allow_read, existing("--allow-read", &self.allow_read)?);
        if let Some(setting) = self.env.iter().find(|name| name.contains('=')) {
            let name = setting.split('=').next().unwrap_or_default();
            return Err(Error::Usage(format!("--env takes a name and no value; export {name}, and pass --env {name}")));
        }
        add_new(&mut grants.env, self.env.iter().cloned());
        grants.overage |= self.allow_overage;
        grants.trust_project |= self.trust_project;
        Ok(())
    }

    /// Adds these options' channels. An address is called once, in the format that was named last.
    fn add_channels(&self, channels: &mut Vec<Channel>) -> Result<()> {
        add_new(channels, self.notify.iter().cloned().map(Channel::Shell));
        for address in self.webhooks() {
            if !address.starts_with("http://") && !address.starts_with("https://") {
                return Err(Error::Usage("a webhook's address has to start with https:// or http://".into()));
            }
            let known = channels.iter_mut().find_map(|channel| match channel {
                Channel::Webhook(known, format) if *known == address => Some(format),
                _ => None,
            });
            match known {
                Some(format) => *format = self.webhook_format.unwrap_or(*format),
                None => channels.push(Channel::Webhook(
                    address.clone(),
                    self.webhook_format.unwrap_or(WebhookFormat::of(&address)),
                )),
            }
        }
        add_new(channels, self.desktop.then_some(Channel::Desktop));
        Ok(())
    }

    fn webhooks(&self) -> Vec<String> {
        let of_environment = std::env::var("AUTOLOOP_WEBHOOK").ok().filter(|address| !address.is_empty());
        self.webhook.iter().cloned().chain(of_environment).collect()
    }

    /// Whom to tell about work that starts itself, even when its options are too broken to start it.
    pub(crate) fn reachable(layers: impl IntoIterator<Item = Result<Self>>) -> Vec<Channel> {
        let mut channels = Vec::new();
        layers.into_iter().flatten().for_each(|options| drop(options.add_channels(&mut channels)));
        channels
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for entry in more {
        if !list.contains(&entry) {
            list.push(entry);
        }
    }
}

/// Absolute, because a later engine starts somewhere else.
fn existing(flag: &str, paths: &[String]) -> Result<Vec<String>> {
    let find = |path: &String| {
        let in_home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let found = in_home.unwrap_or_else(|| path.into()).canonicalize();
        let found =
            found.map_err(|error| Error::Usage(format!("{flag} {path}: {error}; create it or correct the path")))?;
        Ok(found.to_string_lossy().into_owned())
    };
    paths.iter().map(find).collect()
}
