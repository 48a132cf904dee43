//! What is worked out from the evidence once, however many objects are judged with it.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::object::Object;

/// By the result's type, and the address of the object that it is about, if any. The evidence keeps its objects where
/// they are, so an address tells them apart.
type Results = HashMap<(TypeId, Option<usize>), Arc<dyn Any + Send + Sync>>;

/// No result borrows from the objects, since that would pin the lifetime of the evidence.
#[derive(Debug, Default)]
pub(crate) struct Memos(Mutex<Results>);

impl Memos {
    /// The earlier result of this type for the object if it still holds, or else a new one. `None` stands for the
    /// evidence as a whole.
    pub fn get<T: Any + Send + Sync>(
        &self,
        object: Option<Object<'_>>,
        holds: impl FnOnce(&T) -> bool,
        work: impl FnOnce() -> T,
    ) -> Arc<T> {
        let key = (TypeId::of::<T>(), object.map(|object| std::ptr::from_ref(object.0).addr()));
        let earlier = self.results().get(&key).cloned().and_then(|earlier| earlier.downcast::<T>().ok());
        earlier.filter(|earlier| holds(earlier)).unwrap_or_else(|| {
            let result = Arc::new(work());
            self.results().insert(key, result.clone());
            result
        })
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Memos {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.results().clone()))
    }
}
