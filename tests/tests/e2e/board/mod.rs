//! `board`, in a real Chromium and over plain HTTP.

mod api;
mod client;
mod deciding;
mod morning;
mod night;
mod safety;
