//! PHP, with Composer.

use super::recipe::Recipe;
use super::stack::Stack;
use crate::reading::project::step::Kind;
use crate::reading::syntax;

pub(super) const STACK: Stack = Stack {
    dependency_lists: "composer.json composer.lock",
    dependency_keys: "require require-dev",
    caches: "$COMPOSER_CACHE_DIR/ $COMPOSER_HOME/cache/ $XDG_CACHE_HOME/composer/ ~/Library/Caches/composer",
    recipe: |folder| {
        let manifest = syntax::json(&folder.read("composer.json").unwrap_or_default());
        let manifest = manifest.map_err(|why| ("composer.json", why))?;
        let test = if !manifest["scripts"]["test"].is_null() {
            "composer test"
        } else if !manifest["require-dev"]["pestphp/pest"].is_null() {
            "vendor/bin/pest"
        } else if folder.has("phpunit.xml* phpunit.dist.xml") {
            "vendor/bin/phpunit"
        } else {
            return Ok(Recipe::default());
        };
        Ok(Recipe::testing(test)
            .after("composer install --no-interaction")
            .yielding()
            .with_if(folder.has("phpstan.neon* phpstan.dist.neon"), Kind::Types, "vendor/bin/phpstan analyse")
            .with_if(folder.has("phpcs.xml* .phpcs.xml*"), Kind::Lint, "vendor/bin/phpcs")
            .with_tasks("composer run-script", syntax::members(&manifest["scripts"]).map(|(name, _)| name)))
    },
    registries: "repo.packagist.org packagist.org",
    ..Stack::of("composer.json", "composer php")
};
