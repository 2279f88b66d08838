//! The variables that the sandbox passes on. Whatever no list names is left out.

use super::paths::{OWN_FOLDERS, TOOLS};
use super::settings::{TOOL_SETTINGS, without_logins};
use crate::reading::files::fits;
use crate::reading::project::STACKS;

/// Besides those that move a toolchain or a cache. A name may hold one `*`.
const PASSED: &str = "PATH HOME USER LOGNAME SHELL TERM COLORTERM NO_COLOR FORCE_COLOR CI TZ TZDIR \
    LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME LOCALE_ARCHIVE \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy \
    GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL \
    CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH MAKEFLAGS \
    CMAKE_PREFIX_PATH CMAKE_GENERATOR CMAKE_BUILD_PARALLEL_LEVEL SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET \
    NIX_CFLAGS_COMPILE NIX_LDFLAGS NIX_CC NIX_BINTOOLS NIX_CC_WRAPPER_* NIX_BINTOOLS_WRAPPER_* \
    RUSTUP_TOOLCHAIN RUSTUP_AUTO_INSTALL RUSTFLAGS RUSTDOCFLAGS RUSTC_WRAPPER RUST_BACKTRACE RUST_MIN_STACK \
    RUST_TEST_THREADS CARGO_INCREMENTAL CARGO_BUILD_* CARGO_PROFILE_* CARGO_TARGET_* CARGO_NET_* CARGO_TERM_* \
    CARGO_REGISTRIES_*_INDEX \
    NODE_ENV NODE_OPTIONS NODE_PATH NVM_BIN COREPACK_ENABLE_* COREPACK_NPM_REGISTRY \
    npm_config_registry NPM_CONFIG_REGISTRY npm_config_prefix NPM_CONFIG_PREFIX YARN_NPM_REGISTRY_SERVER \
    PYTHONPATH PYTHONHASHSEED PYTHONUNBUFFERED PYTHONUTF8 PYTHONIOENCODING PYTHONWARNINGS PYTHON_KEYRING_BACKEND \
    PYTEST_ADDOPTS PYENV_VERSION CONDA_DEFAULT_ENV PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST PIP_FIND_LINKS \
    PIP_DEFAULT_TIMEOUT PIP_DISABLE_PIP_VERSION_CHECK UV_DEFAULT_INDEX UV_INDEX_URL UV_PYTHON UV_NATIVE_TLS UV_LINK_MODE \
    GOFLAGS GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOTOOLCHAIN GOOS GOARCH GOBIN CGO_ENABLED CGO_*FLAGS \
    TESTOPTS SPEC_OPTS GEM_PATH RUBYOPT RBENV_VERSION BUNDLE_PATH BUNDLE_WITHOUT NODENV_VERSION ASDF_*_VERSION MISE_*_VERSION \
    DOTNET_CLI_TELEMETRY_OPTOUT DOTNET_NOLOGO DOTNET_SYSTEM_GLOBALIZATION_INVARIANT";

/// Those of them that name a package registry.
pub const REGISTRY_VARIABLES: &str = "npm_config_registry NPM_CONFIG_REGISTRY YARN_NPM_REGISTRY_SERVER \
    COREPACK_NPM_REGISTRY PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL GOPROXY";

/// Whether a variable of the user's reaches a process in the sandbox unasked. None does with a login in an address.
pub fn is_passed(name: &str, value: &str) -> bool {
    let caches = STACKS.iter().map(|stack| stack.caches);
    let lists = [TOOLS, OWN_FOLDERS].into_iter().chain(caches).chain(TOOL_SETTINGS.iter().map(|tool| tool.files));
    let mut places = lists.flat_map(str::split_whitespace).filter_map(|path| path.strip_prefix('$')?.split('/').next());
    (fits(PASSED, name) || places.any(|variable| variable == name)) && without_logins(value) == value
}

/// Whether a variable names a proxy, without which an agent on an open network would not reach its provider.
pub fn is_proxy(name: &str) -> bool {
    ["http_proxy", "https_proxy", "all_proxy"].iter().any(|proxy| name.eq_ignore_ascii_case(proxy))
}

#[cfg(test)]
mod tests {
    use super::is_passed;

    #[test]
    fn only_what_a_toolchain_reads_is_passed() {
        for name in ["PATH", "LC_ALL", "RUSTUP_HOME", "GOCACHE", "XDG_CACHE_HOME", "CARGO_PROFILE_DEV_DEBUG"] {
            assert!(is_passed(name, "x"), "{name}");
        }
        for name in ["SSHPASS", "DB_PWD", "BW_SESSION", "COLOUR", "GIT_CONFIG_VALUE_0", "CARGO_REGISTRY_TOKEN"] {
            assert!(!is_passed(name, "x"), "{name}");
        }
        assert!(is_passed("PIP_INDEX_URL", "https://mirror.test/simple"));
        assert!(!is_passed("PIP_INDEX_URL", "https://made-up@mirror.test/simple"));
    }
}
