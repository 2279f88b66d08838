//! Ruby, with Bundler.

use super::recipe::Recipe;
use super::stack::Stack;
use crate::reading::project::step::Kind;

/// Gems that the machine lacks go into the worktree, and not among the user's.
const SET_UP: &str = "(bundle check || (bundle config set --local path vendor/bundle && bundle install))";

pub(super) const STACK: Stack = Stack {
    dependency_lists: "Gemfile Gemfile.lock *.gemspec",
    dependency_pattern: r#"(?m)^\s*(?:gem|\w+\.add_\w*dependency)[ (]+['"]([^'"]+)"#,
    caches: "$BUNDLE_USER_CACHE/ ~/.bundle/cache/ $GEM_SPEC_CACHE/ $XDG_CACHE_HOME/rubocop_cache/",
    installs: "$GEM_HOME/gems",
    recipe: |folder| {
        let test = if folder.has("spec/ .rspec") {
            "bundle exec rspec"
        } else if folder.read("bin/rails").is_some() {
            "bin/rails test"
        } else if folder.has("Rakefile") && folder.has("test/") {
            "bundle exec rake test"
        } else {
            return Ok(Recipe::default());
        };
        let (has_rubocop, has_standard) = (folder.has(".rubocop.yml"), folder.has(".standard.yml"));
        Ok(Recipe::testing(test)
            .after(SET_UP)
            .yielding()
            .with_if(has_standard, Kind::Lint, "bundle exec standardrb")
            .with_if(has_rubocop, Kind::Lint, "bundle exec rubocop")
            .with_if(has_rubocop, Kind::Fix, "bundle exec rubocop --fix-layout"))
    },
    registries: "rubygems.org index.rubygems.org",
    ..Stack::of("Gemfile", "bundle")
};
