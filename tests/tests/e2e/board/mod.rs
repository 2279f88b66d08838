//! `board`, in a real Chromium and over plain HTTP.

mod api;
mod morning;
mod night;
mod safety;
