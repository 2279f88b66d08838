//! What options mean for a run's settings.

use super::lenient::EVERY_ITEM;
use super::options::Options;
use crate::data::state::{ItemId, Number, Runner, Settings};

impl Options {
    /// The settings that these options give.
    pub fn settings(&self) -> Settings {
        let list = |values: &Vec<String>| Some(values.clone()).filter(|values| !values.is_empty());
        let wants_review = self.review || self.review_runner.is_some() || self.review_model.is_some();
        Settings {
            command: self.command.clone(),
            model: self.model.clone(),
            plan_model: self.plan_model.clone(),
            agent_args: list(&self.agent_arg),
            fallback: self.fallback,
            parallel: self.parallel,
            verify: self.verify.clone(),
            setup: self.setup.clone(),
            fix: self.fix.clone(),
            final_verify: self.final_verify.clone(),
            start_folder: None,
            until: self.until.clone(),
            max: self.max,
            budget_usd: self.budget_usd,
            budget_tokens: self.budget_tokens,
            reserve: self.reserve,
            network: self.network,
            attempts: self.attempts,
            timeout: self.timeout,
            idle_timeout: self.idle_timeout,
            gate_timeout: self.gate_timeout,
            promise: self.promise.clone(),
            limit_patterns: list(&self.limit_pattern),
            allow_test_removal: self.allow_test_removal.iter().any(|id| id == EVERY_ITEM).then_some(true),
            accept_failing: self.accept_failing.then_some(true),
            gate_retries: self.gate_retries,
            junit: list(&self.junit),
            protect: list(&self.protect),
            unprotect: list(&self.unprotect),
            allow_files: list(&self.allow_file),
            proof: (self.proof || self.no_proof).then_some(!self.no_proof),
            review: (wants_review || self.no_review).then_some(!self.no_review),
            review_runner: self.review_runner,
            review_model: self.review_model.clone(),
            fresh_clone: self.no_fresh_clone.then_some(false),
            plan: self.plan.then_some(true),
            autopilot: self.autopilot.clone(),
            max_diff_lines: self.max_diff_lines,
            services: Some(self.service.clone()).filter(|services| !services.is_empty()),
            unknown: Default::default(),
        }
    }

    /// The number that the task is to improve.
    pub fn number(&self) -> Option<Number> {
        Number::of(self.minimize.as_deref(), self.maximize.as_deref())
    }

    pub(super) fn items_that_may_remove_tests(&self) -> Vec<ItemId> {
        self.allow_test_removal.iter().filter(|id| *id != EVERY_ITEM).map(ItemId::from).collect()
    }

    /// `--command` alone means that runner, unless it is the fallback's or the reviewer's.
    pub(super) fn chosen_runner(&self) -> Option<Runner> {
        let is_anothers =
            self.fallback.is_some_and(Runner::is_users_command) || self.review_runner == Some(Runner::Acp);
        self.runner.or((self.command.is_some() && !is_anothers).then_some(Runner::Command))
    }
}
