//! Routing a call from one plugin to another's service.

use super::reach::{LONG_BUDGET, Waiter, budget, deliver};
use super::{Caller, Purpose, Running};
use crate::compose::{Row, ServiceKey};
use crate::registry::{Admission, OWN_SERVICES};
use crate::settings::LONGEST_WAIT;
use crate::text::did_you_mean;
use plugd_proto::wire::Serve;
use plugd_proto::{Code, Fault, Json};

/// `from` is the calling row, whose isolation decides what the service's name means. A client has none.
pub async fn call_service(caller: &Caller, from: Option<&Row>, call: &Serve) -> Result<Json, Fault> {
    let (registry, key) = (&caller.daemon.registry, ServiceKey::seen_by(from, &call.service));
    // A job has no end in time, so neither has the work that it hands on.
    let for_job = caller.parent.as_ref().is_some_and(|parent| matches!(parent.purpose, Purpose::Job(..)));
    let usual_budget = if for_job { LONGEST_WAIT } else { LONG_BUDGET };
    let start = || async {
        let mut waiter = Waiter::new(caller);
        loop {
            let found = registry.service(&key, caller).filter(|(_, admission)| !matches!(admission, Admission::Gone));
            let Some((row, admission)) = found else {
                let suggestion = did_you_mean(&call.service, registry.services(from).iter().map(String::as_str));
                return Err(Code::UnknownService.fault(format!("there is no service {:?}{suggestion}", call.service)));
            };
            if let Some(generation) = waiter.admit(&row, admission).await? {
                let purpose = Purpose::Service(format!("{}.{}", call.service, call.method));
                return Ok(Running::addressed(
                    generation,
                    caller,
                    purpose,
                    budget(caller, row.timeout.unwrap_or(usual_budget)),
                    call,
                ));
            }
        }
    };
    deliver(caller, start).await
}

/// The services that exist for `from` under a name, or under a prefix followed by `*`.
pub fn look_up(caller: &Caller, from: &Row, pattern: &str) -> Vec<String> {
    let all = OWN_SERVICES.map(String::from).into_iter().chain(caller.daemon.registry.services(Some(from)));
    all.filter(|name| pattern.strip_suffix('*').map_or(name == pattern, |prefix| name.starts_with(prefix))).collect()
}
