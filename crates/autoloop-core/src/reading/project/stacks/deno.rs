//! Deno.

use super::recipe::Recipe;
use super::stack::Stack;
use crate::reading::project::step::Kind;
use crate::reading::syntax;

pub(super) const STACK: Stack = Stack {
    dependency_lists: "deno.json deno.jsonc deno.lock",
    dependency_keys: "imports",
    caches: "$DENO_DIR/ $XDG_CACHE_HOME/deno/ ~/Library/Caches/deno",
    recipe: |folder| {
        // Its manifest may hold comments, and then only its tasks are missed.
        let manifest = folder.find(MANIFESTS).find_map(|name| syntax::json(&folder.read(name)?).ok());
        let manifest = manifest.unwrap_or_default();
        let test = if manifest["tasks"]["test"].is_null() { "deno test --allow-all" } else { "deno task test" };
        let is_only_published = folder.has("package.json") && manifest["tasks"].is_null();
        let recipe = Recipe::testing(test)
            .yielding()
            .with(Kind::Lint, "deno lint")
            .with(Kind::Format, "deno fmt --check")
            .with(Kind::Fix, "deno fmt")
            .with_tasks("deno task", syntax::members(&manifest["tasks"]).map(|(name, _)| name));
        Ok(if is_only_published { Recipe::default() } else { recipe })
    },
    registries: "jsr.io npm.jsr.io deno.land registry.npmjs.org",
    ..Stack::of(MANIFESTS, "deno")
};
const MANIFESTS: &str = "deno.json deno.jsonc";
