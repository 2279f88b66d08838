//! A web page on which a person watches every run on this machine, and reviews and hands over its work.
//!
//! The board only reads what runs store and posts requests to them, so no run depends on it.
//!
//! ```
//! use autoloop_board::Board;
//! use autoloop_core::{Halt, HaltHandle};
//!
//! let board = Board::bind(0)?;
//! assert!(board.address().starts_with("http://127.0.0.1:"));
//!
//! // It serves until another thread, or a signal handler of yours, halts it.
//! let halt = HaltHandle::default();
//! halt.halt(Halt::CancelNow);
//! board.serve(&halt)?;
//! # Ok::<(), autoloop_board::BoardError>(())
//! ```
#![deny(missing_docs)]

// Imports point one way: problem, model, actions, pages, and then http.
mod actions;
mod http;
mod model;
mod pages;
mod problem;

pub use http::board::{Board, BoardError};
