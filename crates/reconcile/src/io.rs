//! How a pure plan gets its reads, writes and calls made.
//!
//! A plan is run from its start again and again. Each run gets the responses so far, in order, and stops at the first
//! request that has none. It must therefore depend on nothing but its arguments: no clock, and no random number.

use std::slice;

use kube_core::DynamicObject;
use serde_json::Value;

use crate::{ApiError, Event, Read, Write};

/// What a plan needs done before it can go on. `C` is a call that only its controller knows how to make.
pub enum Request<C> {
    /// These may be made side by side.
    Read(Vec<Read>),
    Write(Write),
    /// An Event that is due whether or not the status changes.
    Publish(Event),
    /// A call that changes nothing.
    Query(C),
    /// A call that may change something.
    Command(C),
}

/// The response to a [`Request`]. It may hold secrets, and so cannot be printed.
pub enum Response {
    /// What the reads found, each object with its kind; or the object as a write has stored it, unless that deleted it.
    Objects(Result<Vec<DynamicObject>, ApiError>),
    Call(Result<Value, String>),
    Published,
}

/// Why a run of a plan has no result.
pub enum Stop<C> {
    /// Do this, add the response, and run the plan again.
    Needs(Box<Request<C>>),
    /// A request has failed, and the plan has no way round that.
    Failed(ApiError),
}

impl<C> From<ApiError> for Stop<C> {
    fn from(error: ApiError) -> Self {
        Self::Failed(error)
    }
}

/// A result, unless a request has to be made first. With `?`, a plan reads as if it made the request itself.
pub type Flow<T, C> = Result<T, Stop<C>>;

/// The responses that one run of a plan has yet to take.
pub struct Io<'a>(slice::Iter<'a, Response>);

impl<'a> Io<'a> {
    pub fn new(responses: &'a [Response]) -> Self {
        Self(responses.iter())
    }

    pub fn get<C>(&mut self, read: Read) -> Flow<Option<&'a DynamicObject>, C> {
        Ok(self.list(read)?.first())
    }

    pub fn list<C>(&mut self, read: Read) -> Flow<&'a [DynamicObject], C> {
        self.read_all(vec![read])
    }

    /// As [`list`](Self::list), for a plan that can go on after some failures.
    pub fn try_list<C>(&mut self, read: Read) -> Flow<Result<&'a [DynamicObject], ApiError>, C> {
        self.objects(Request::Read(vec![read]))
    }

    pub fn read_all<C>(&mut self, reads: Vec<Read>) -> Flow<&'a [DynamicObject], C> {
        Ok(self.objects(Request::Read(reads))??)
    }

    /// Returns the object as it is stored, unless it was deleted. A failure ends the plan.
    pub fn write<C>(&mut self, write: Write) -> Flow<Option<&'a DynamicObject>, C> {
        Ok(self.try_write(write)??)
    }

    /// As [`write`](Self::write), for a plan that can go on after some failures.
    pub fn try_write<C>(&mut self, write: Write) -> Flow<Result<Option<&'a DynamicObject>, ApiError>, C> {
        Ok(self.objects(Request::Write(write))?.map(<[_]>::first))
    }

    pub fn publish<C>(&mut self, event: Event) -> Flow<(), C> {
        self.next(|| Request::Publish(event)).map(drop)
    }

    pub fn query<C>(&mut self, call: C) -> Flow<Result<&'a Value, String>, C> {
        self.call(|| Request::Query(call))
    }

    /// The call is built only by the run that stops at it, as that may be costly.
    pub fn command<C>(&mut self, call: impl FnOnce() -> C) -> Flow<Result<&'a Value, String>, C> {
        self.call(|| Request::Command(call()))
    }

    fn objects<C>(&mut self, request: Request<C>) -> Flow<Result<&'a [DynamicObject], ApiError>, C> {
        match self.next(|| request)? {
            Response::Objects(objects) => Ok(objects.as_deref().map_err(Clone::clone)),
            _ => Err(diverged()),
        }
    }

    fn call<C>(&mut self, request: impl FnOnce() -> Request<C>) -> Flow<Result<&'a Value, String>, C> {
        match self.next(request)? {
            Response::Call(answer) => Ok(answer.as_ref().map_err(Clone::clone)),
            _ => Err(diverged()),
        }
    }

    fn next<C>(&mut self, request: impl FnOnce() -> Request<C>) -> Flow<&'a Response, C> {
        self.0.next().ok_or_else(|| Stop::Needs(Box::new(request())))
    }
}

fn diverged<C>() -> Stop<C> {
    ApiError::new("finish a pass", "trueup has a bug: a plan took another path when it was run again").into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Name, api_resource};

    /// Creates a ConfigMap if it is missing, and then makes a call.
    fn plan(responses: &[Response]) -> Flow<Value, &'static str> {
        let (mut io, name) = (Io::new(responses), Name { namespace: "db".into(), name: "a".into() });
        if io.get(Read::get(api_resource("v1", "ConfigMap"), &name))?.is_none() {
            io.write(Write::Create(json!({"kind": "ConfigMap"})))?;
        }
        Ok(io.query("ping")?.cloned().unwrap_or_default())
    }

    fn outcome(responses: &[Response]) -> String {
        match plan(responses) {
            Ok(value) => value.to_string(),
            Err(Stop::Failed(error)) => error.to_string(),
            Err(Stop::Needs(request)) => match *request {
                Request::Read(reads) => reads[0].describe(),
                Request::Write(write) => format!("write {}", write.target().0.kind),
                Request::Query(call) | Request::Command(call) => call.into(),
                Request::Publish(event) => event.message,
            },
        }
    }

    #[test]
    fn each_run_gets_one_request_further() {
        let nothing = || Response::Objects(Ok(Vec::new()));
        let responses = [nothing(), nothing(), Response::Call(Ok(json!(7)))];
        let outcomes = [0, 1, 2, 3].map(|known| outcome(&responses[..known]));
        assert_eq!(outcomes, ["read ConfigMap a", "write ConfigMap", "ping", "7"]);
    }

    #[test]
    fn a_failed_read_is_never_taken_for_a_missing_object() {
        let failure = Response::Objects(Err(ApiError::new("read it", "no answer")));
        assert_eq!(outcome(&[failure]), "could not read it: no answer");
    }
}
