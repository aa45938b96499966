//! The sessions that HTTP clients use. A legacy client has its own, and modern ones in the same seat share one.

use super::Server;
use super::response::Refusal;
use crate::mcp::headers::SESSION;
use crate::serve::mcp::{Session, View};
use crate::text::{digest, random_token};
use crate::token::Token;
use hyper::StatusCode;
use hyper::header::HeaderMap;
use parking_lot::Mutex;
use plugd_proto::rpc::{Dialect, Frame, Options, Peer};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How often expired sessions and revoked tokens are looked for.
pub(super) const TENDING_INTERVAL: Duration = Duration::from_secs(1);

/// Who a request is from, and what it sees. A session serves only the seat that opened it.
#[derive(Clone, PartialEq)]
pub(super) struct Seat {
    pub token: Option<Arc<Token>>,
    pub view: View,
}

impl Seat {
    /// The preset that its token is bound to. A preset has one token, so this is also whose limits it counts against.
    pub fn bound_to(&self) -> Option<&str> {
        self.token.as_ref()?.preset.as_deref()
    }
}

#[derive(Default)]
pub(super) struct Clients {
    legacy: Mutex<FxHashMap<String, Arc<Client>>>,
    /// These never expire: the seats are few, and a call may be parked in one that looks idle.
    modern: Mutex<Vec<Arc<Client>>>,
}

pub(super) struct Client {
    pub session: Session,
    /// Its `Mcp-Session-Id`.
    pub id: Option<String>,
    seat: Seat,
    /// Writes nothing. The peers of the exchanges are its siblings, so their requests' ids differ.
    first_peer: Peer,
    activity: Mutex<Activity>,
}

struct Activity {
    last_key: u64,
    exchanges: FxHashMap<u64, Peer>,
    news: Option<Peer>,
    latest: Instant,
}

impl Client {
    /// Starts an exchange, which lasts until [`Self::leave`] is given its key.
    pub fn enter(&self) -> (u64, Peer) {
        let (peer, mut activity) = (self.first_peer.sibling(), self.activity.lock());
        let key = activity.last_key + 1;
        activity.last_key = key;
        activity.exchanges.insert(key, peer.clone());
        (key, peer)
    }

    pub fn leave(&self, key: u64) {
        let mut activity = self.activity.lock();
        activity.exchanges.remove(&key);
        activity.latest = Instant::now();
    }

    /// News is sent once, so a new stream for it ends the one before.
    pub fn send_news_to(&self, peer: &Peer) {
        let replaced = self.activity.lock().news.replace(peer.clone());
        replaced.iter().for_each(Peer::finish);
    }

    /// Acts on a notification or a reply, in the exchange that it is about.
    pub fn deliver(&self, frame: Frame) {
        let address = self.first_peer.address_of(&frame);
        let addressed = {
            let mut activity = self.activity.lock();
            activity.latest = Instant::now();
            address.and_then(|address| activity.exchanges.values().find(|peer| peer.is_addressed_by(&address)).cloned())
        };
        addressed.as_ref().unwrap_or(&self.first_peer).act_on(frame, 0, &self.session);
    }

    fn idle_since(&self) -> Option<Instant> {
        let activity = self.activity.lock();
        activity.exchanges.is_empty().then_some(activity.latest)
    }

    /// Ends its streams, and cancels its calls.
    fn end(&self) {
        self.session.hung_up.cancel();
        let exchanges = std::mem::take(&mut self.activity.lock().exchanges);
        exchanges.values().for_each(|peer| peer.close(0));
    }
}

impl Server {
    fn new_client(&self, seat: &Seat, id: Option<String>) -> Result<Arc<Client>, Refusal> {
        // Plugins and logs see the session's name, so it must not give the id away.
        let session = Session::new(self.gateway, seat.view.clone(), id.as_ref().map(|id| digest(id, 16)))
            .map_err(|fault| Refusal::new(StatusCode::NOT_FOUND, fault.message))?;
        if self.draining.is_cancelled() {
            session.hung_up.cancel();
        }
        let activity = Activity { last_key: 0, exchanges: FxHashMap::default(), news: None, latest: Instant::now() };
        let first_peer = Peer::new(Options::trusting(Dialect::Mcp));
        Ok(Arc::new(Client { session, id, seat: seat.clone(), first_peer, activity: activity.into() }))
    }

    pub(super) fn modern_client(&self, seat: &Seat) -> Result<Arc<Client>, Refusal> {
        let mut modern = self.clients.modern.lock();
        if let Some(found) = modern.iter().find(|client| client.seat == *seat) {
            return Ok(found.clone());
        }
        Ok(modern.push_mut(self.new_client(seat, None)?).clone())
    }

    pub(super) fn open_session(&self, seat: &Seat) -> Result<Arc<Client>, Refusal> {
        let id = random_token();
        let client = self.new_client(seat, Some(id.clone()))?;
        let mut legacy = self.clients.legacy.lock();
        let own = || legacy.iter().filter(|(_, client)| client.seat.bound_to() == seat.bound_to());
        if own().count() >= self.flags.max_sessions.get() {
            let idle = own().filter_map(|(id, client)| Some((client.idle_since()?, id)));
            let longest = idle.min().map(|(_, id)| id.clone());
            let evicted = longest.and_then(|id| legacy.remove(&id));
            evicted.ok_or_else(|| Refusal::overloaded("too many sessions are in use (see --max-sessions)"))?.end();
        }
        legacy.insert(id, Arc::clone(&client));
        Ok(client)
    }

    pub(super) fn find_session(&self, seat: &Seat, headers: &HeaderMap) -> Result<Arc<Client>, Refusal> {
        let Some(id) = headers.get(SESSION) else {
            let advice = "send `initialize` first, and then its Mcp-Session-Id header with each request";
            return Err(Refusal::new(StatusCode::BAD_REQUEST, advice));
        };
        let legacy = self.clients.legacy.lock();
        let found = id.to_str().ok().and_then(|id| legacy.get(id)).filter(|client| client.seat == *seat);
        found.cloned().ok_or_else(|| {
            Refusal::new(StatusCode::NOT_FOUND, "the session has ended or never existed; send `initialize` again")
        })
    }

    pub(super) fn end_session(&self, client: &Client) {
        client.id.iter().for_each(|id| drop(self.clients.legacy.lock().remove(id)));
        client.end();
    }

    /// Ends the sessions that were abandoned or whose token was revoked, and hangs up on all when the daemon drains.
    pub(super) async fn tend_clients(&self) {
        let Clients { legacy, modern } = &self.clients;
        while self.draining.run_until_cancelled(tokio::time::sleep(TENDING_INTERVAL)).await.is_some() {
            let mut judged: Vec<(Arc<Token>, bool)> = Vec::new();
            let mut is_valid = |token: &Arc<Token>| match judged.iter().find(|(known, _)| known == token) {
                Some((_, valid)) => *valid,
                None => judged.push_mut((Arc::clone(token), self.access.is_valid(token))).1,
            };
            let mut is_revoked = |client: &Client| !client.seat.token.as_ref().is_none_or(&mut is_valid);
            let has_expired =
                |client: &Client| client.idle_since().is_some_and(|since| since.elapsed() >= self.flags.session_idle);
            let mut is_over = |client: &Client| has_expired(client) || is_revoked(client);
            legacy.lock().extract_if(|_, client| is_over(client)).for_each(|(_, client)| client.end());
            modern.lock().extract_if(.., |client| is_revoked(client)).for_each(|client| client.end());
        }
        legacy.lock().values().for_each(|client| client.session.hung_up.cancel());
        modern.lock().iter().for_each(|client| client.session.hung_up.cancel());
    }
}
