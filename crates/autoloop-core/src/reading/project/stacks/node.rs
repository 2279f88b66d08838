//! JavaScript and TypeScript, with npm, pnpm, Yarn or Bun.

use super::recipe::Recipe;
use super::stack::Stack;
use crate::reading::files::Folder;
use crate::reading::syntax;

pub(super) const STACK: Stack = Stack {
    dependency_lists: "package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb",
    dependency_keys: "dependencies *Dependencies",
    caches: "~/.npm/_cacache/ $npm_config_cache/ $NPM_CONFIG_CACHE/ \
        $XDG_DATA_HOME/pnpm/store/ $XDG_DATA_HOME/pnpm/.tools/ $PNPM_HOME/store/ $PNPM_HOME/.tools/ \
        $npm_config_store_dir/ $pnpm_config_store_dir/ $XDG_CACHE_HOME/pnpm/ ~/Library/pnpm/store \
        ~/.yarn/berry/ $YARN_CACHE_FOLDER/ $YARN_GLOBAL_FOLDER/ $XDG_CACHE_HOME/yarn/ \
        $BUN_INSTALL/install/cache $BUN_INSTALL_CACHE_DIR/ \
        $COREPACK_HOME/ $XDG_CACHE_HOME/node/ $XDG_CACHE_HOME/node-gyp $XDG_CACHE_HOME/deno",
    installs: "$npm_config_prefix/lib/node_modules $NVM_BIN/../lib/node_modules",
    recipe,
    registries: "registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com",
    ..Stack::of("package.json", "npm npx pnpm yarn bun node")
};

fn recipe(folder: &Folder<'_>) -> Result<Recipe, (&'static str, String)> {
    let manifest = syntax::json(&folder.read("package.json").unwrap_or_default());
    let manifest = manifest.map_err(|why| ("package.json", why))?;
    let declared = manifest["packageManager"].as_str().and_then(|name| name.split('@').next());
    let (manager, set_up) = match declared {
        _ if folder.has("pnpm-lock.yaml") => ("pnpm", "pnpm install --frozen-lockfile"),
        _ if folder.has("yarn.lock") => ("yarn", "yarn install --frozen-lockfile"),
        _ if folder.has("bun.lock bun.lockb") => ("bun", "bun install --frozen-lockfile"),
        _ if folder.has("package-lock.json") => ("npm", "npm ci"),
        Some("pnpm") => ("pnpm", "pnpm install --no-lockfile"),
        _ => ("npm", "npm install --no-package-lock"),
    };
    let test = match manifest["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified")) {
        Some(_) if manager == "bun" => Some("bun run test".to_owned()),
        Some(_) => Some(format!("{manager} test")),
        None if folder.has("pnpm-workspace.yaml") => Some("pnpm -r test".to_owned()),
        None if manager == "npm" && manifest["workspaces"].is_array() => {
            Some("npm test --workspaces --if-present".to_owned())
        }
        None => None,
    };
    let names = syntax::members(&manifest["scripts"]).map(|(name, _)| name).filter(|name| *name != "test");
    Ok(Recipe { test, ..Recipe::default() }.after(set_up).with_tasks(&format!("{manager} run"), names))
}
