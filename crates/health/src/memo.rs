//! What is worked out from the evidence once, however many objects are judged with it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::kinds::{Account, Outlook, Readers};
use crate::object::Object;

/// None of it borrows from the objects, since that would pin the lifetime of the evidence.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memos {
    pub accounts: Memo<Account>,
    pub outlooks: Memo<Outlook>,
    pub readers: OnceLock<Readers>,
}

/// A result for each object of the evidence. That keeps its objects where they are, so an address tells them apart.
#[derive(Debug)]
pub(crate) struct Memo<T>(Mutex<HashMap<usize, Arc<T>>>);

impl<T> Memo<T> {
    /// The earlier result for the object if it still holds, or else a new one.
    pub fn get(&self, object: Object<'_>, holds: impl FnOnce(&T) -> bool, work: impl FnOnce() -> T) -> Arc<T> {
        let address = std::ptr::from_ref(object.0).addr();
        let earlier = self.results().get(&address).cloned();
        earlier.filter(|earlier| holds(earlier)).unwrap_or_else(|| {
            let result = Arc::new(work());
            self.results().insert(address, result.clone());
            result
        })
    }

    fn results(&self) -> MutexGuard<'_, HashMap<usize, Arc<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Clone for Memo<T> {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.results().clone()))
    }
}
