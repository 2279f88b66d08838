//! The paths that the sandbox shows. Whatever no list names is hidden.
//!
//! Lists are parted by spaces. A path starts at the home directory with `~`, or at a variable's value with `$NAME`.

/// The system's programs, libraries and settings.
pub const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf /opt /sys /snap /nix /gnu \
    /run/current-system /run/opengl-driver /var/lib/snapd/snap /var/lib/gems /var/lib/dpkg /var/lib/texmf \
    /var/lib/ca-certificates /var/cache/fontconfig /home/linuxbrew/.linuxbrew";

/// The same on macOS.
pub const APPLE_SYSTEM: &str = "/System/Library /System/Cryptexes /System/Volumes/Preboot /Library/Apple \
    /Library/Developer /Library/Frameworks /Library/Java /Library/Perl /Library/Python /Library/Ruby /Library/Fonts \
    /Library/Preferences /Applications /private/var/db/dyld /private/var/db/timezone /private/var/select";

/// The files in those folders that hold the settings of git or of a login, and that no tool needs.
pub const SYSTEM_SETTINGS: &str = "/etc/gitconfig /usr/local/etc/gitconfig /opt/homebrew/etc/gitconfig \
    /etc/environment /etc/profile.d";

/// What a toolchain needs that no folder on `PATH` leads to: the versions behind a shim, browsers, and certificates.
///
/// Where only the entries of a folder are shown, as with `/*`, a set-up can install further ones beside them.
pub const TOOLS: &str = "$RUSTUP_HOME $CARGO_HOME/bin $PYENV_ROOT $RBENV_ROOT $NODENV_ROOT $GOENV_ROOT $JENV_ROOT \
    $NVM_DIR/versions $NVM_DIR/alias $NVM_DIR/nvm.sh $FNM_DIR $VOLTA_HOME $PNPM_HOME $BUN_INSTALL/install/global \
    $ASDF_DIR $ASDF_DATA_DIR $MISE_DATA_DIR $SDKMAN_DIR/candidates $UV_PYTHON_INSTALL_DIR $XDG_DATA_HOME/uv/python \
    ~/.tool-versions ~/.python-version ~/.node-version ~/.nvmrc ~/.ruby-version \
    $VIRTUAL_ENV $CONDA_PREFIX $PYTHONUSERBASE/lib $GOROOT ~/sdk $JAVA_HOME $MAVEN_HOME $GRADLE_USER_HOME/jdks \
    $ANDROID_HOME $DOTNET_ROOT $GEM_HOME ~/.gem/ruby $XDG_DATA_HOME/gem/ruby ~/.rvm/rubies ~/.rvm/gems \
    ~/.ghcup ~/.elan ~/.opam \
    $PLAYWRIGHT_BROWSERS_PATH $XDG_CACHE_HOME/ms-playwright/* $XDG_CACHE_HOME/puppeteer/*/* $XDG_CACHE_HOME/Cypress/* \
    ~/Library/Caches/ms-playwright/* \
    $SSL_CERT_FILE $SSL_CERT_DIR $NIX_SSL_CERT_FILE $NODE_EXTRA_CA_CERTS $REQUESTS_CA_BUNDLE $CURL_CA_BUNDLE $PIP_CERT \
    $GIT_SSL_CAINFO $CARGO_HTTP_CAINFO $GIT_EXEC_PATH";

/// The folders in which programs keep their own files. The sandbox has its own in their place.
pub const OWN_FOLDERS: &str = "~ $XDG_CONFIG_HOME $XDG_CACHE_HOME $XDG_DATA_HOME $XDG_STATE_HOME";

/// A folder with one of these is one toolchain and nothing else: a virtualenv, conda, Rust, Node.js, Go or a JDK.
pub const TOOLCHAIN_SIGNS: &str = "pyvenv.cfg conda-meta lib/rustlib include/node pkg/tool lib/jrt-fs.jar";

/// What programs in the `bin` of any other folder expect beside it.
pub const BESIDE_PROGRAMS: &str = "lib lib64 libexec include share boot";

/// The user's settings. A process outside the fence could change them, and the run then says so.
pub const WATCHED: &str = "~/.gitconfig $XDG_CONFIG_HOME/git/config ~/.npmrc ~/.yarnrc ~/.yarnrc.yml ~/.bundle/config \
    $CARGO_HOME/config.toml $XDG_CONFIG_HOME/pip/pip.conf $XDG_CONFIG_HOME/pypoetry/config.toml \
    ~/.profile ~/.bashrc ~/.bash_profile ~/.zshrc ~/.zshenv ~/.zprofile $XDG_CONFIG_HOME/fish/config.fish";

/// Where a tool keeps its files when this variable is not set.
pub fn usual_value(variable: &str) -> Option<&'static str> {
    Some(match variable {
        "ASDF_DATA_DIR" => "~/.asdf",
        "AUTOLOOP_HOME" => "$XDG_STATE_HOME/autoloop",
        "BUN_INSTALL" => "~/.bun",
        "CARGO_HOME" => "~/.cargo",
        "FNM_DIR" => "$XDG_DATA_HOME/fnm",
        "GOENV_ROOT" => "~/.goenv",
        "GOPATH" => "~/go",
        "GRADLE_USER_HOME" => "~/.gradle",
        "JENV_ROOT" => "~/.jenv",
        "MISE_DATA_DIR" => "$XDG_DATA_HOME/mise",
        "NODENV_ROOT" => "~/.nodenv",
        "NVM_DIR" => "~/.nvm",
        "PYENV_ROOT" => "~/.pyenv",
        "PYTHONUSERBASE" => "~/.local",
        "RBENV_ROOT" => "~/.rbenv",
        "RUSTUP_HOME" => "~/.rustup",
        "SDKMAN_DIR" => "~/.sdkman",
        "VOLTA_HOME" => "~/.volta",
        "XDG_CACHE_HOME" => "~/.cache",
        "XDG_CONFIG_HOME" => "~/.config",
        "XDG_DATA_HOME" => "~/.local/share",
        "XDG_STATE_HOME" => "~/.local/state",
        _ => return None,
    })
}
