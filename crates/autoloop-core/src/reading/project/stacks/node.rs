//! JavaScript and TypeScript, with npm, pnpm, Yarn or Bun.

use super::recipe::Recipe;
use super::stack::{OwnPlace, Stack, caches};
use crate::reading::files::Folder;
use crate::reading::syntax;

pub(super) const STACK: Stack = Stack {
    dependency_lists: "package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb",
    dependency_keys: "dependencies *Dependencies",
    caches: caches!(
        "~/.npm/_cacache/ $npm_config_cache/ $NPM_CONFIG_CACHE/ \
        $XDG_DATA_HOME/pnpm/store/ $XDG_DATA_HOME/pnpm/.tools/ $PNPM_HOME/store/ $PNPM_HOME/.tools/ \
        $npm_config_store_dir/ $pnpm_config_store_dir/ $XDG_CACHE_HOME/pnpm/ \
        ~/.yarn/berry/ $YARN_CACHE_FOLDER/ $YARN_GLOBAL_FOLDER/ $XDG_CACHE_HOME/yarn/ \
        $BUN_INSTALL/install/cache $BUN_INSTALL_CACHE_DIR/ \
        $COREPACK_HOME/ $XDG_CACHE_HOME/node/ $XDG_CACHE_HOME/node-gyp $XDG_CACHE_HOME/deno",
        on_a_mac: "~/Library/pnpm/store/ ~/Library/pnpm/.tools/ ~/Library/Caches/pnpm/ ~/Library/Caches/Yarn/ \
        ~/Library/Caches/node-gyp"
    ),
    // From a worktree, Turborepo and Nx would use the folders of the user's checkout.
    own_places: &[
        OwnPlace::Always("TURBO_CACHE_DIR"),
        OwnPlace::Always("NX_CACHE_DIRECTORY"),
        OwnPlace::Always("NX_WORKSPACE_DATA_DIRECTORY"),
    ],
    installs: "$npm_config_prefix/lib/node_modules $NVM_BIN/../lib/node_modules",
    recipe,
    registries: "registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com",
    ..Stack::of("package.json", "npm npx pnpm yarn bun node")
};

fn recipe(folder: &Folder<'_>) -> Result<Recipe, (&'static str, String)> {
    let manifest = syntax::json(&folder.read("package.json").unwrap_or_default());
    let manifest = manifest.map_err(|why| ("package.json", why))?;
    let declared = manifest["packageManager"].as_str().and_then(|name| name.split('@').next());
    // Yarn 2 and later have other flags and commands than Yarn 1.
    let is_berry = folder.read("yarn.lock").is_some_and(|lock| lock.contains("\n__metadata:"));
    let (manager, set_up) = match declared {
        _ if folder.has("pnpm-lock.yaml") => ("pnpm", "pnpm install --frozen-lockfile"),
        _ if is_berry => ("yarn", "yarn install --immutable"),
        _ if folder.has("yarn.lock") => ("yarn", "yarn install --frozen-lockfile"),
        _ if folder.has("bun.lock bun.lockb") => ("bun", "bun install --frozen-lockfile"),
        _ if folder.has("package-lock.json") => ("npm", "npm ci"),
        Some("pnpm") => ("pnpm", "pnpm install --no-lockfile"),
        Some("bun") => ("bun", "bun install --no-save"),
        _ => ("npm", "npm install --no-package-lock"),
    };
    let test = match manifest["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified")) {
        Some(_) if manager == "bun" => Some("bun run test".to_owned()),
        Some(_) => Some(format!("{manager} test")),
        None if folder.has("pnpm-workspace.yaml") => Some("pnpm -r test".to_owned()),
        None if !manifest["workspaces"].is_null() => match manager {
            "npm" => Some("npm test --workspaces --if-present".to_owned()),
            "yarn" if is_berry => Some("yarn workspaces foreach --all run test".to_owned()),
            "yarn" => Some("yarn workspaces run test".to_owned()),
            "bun" => Some("bun run --filter '*' test".to_owned()),
            _ => None,
        },
        // Bun and Playwright need no script.
        None if folder.has("playwright.config.*") => Some(format!("{} playwright test", launcher(manager))),
        None if manager == "bun" => Some("bun test".to_owned()),
        None => None,
    };
    let names = syntax::members(&manifest["scripts"]).map(|(name, _)| name).filter(|name| *name != "test");
    Ok(Recipe { test, ..Recipe::default() }.after(set_up).with_tasks(&format!("{manager} run"), names))
}

/// What starts a program of one of the project's packages.
fn launcher(manager: &str) -> &'static str {
    match manager {
        "pnpm" => "pnpm exec",
        "yarn" => "yarn run",
        "bun" => "bun run",
        _ => "npx",
    }
}
