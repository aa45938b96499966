//! How a method or a subscription is refused.

use super::BAD_USAGE;
use jsonrpsee::core::RpcResult;
use jsonrpsee::types::ErrorObjectOwned;
use jsonrpsee::{PendingSubscriptionAcceptError, PendingSubscriptionSink, SubscriptionSink};

pub(super) fn error(code: i32, message: impl Into<String>) -> ErrorObjectOwned {
    ErrorObjectOwned::owned(code, message, None::<()>)
}

pub(super) fn no_such_job(id: &str) -> ErrorObjectOwned {
    error(BAD_USAGE, format!("there is no job {id:?}; see `plugd jobs`"))
}

/// Begins a subscription if what it needs was found, and else refuses it with the cause.
pub(super) async fn accept<T>(
    pending: PendingSubscriptionSink,
    needed: RpcResult<T>,
) -> Result<Option<(SubscriptionSink, T)>, PendingSubscriptionAcceptError> {
    match needed {
        Ok(needed) => Ok(Some((pending.accept().await?, needed))),
        Err(error) => {
            pending.reject(error).await;
            Ok(None)
        }
    }
}
