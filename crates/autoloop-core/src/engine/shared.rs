//! A port that several parts of the engine use.

use std::cell::RefCell;
use std::rc::Rc;

use crate::data::time::Moment;
use crate::ports::Clock;

/// One repository is three ports, and each part holds only those that it needs.
pub(super) struct Shared<T: ?Sized>(pub(super) Rc<RefCell<T>>);

impl<T: ?Sized> Shared<T> {
    /// The port is lent for one call, so that no part can keep another from it.
    pub(super) fn with<R>(&self, call: impl FnOnce(&mut T) -> R) -> R {
        call(&mut self.0.borrow_mut())
    }
}

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl Shared<dyn Clock> {
    pub(super) fn now(&self) -> jiff::ZonedDateTime {
        self.with(|clock| clock.now())
    }

    pub(super) fn timestamp(&self) -> jiff::Timestamp {
        self.with(|clock| clock.timestamp())
    }

    pub(super) fn moment(&self) -> Moment {
        Moment::from(&self.now())
    }
}
