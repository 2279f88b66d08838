//! The engine's own sandbox, for agents and for the commands that run their code.

mod bounds;
mod bubblewrap;
mod bwrap;
mod git_view;
mod kind;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg_attr(not(target_os = "linux"), path = "no_network.rs")]
mod network;
mod own_folders;
mod probe;
mod renewals;
mod rules;
mod seatbelt;
mod signposts;
mod throwaway;
mod toolchains;
mod variables;

pub(crate) use bounds::{Bounds, Lifetime, Tenant, Trade, pass_home_to_agents};
pub use kind::Fence;
pub(crate) use network::Enclosure;
pub(crate) use throwaway::{Throwaway, copy_tree, has_overlays, is_small, make_removable};
pub(crate) use toolchains::{forget_toolchains, holds_the_users_files};
pub(crate) use variables::dropped_variables;
